from dataclasses import replace

import numpy as np
import pytest
from report.cases import SHIFTS, made_up

from sersplat.report import selection
from sersplat.report.answers import answers
from sersplat.report.selection import Kept, Selection


@pytest.fixture(autouse=True)
def _few_fits(monkeypatch):
    monkeypatch.setattr(selection, "MOST_FITS", 400)


def chosen(result, spectrum=None):
    reservoir = Selection()
    for answer in answers(result):
        if (drawn := reservoir.draw(answer)) is not None:
            reservoir.keep(Kept(answer, spectrum, {}, drawn))
    return np.array([kept.answer.row for kept in reservoir.best_first()])


def common(count=10_000):
    return made_up(np.tile([1, 0], (count, 1)), shifts=SHIFTS[:2])


def test_few_samples_are_all_kept():
    assert sorted(chosen(common(400))) == list(range(400))


def test_the_rare_are_not_crowded_out_by_a_common_flag():
    rows = np.arange(10_000)
    result = replace(common(), flags={"missing_values": rows >= 0, "unknown": rows % 500 == 499})
    result.present[7777, 1], result.probability[7777, 1] = True, 0.99
    result.probability[rows % 1000 == 3, 0] = 0.6
    kept = chosen(result)
    assert len(kept) == 400
    assert {7777, *rows[499::500], *rows[3::1000]} <= set(kept[:100])


def test_the_rest_spread_over_the_whole_map():
    y, x = np.divmod(chosen(common()), 100)
    counts = np.histogram2d(x, y, bins=3, range=[[0, 100]] * 2)[0]
    assert 25 < counts.min() <= counts.max() < 65


def test_flagged_samples_get_half_of_the_places_however_many_they_are():
    kept = chosen(replace(common(), flags={"unknown": np.arange(10_000) % 10 == 0}))
    assert 0.4 < (kept % 10 == 0).mean() < 0.65


def test_long_spectra_are_kept_in_smaller_number(monkeypatch):
    monkeypatch.setattr(selection, "MOST_VALUES", 10 * len(SHIFTS))
    assert len(chosen(common(300), made_up([[1]]).spectra[0])) == 10
