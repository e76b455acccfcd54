"""Answers that could mislead: a test for each such row of docs/mishaps.md."""

import numpy as np
import pytest
from mishaps.solutions import (
    SOLVENT,
    TRUTH,
    analysed,
    assert_right,
    measured,
    references,
)
from synthetic import SHIFTS, changed, names

import sersplat
from sersplat import Library, Mixtures, Spectra
from sersplat.events import Warned, listening
from sersplat.report.answers import answers


@pytest.mark.mishap("A dead spot in a group")
@pytest.mark.parametrize("gain", [0, 0.05])
def test_a_dead_spot(gain):
    spots = [measured(np.repeat(TRUTH[:1], 3, axis=0), well="a"), measured(TRUTH[0], gain, well="a")]
    result = analysed(spots, group_by="well")
    assert_right(result, TRUTH[:1])
    assert (result.metadata["spots"][0], result.metadata["spots_left_out"][0]) == (3, 1)
    assert result.notes["spots_found"].tolist() == [[3, 3, 0, 0]]
    assert not result.flags["uneven"].any()


@pytest.mark.mishap("A hot spot in a group")
@pytest.mark.parametrize(("spots", "hot"), [(10, 1.0), (200, 0.2)])
def test_a_hot_spot(spots, hot):
    amounts = np.zeros((spots, 4))
    amounts[3, 0], amounts[:, 1] = hot, 0.5
    result = analysed(measured(amounts, well="a"), group_by="well")
    assert result.present.tolist() == [[True, True, False, False]]
    assert result.flags["uneven"].tolist() == [[True, False, False, False]]
    assert result.notes["spots_found"].tolist() == [[1, spots, 0, 0]]
    np.testing.assert_allclose(result.notes["spot_high"][0, 0], hot, rtol=0.1)
    assert result.amount_high[0, 0] > 2.5 * hot / spots


@pytest.mark.mishap("A substance whose bands lie outside the sample's range")
@pytest.mark.parametrize("count", [1, 101])
def test_a_substance_that_cannot_be_looked_for(count):
    far = np.arange(2000.0, 3200)
    peaks = np.exp(-(((far - np.linspace(2100, 3100, count)[:, None]) / 5) ** 2))
    others = Spectra(peaks, far, [f"far {number}" for number in range(count)])
    result = analysed(measured(TRUTH[:1]), Library(*references().parts, others))
    table = result.to_frame()
    assert table["substance"].tolist() == ["s0", "s1", "far 0"][: 3 if count == 1 else 2]
    assert table["flags"].tolist() == (["", "", "out_of_range"] if count == 1 else ["out_of_range"] * 2)
    assert np.isnan(result.detection_limit[:, 4:]).all()


@pytest.mark.mishap("A reference analysed against its own library")
@pytest.mark.parametrize("file", ["chemicals/library.csv", "collection/library.csv"])
def test_a_reference_finds_itself(shared, file):
    with listening(lambda _: None, Warned):
        method = sersplat.train(library := Library.read(shared / "data" / file))
    for part in library.parts:
        result = method.analyze(part)
        own = np.arange(len(part)), [result.substances.index(name) for name in part.names]
        twinned = [name in rivals for name, rivals in zip(part.names, result.notes["confused_with"], strict=True)]
        assert np.compress(~(result.present[own] | twinned), part.names).tolist() == []


@pytest.mark.mishap("Very many substances in one sample")
@pytest.mark.parametrize("count", [40, 80])
def test_a_crowded_sample_is_not_cut_short_in_silence(count):
    shifts = np.arange(300.0, 3300, 2)
    centres = np.random.default_rng(0).uniform(320, 3280, (90, 6, 1))
    spectra = Spectra((1 / (1 + ((shifts - centres) / 4) ** 2)).sum(axis=1), shifts, names(90))
    result = analysed(Spectra(spectra.intensities[:count].sum(axis=0), shifts), Library(spectra))
    assert result.flags["crowded"][0] == (count > 64)
    assert count > 64 or result.present[0].tolist() == [k < count for k in range(90)]


@pytest.mark.mishap("One substance under two names")
def test_replicates_under_two_names():
    spectra = references().parts[0]
    library = Library(spectra.replace(names=["twin", "twin", *spectra.names[2:]]))
    result = analysed(measured(np.tile(TRUTH[0], (20, 1))), library)
    assert result.flags["ambiguous"].all()
    assert set(result.notes["confused_with"]) == {"s0 or twin"}
    assert result.probability[:, library.places(["s0", "twin"])].max() < 0.9


@pytest.mark.mishap("A substance's main band masked, saturated, cut out of the axis or bridged with a line")
@pytest.mark.parametrize("how", ["masked", "saturated", "cut out", "bridged"])
def test_a_band_that_is_hidden(how):
    lone, hidden = 30 * np.exp(-(((SHIFTS - 1050) / 9) ** 2)), abs(SHIFTS - 1050) < 40
    library = Library(*references().parts, Spectra(50_000 * (lone + SOLVENT), SHIFTS, ["lone"], {"amount": 1.0}))
    values = measured(TRUTH[:1], solvent=SOLVENT + lone).intensities
    if how == "saturated":
        sample = Spectra(np.where(hidden, 2 * values.max(), values), SHIFTS)
    elif how == "bridged":
        sample = Spectra(np.interp(SHIFTS, SHIFTS[~hidden], values[0, ~hidden]).round(), SHIFTS)
    else:
        sample = (
            Spectra(values, SHIFTS, mask=[hidden]) if how == "masked" else Spectra(values[:, ~hidden], SHIFTS[~hidden])
        )
    result = analysed(sample, library)
    assert result.present.tolist() == [[True, True, False, False, False]]
    assert result.unsearched.tolist() == [[False, False, False, False, True]]
    assert np.isnan(result.amount_high[0]).tolist() == [False, False, False, False, True]


@pytest.mark.mishap("A substance not found")
def test_one_bound_that_holds():
    amounts = np.tile([0.5, 0, 0, 0], (300, 1))
    amounts[:, 1] = np.random.default_rng(0).uniform(0, 0.08, 300)
    result = analysed(measured(amounts, 0.002), references().map(lambda part: changed(part, part.intensities * 0.002)))
    missed = ~result.present & (amounts > 0)
    assert missed.sum() > 30
    assert (amounts <= result.detection_limit)[missed].mean() >= 0.97
    np.testing.assert_array_equal(result.detection_limit[~result.present], result.amount_high[~result.present])
    absent = next(finding for finding in next(answers(result)).findings if not finding.present)
    assert absent.estimate == f"<{absent.limit}"
    assert float(absent.limit.split()[0]) >= absent.amount_high


@pytest.mark.mishap("Another threshold")
def test_every_figure_describes_the_set_called():
    blends = np.random.default_rng(0).dirichlet(np.ones(4), 12)
    standards = Mixtures(measured(blends, seed=5), names(4), blends)
    samples = measured(np.column_stack([np.ones(60), np.linspace(0, 0.3, 60), np.zeros((60, 2))]), 0.0004)
    lenient, strict = (
        analysed(samples, standards=standards, options={"threshold": {"probability": cut}}) for cut in (0.01, 0.99)
    )
    dropped = (lenient.present & ~strict.present).any(axis=1) & strict.present.any(axis=1)
    assert dropped.sum() >= 3
    for result in (lenient, strict):
        np.testing.assert_allclose(result.amount[result.present.any(axis=1)].sum(axis=1), 1)
        assert not result.share[~result.present].any()
    assert (strict.unexplained >= lenient.unexplained - 1e-6)[dropped].all()
    assert strict.share[dropped, 0].mean() != lenient.share[dropped, 0].mean()
