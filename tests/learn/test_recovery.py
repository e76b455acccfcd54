import numpy as np
import pytest
import synthetic
from benchmarks.runs import Run
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks
from synthetic import SHIFTS, compositions, mixed, pure

import sersplat
from sersplat import Library, Spectra
from sersplat.errors import UsageError
from sersplat.learn.peeling import overdrawn


def cosines(found, seeds):
    """(substances, components), band-passed otherwise than the product does it."""
    known = np.array([pure(seed, found.components[0].spectrum.shifts) for seed in seeds])
    pair = [gaussian_filter1d(v, 2) - gaussian_filter1d(v, 25) for v in (known, found.library.spectra.intensities)]
    first, second = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in pair)
    return first @ second.T


def raw(spectra, seed=0):
    """With fluorescence far above the bands, and a spike in every third."""
    rng = np.random.default_rng([2, seed])
    hump = np.exp(-(((spectra.shifts - rng.uniform(600, 1500, (len(spectra), 1))) / 700) ** 2))
    values = spectra.intensities + rng.uniform(5, 20, (len(spectra), 1)) * hump
    values[np.arange(0, len(values), 3), rng.integers(5, len(spectra.shifts) - 5, (len(values) + 2) // 3)] += 30
    return synthetic.changed(spectra, values)


def test_what_the_library_lacks_is_recovered_and_counted():
    amounts = compositions(150, 5)
    found = sersplat.discover(raw(mixed(amounts)), synthetic.library(3))
    assert [each.name for each in found.components] == ["unknown 1", "unknown 2"]
    match = cosines(found, [3, 4])
    assert match.max(axis=1).min() > 0.99
    for seed, place in zip([3, 4], match.argmax(axis=1), strict=True):
        component = found.components[place]
        assert component.samples == pytest.approx((amounts[:, seed] > 0).sum(), abs=3)
        assert np.abs(np.array(component.bands)[:, None] - SHIFTS[find_peaks(pure(seed))[0]]).min(axis=1).max() < 3
        assert not component.caveats


@pytest.mark.parametrize("seed", range(3))
def test_with_no_library_the_number_of_components_is_chosen(seed):
    found = sersplat.discover(raw(mixed(compositions(120, 3 + seed, seed), seed=seed), seed))
    assert len(found.components) == 3 + seed
    assert cosines(found, range(3 + seed)).max(axis=1).min() > 0.99


def test_the_number_of_components_can_be_given():
    run = mixed(compositions(60, 4))
    assert [len(sersplat.discover(run, components=count).components) for count in (2, 4)] == [2, 4]
    with pytest.raises(UsageError, match="1 to 24, not 0"):
        sersplat.discover(run, components=0)


@pytest.mark.parametrize("count", [1, 5, 20, 300])
def test_a_complete_library_leaves_nothing_to_recover(count):
    found = sersplat.discover(raw(mixed(compositions(count, 4, count), noise=0.05)), synthetic.library(4))
    assert (found.spectra, found.components) == (count, [])


def test_a_matrix_that_every_sample_shares_is_shown_as_such():
    amounts = np.column_stack([compositions(80, 3, most=2), np.ones(80)])
    found = sersplat.discover(mixed(amounts), synthetic.library(3))
    assert [each.shared for each in found.components] == [True]
    assert cosines(found, [3])[0, 0] > 0.98


def test_a_substance_that_never_occurs_alone_says_so():
    amounts = compositions(90, 3, most=2)
    found = sersplat.discover(mixed(np.column_stack([amounts, amounts[:, 2]])), synthetic.library(3))
    (component,) = found.components
    assert "without s2" in component.caveats[0]


@pytest.mark.parametrize("offset", [-17.0, 6.0])
def test_the_offset_of_the_axis_is_learnt_and_not_taken_for_a_substance(offset):
    amounts = compositions(60, 4)
    result = sersplat.analyze(mixed(amounts, true_shifts=SHIFTS - offset), synthetic.library(4))
    assert result.method.learnt.offset == pytest.approx(offset, abs=0.4)
    assert synthetic.exact(result, amounts) == 1


def test_a_rare_particle_is_found_among_thousands():
    shifts = SHIFTS[::3]
    amounts = np.column_stack([compositions(6000, 3), np.zeros(6000)])
    amounts[4000:4004] = [0, 0, 0, 0.8]
    found = sersplat.discover(mixed(amounts, shifts), synthetic.library(3))
    assert [each.samples for each in found.components] == [4]
    assert cosines(found, [3])[0, 0] > 0.95


def test_order_and_chunks_change_nothing():
    run = mixed(compositions(2500, 4), SHIFTS[::4])
    shuffled = run[np.random.default_rng(3).permutation(len(run))].chunks(333)
    one, other = (sersplat.discover(samples, synthetic.library(3)) for samples in (run, shuffled))
    assert len(one.components) == 1
    np.testing.assert_array_equal(one.library.spectra.intensities, other.library.spectra.intensities)


def test_a_recovered_library_can_be_added_to_without_a_clash_of_names():
    earlier = Library(Spectra([pure(0), pure(1)], SHIFTS, ["s0", "Unknown 1"]))
    found = sersplat.discover(mixed(compositions(60, 3)), earlier)
    assert [each.name for each in found.components] == ["unknown 2"]


def test_a_relative_that_shares_most_bands_with_a_reference_keeps_them():
    centres, heights, widths = synthetic.bands(0)
    relative = (heights / (1 + ((SHIFTS[:, None] - centres - 1.5) / (1.2 * widths)) ** 2)).sum(axis=1) + 0.6 * pure(9)
    amounts = compositions(120, 3)
    run = mixed(amounts * [1, 1, 0])
    found = sersplat.discover(
        synthetic.changed(run, run.intensities + np.outer(amounts[:, 2], relative)), synthetic.library(2)
    )
    assert len(found.components) == 1
    assert cosines(found, [0])[0, 0] > 0.5


@pytest.mark.parametrize("seed", [5, 10, 49, 54])
def test_another_instrument_and_a_long_library_invent_nothing(seed):
    run = Run.drawn(seed)
    assert run.offset and len(run.library.substances) > 30
    assert sersplat.discover(run.chunks(100), run.library).components == []


def test_the_offset_is_learnt_though_every_sample_holds_something_unknown():
    amounts = np.column_stack([compositions(40, 3), np.full(40, 1.2)])
    found = sersplat.discover(mixed(amounts, true_shifts=SHIFTS - 14), synthetic.library(3))
    assert found.offset == pytest.approx(14, abs=0.7)
    assert cosines(found, [3])[0, 0] > 0.95


def test_what_was_taken_out_too_much_is_given_back():
    others = np.array([pure(1), pure(2)])
    np.testing.assert_allclose(overdrawn(pure(0) - 0.5 * pure(2), others, SHIFTS), [0, 0.5], atol=0.12)
    assert not overdrawn(pure(0), others, SHIFTS).any()


def test_spikes_that_strike_one_point_in_a_long_run_are_no_component():
    run = Run.drawn(11_010)
    assert sersplat.discover(run.chunks(10_000), run.library).components == []


def test_a_reference_that_only_comes_with_a_component_keeps_its_calls():
    amounts = np.tile([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0.5, 1]], (10, 1))
    # Its bands are not in the library's proportions, so that only the model can tell that it is there.
    changed = np.outer(amounts[:, 2], pure(2, heights=np.linspace(0.5, 1.5, 10)) - pure(2))
    run = mixed(amounts)
    result = sersplat.analyze(synthetic.changed(run, run.intensities + changed), synthetic.library(3))
    assert cosines(result.method.learnt, [3])[0, 0] > 0.95
    assert synthetic.exact(result, amounts) == 1
