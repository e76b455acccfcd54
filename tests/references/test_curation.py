import numpy as np
import pytest
from synthetic import SHIFTS, pure

import sersplat
from sersplat import Library, Mixtures, Spectra
from sersplat.errors import InputError
from sersplat.events import Warned, listening
from sersplat.references.curation import curated

OTHER_AXIS = np.arange(400.0, 2200, 0.8)


def noisy(signals, name="a", shifts=SHIFTS, noise=0.005, seed=0, **metadata):
    """The metadata `row` tells which spectra were kept."""
    values = np.array(signals) + np.random.default_rng(seed).normal(0, noise, (len(signals), len(shifts)))
    return Spectra(values, shifts, [name] * len(values), {"row": 100 * seed + np.arange(len(values)), **metadata})


def sorted_out(*parts, standards=None):
    """The rows of the main forms, those of the alternatives, and the warnings."""
    said = []
    with listening(lambda event: said.append(event.message), Warned):
        main, others = curated(Library(*parts), standards)
    assert "form" not in main.metadata
    assert not others.parts or (others.metadata["form"] >= 1).all()
    return main.metadata["row"].tolist(), others.metadata.get("row", np.empty(0)).tolist(), " ".join(said)


def polymorph(shifts=SHIFTS):
    """Half of the bands of `pure(0)`, and as many of its own."""
    return pure(0, shifts, np.arange(10) % 2) + pure(1, shifts, np.arange(10) % 2)


@pytest.mark.parametrize("seed", range(12))
def test_spots_that_vary_as_in_sers_stay_together(seed):
    rng = np.random.default_rng(seed)
    count = rng.choice([2, 3, 5, 12, 30])
    spots = [
        rng.lognormal(0, 0.5) * pure(0, SHIFTS + rng.normal(), rng.lognormal(0, 0.3, 10))
        + rng.uniform(0.2, 0.4) * pure(9)
        for _ in range(count)
    ]
    assert sorted_out(noisy(spots, noise=0.03, amount=1.0)) == (list(range(count)), [], "")


@pytest.mark.parametrize("replicates", [1, 3])
def test_a_dilution_series_stays_whole_down_to_its_solvent(replicates):
    amounts = np.repeat([1e-4, 1e-3, 0.01, 0.1, 1, 10], replicates)
    for solvent in (0, pure(9)):
        series = noisy(np.outer(amounts, pure(0)) + solvent, amount=amounts)
        assert sorted_out(series) == (list(range(len(amounts))), [], "")


def test_a_dead_member_of_a_dilution_series_is_left_out():
    amounts = np.array([1, 2, 4, 8, 16.0])
    for gain in (0, 0.01):
        kept, _, said = sorted_out(noisy(np.outer(amounts * [1, 1, 1, gain, 1], pure(0)), amount=amounts))
        assert (kept, "a, replicate 4 is" in said) == ([0, 1, 2, 4], True)


@pytest.mark.parametrize(("good", "dead"), [(1, 1), (2, 3), (7, 1), (20, 15)])
def test_dead_replicates_go_however_many_they_are(good, dead):
    kept, others, said = sorted_out(noisy([pure(0)] * good + [0 * SHIFTS] * dead, amount=1.0))
    assert (kept, others, said.count("is noise only")) == (list(range(good)), [], min(dead, 12))
    assert ("and 3 more" in said) == (dead == 15)


def test_replicates_are_compared_at_one_exposure_and_in_one_unit():
    gains = np.array([1, 1, 1, 1, 10, 1])
    stated = {"exposure": gains, "amount": [1, 1, 1, 1, 1, 1000], "unit": ["mM"] * 5 + ["µM"]}
    assert sorted_out(noisy(np.outer(gains, pure(0)), **stated)) == ([0, 1, 2, 3, 4, 5], [], "")


@pytest.mark.parametrize(("first", "second"), [(2, 1), (3, 2), (5, 4), (300, 40)])
def test_two_polymorphs_are_two_forms(first, second):
    kept, others, said = sorted_out(noisy([polymorph()] * second + [pure(0)] * first))
    assert (kept, others, said) == (list(range(second, first + second)), list(range(second)), "")


def test_a_few_spectra_of_a_foreign_substance_are_no_form():
    kept, others, said = sorted_out(noisy([pure(0)] * 6 + [pure(5)] * 2))
    assert (kept, others, said.count("unlike its mates")) == ([0, 1, 2, 3, 4, 5], [], 2)


def test_two_spectra_with_nothing_in_common_are_pointed_out():
    kept, others, said = sorted_out(noisy([pure(0), pure(5)]))
    assert (sorted(kept + others), "few bands in common" in said) == ([0, 1], True)


def test_the_bare_substrate_is_no_form_of_the_substance():
    assert sorted_out(noisy([pure(9) + 1.5 * pure(0)] * 4 + [pure(9)] * 4))[1] == []


@pytest.mark.parametrize("stated", [{"form": ["", "", "", "hydrate"]}, {"laser": [785, 784.6, 785, 532]}])
def test_columns_tell_forms(stated):
    assert sorted_out(noisy([pure(0)] * 4, **stated)) == ([0, 1, 2], [3], "")


def test_an_axis_calibrated_anew_is_the_same_instruments():
    parts = [
        noisy([pure(0, SHIFTS * stretch)], shifts=SHIFTS * stretch, seed=n) for n, stretch in enumerate([1, 1.002])
    ]
    assert sorted_out(*parts) == ([0, 100], [], "")


def test_the_main_form_is_that_of_the_standards_else_of_the_amounts_else_of_most_replicates():
    many, one = noisy([pure(0)] * 3), noisy([pure(0, OTHER_AXIS)], shifts=OTHER_AXIS, seed=1)
    known = one.replace(metadata=one.metadata | {"amount": np.ones(1)})
    for order in (list, reversed):
        assert sorted_out(*order([many, one]))[:2] == ([0, 1, 2], [100])
        assert sorted_out(*order([many, known]))[:2] == ([100], [0, 1, 2])
        assert sorted_out(*order([many, known]), standards=many)[:2] == ([0, 1, 2], [100])
        assert sorted_out(*order([many, one]), standards=one)[:2] == ([100], [0, 1, 2])


def test_a_dark_blank_goes_only_where_the_others_have_bands():
    assert sorted_out(noisy([pure(9)] * 3 + [0 * SHIFTS], "blank"))[0] == [0, 1, 2]
    assert sorted_out(noisy([0 * SHIFTS] * 3, "blank"))[0] == [0, 1, 2]


def test_a_substance_without_any_signal_is_refused():
    with pytest.raises(InputError, match="no reference of 'a' holds a signal"):
        curated(Library(noisy([0 * SHIFTS] * 2, noise=0)))


@pytest.mark.filterwarnings("ignore::sersplat.errors.SersplatWarning")
def test_measured_libraries_keep_their_replicates_in_one_form(shared):
    for path in sorted((shared / "data").glob("*/library.csv")):
        library = Library.read(path)
        main, others = curated(library)
        assert len(main.labels) >= (0.96 if "pesticides" in str(path) else 1) * len(library.labels), path
        assert not others.parts, path


@pytest.mark.filterwarnings("ignore::sersplat.errors.SersplatWarning")
def test_the_measured_sugars_survive_a_dead_replicate_and_another_instruments_library(shared):
    folder = shared / "data/sugars-bright"
    library, known = Library.read(folder / "library.csv"), Mixtures.read(folder / "samples.csv", folder / "truth.csv")
    samples, truth = known.spectra[::4], known.over(library.substances).amounts[::4]
    values, row = library.spectra.intensities.copy(), library.spectra.names.index("glucose")
    values[row] = np.random.default_rng(0).normal(values[row].min(), 5, len(values[row]))
    whole, spoilt = (sersplat.analyze(samples, each) for each in (library, library.spectra.replace(intensities=values)))
    np.testing.assert_allclose(spoilt.amount, whole.amount, atol=0.004)
    crowded = sersplat.analyze(samples, [library, shared / "data/chemicals/library.csv"])
    there = np.pad(truth > 0, [(0, 0), (0, len(crowded.substances) - 4)])
    assert (crowded.present == there).all(axis=1).mean() >= 0.95
