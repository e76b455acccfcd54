import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import find_peaks

import sersplat
from sersplat import kernels

INDEX = np.arange(400)
SPIKES = [[1], [1, 1], [1, 0.3], [0.4, 1], [0.6, 1, 0.7], [1, 1, 1], [0.15, 1, 0.2], [1, 0, 0.7], [1, 0.9, 1, 0.7]]
PROFILES = {"Gaussian": lambda x: 0.5 ** (4 * x**2), "Lorentzian": lambda x: 1 / (1 + 4 * x**2)}


def despike(spectra, **options):
    return kernels.run(spectra, np.arange(np.shape(spectra)[-1]), [{"name": "despike", **options}])[0]


def background(count, noise=1.0):
    band = 300 * PROFILES["Lorentzian"]((INDEX - 200) / 40)
    return 1000 - INDEX + band + np.random.default_rng(0).normal(0, noise, (count, len(INDEX)))


@pytest.mark.parametrize("shape", SPIKES, ids=str)
@pytest.mark.parametrize("noise", [0, 1])
def test_spikes_go_from_anywhere_the_ends_included(shape, noise):
    clean = background(len(INDEX) + 1 - len(shape), noise)
    spiked = clean.copy()
    for start, row in enumerate(spiked):
        row[start : start + len(shape)] += 500 * np.array(shape)
    assert abs(despike(spiked) - clean).max() < 15


def test_a_faint_spike_goes_unless_the_threshold_is_above_it():
    spiked = background(200) + 15 * (INDEX == 50)
    assert (spiked[:, 50] - despike(spiked)[:, 50] > 10).mean() > 0.95
    assert_array_equal(despike(spiked, threshold=30), spiked)


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("width", [3, 4, 8])
@pytest.mark.parametrize("crowd", [1, 3])
@pytest.mark.parametrize("noise", [0, 0.002, 0.02])
def test_narrow_bands_stay_alone_or_crowded(profile, width, crowd, noise):
    rng = np.random.default_rng(1)
    centres, heights = rng.uniform(90, 106, (crowd, 300, 1)), rng.uniform(0.3, 1, (crowd, 300, 1))
    spectra = (heights * PROFILES[profile]((INDEX - centres) / width)).sum(axis=0) + rng.normal(0, noise, (300, 400))
    harmed = (abs(despike(spectra) - spectra) > 8 * noise).any(axis=1)
    assert harmed.sum() <= (2 if crowd > 1 else 0)


@pytest.mark.parametrize("profile", PROFILES)
def test_a_band_cut_by_an_end_or_a_mask_stays(profile):
    centres = np.linspace(-3, 8, 111)[:, None]
    cut = PROFILES[profile]((INDEX - centres) / 3)
    saturated = PROFILES[profile]((INDEX - 100 - centres) / 3)
    saturated[saturated > 0.8] = np.nan
    for spectra in (cut, cut[:, ::-1], saturated):
        # Only the last trace of a Gaussian is as steep as a spike.
        assert_allclose(despike(spectra), spectra, atol=0.12 if profile == "Gaussian" else 0)


def test_noise_and_steps_stay():
    rng = np.random.default_rng(2)
    for spectra in (rng.normal(size=(200, 2000)), rng.poisson(np.geomspace(5, 5000, 2000), (200, 2000))):
        assert (despike(spectra) != spectra).mean() < 1e-5
    edges = np.array([INDEX > 99, INDEX < 99, 0.1 * INDEX])
    assert_array_equal(despike(edges), edges)


def test_a_spike_beside_a_mask_goes():
    clean = background(6)
    clean[:, 100] = np.nan
    spiked = clean.copy()
    spiked[np.arange(6), [97, 98, 99, 101, 102, 103]] += 500
    assert_allclose(despike(spiked), clean, atol=10)


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e12, 0), (1, -1e6), (3.7, 1e5)])
def test_scale_and_offset_do_not_matter(scale, offset):
    spectra = background(50) + np.random.default_rng(3).uniform(0, 60, (50, 400)) * (INDEX % 57 == 0)
    assert_allclose((despike(spectra * scale + offset) - offset) / scale, despike(spectra), atol=1e-6)


@pytest.mark.parametrize(
    "table",
    [
        "solvents/library",
        "chemicals/library",
        "amino-clay/library",
        "catecholamines/library",
        "simulants/standards",
        "pesticides-single/library",
    ],
)
def test_measured_bands_stay(shared, table):
    spectra = sersplat.read(shared / "data" / f"{table}.csv").intensities
    cleaned, bands = despike(spectra), 0
    for before, after in zip(np.nan_to_num(spectra), np.nan_to_num(cleaned), strict=True):
        tops = find_peaks(before, prominence=0.03 * np.ptp(before), width=2.5)[0]
        assert_array_equal(after[tops], before[tops])
        bands += len(tops)
    assert bands > 100


@pytest.mark.parametrize(
    ("folder", "spikes"),
    [
        ("nanoplastics", [(148, 206), (50, 739)]),
        ("sugars-bright", [(102, 1028), (102, 1146), (163, 303), (44, 469), (35, 1858), (122, 1753)]),
        ("sugars-faint", [(183, 1127), (99, 1268)]),
    ],
)
def test_measured_spikes_go(shared, folder, spikes):
    spectra = sersplat.read(shared / "data" / folder / "samples.csv").intensities
    for row, point in spikes:
        before, after = (y[point - 8 : point + 9] for y in (spectra[row], despike(spectra[row])))
        assert np.ptp(after) < 0.15 * np.ptp(before)
