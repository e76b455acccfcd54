import numpy as np
import pytest

from sersplat import Library, Spectra
from sersplat.references.checks import check_library

SHIFTS = np.arange(400.0, 1800, 2)


def pure(seed, shifts=SHIFTS):
    rng = np.random.default_rng([seed, 1])
    centres, heights = rng.uniform(450, 1750, (8, 1)), rng.uniform(0.2, 1, (8, 1))
    return (heights / (1 + ((shifts - centres) / 7) ** 2)).sum(axis=0)


def measured(signals, names, shifts=SHIFTS, noise=0.01, **metadata):
    """Each at its own scale, on its own fluorescence, with noise and a spike."""
    rng, count = np.random.default_rng(len(names)), len(names)
    values = np.array(signals) + rng.uniform(0, 30, (count, 1)) * np.exp(-shifts / rng.uniform(500, 2000, (count, 1)))
    values += noise * rng.normal(size=values.shape)
    values[np.arange(count), rng.integers(20, len(shifts) - 20, count)] += 5
    return Spectra(values * 10 ** rng.uniform(-3, 5, (count, 1)), shifts, names, metadata)


def replicated(replicates, changes=None):
    signals = [pure(seed) for seed in range(3) for _ in range(replicates)]
    for row, signal in (changes or {}).items():
        signals[row] = signal
    return Library(measured(signals, np.repeat(["a", "b", "c"], replicates)))


def found(library):
    return [(each.kind, each.substance, each.replicate, each.other) for each in check_library(library).findings]


@pytest.mark.parametrize("replicates", [1, 2, 3, 40])
def test_a_sound_library_raises_nothing(replicates):
    assert found(replicated(replicates)) == []


@pytest.mark.parametrize("replicates", [3, 4, 20])
def test_an_outlier_is_found(replicates):
    assert found(replicated(replicates, {1: pure(9)})) == [("outlier", "a", 2, None)]


@pytest.mark.parametrize("replicates", [2, 3, 20])
def test_a_mislabel_names_the_right_substance(replicates):
    assert found(replicated(replicates, {0: pure(2)})) == [("mislabel", "a", 1, "c")]


def test_two_replicates_that_disagree_are_found():
    assert found(replicated(2, {1: pure(9)})) == [("outlier", "a", 1, None), ("outlier", "a", 2, None)]


def test_a_pair_too_alike_is_found_across_axes():
    other = np.arange(600.5, 2000, 1.3)
    twin = measured([pure(1, other) + 0.05 * pure(7, other)], ["twin"], other)
    assert found(Library(*replicated(1).parts, twin)) == [("alike", "b", None, "twin")]


def test_a_shared_background_does_not_make_substances_alike():
    signals = [20 * pure(9) + own for own in (pure(0), pure(1), 0)]
    assert found(Library(measured(signals, ["a", "b", "Blank"]))) == []


def test_the_faint_end_of_a_dilution_series_is_no_outlier():
    amounts = np.repeat([0.02, 1, 2, 5], 4)
    library = Library(measured(np.outer(amounts, pure(0)), ["a"] * 16, amount=amounts, unit="mM"))
    assert found(library) == []
    assert check_library(library).substances[0].amounts == {"mM": (0.02, 5)}


def test_damaged_references_are_named_and_ranges_are_those_measured():
    rows = [0 * SHIFTS, np.minimum(pure(1), 0.6), np.where(SHIFTS < 500, np.nan, pure(2))]
    library = Library(Spectra(rows, SHIFTS, ["a", "b", "c"]))
    assert found(library) == [("damaged", "a", 1, None), ("damaged", "b", 1, None)]
    assert [each.shifts for each in check_library(library).substances] == [None, (400, 1798), (500, 1798)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("names", [[], ["a"], ["blank"], ["a", "a", "blank"]])
@pytest.mark.parametrize("points", [2, 50])
def test_tiny_libraries_are_listed(names, points):
    values = np.random.default_rng(0).random((len(names), points))
    assert len(check_library(Library(Spectra(values, SHIFTS[:points], names))).substances) == len(set(names))


def test_a_large_library_gives_only_its_one_duplicate():
    library = Library(measured([pure(seed % 1999) for seed in range(2000)], [f"s{seed}" for seed in range(2000)]))
    assert found(library) == [("alike", "s0", None, "s1999")]


def test_measured_libraries_raise_few_alarms_and_a_planted_mislabel_is_found(shared):
    for path in sorted((shared / "data").glob("*/library.csv")):
        library = Library.read(path)
        kinds = [kind for kind, *_ in found(library)]
        assert "mislabel" not in kinds, path
        assert len(kinds) <= 0.05 * len(library.labels), path
    spectra = Library.read(shared / "data/sugars-faint/library.csv").spectra
    names = list(spectra.names)
    names[names.index("glucose")] = "maltose"
    assert [(kind, name, other) for kind, name, _, other in found(Library(spectra.replace(names=names)))] == [
        ("mislabel", "maltose", "glucose")
    ]
