"""Each step against NumPy, SciPy or pybaselines."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pybaselines import Baseline
from scipy.signal import savgol_filter
from scipy.stats import zscore

from sersplat import kernels
from sersplat.errors import InputError, UsageError

pytestmark = pytest.mark.filterwarnings("ignore::pybaselines.utils.ParameterWarning")

SHIFTS = 300 + 1500 * np.linspace(0, 1, 403) ** 0.9
WHITTAKER = ["asls", "arpls", "airpls"]


@pytest.fixture
def spectra():
    rng = np.random.default_rng(0)
    bands = rng.uniform(50, 900, (11, 6, 1)) / (1 + ((SHIFTS - rng.uniform(350, 1750, (11, 6, 1))) / 9) ** 2)
    return bands.sum(axis=1) + 4000 * np.exp(-SHIFTS / 800) + rng.normal(0, 8, (11, len(SHIFTS)))


def step(spectra, name, **options):
    return kernels.run(spectra, SHIFTS, [{"name": name, **options}])[0]


def masked(spectra):
    """A different mask in each row: ends, a gap and single points."""
    spectra = spectra.copy()
    for number, row in enumerate(spectra):
        row[: 7 * number] = row[len(row) - 3 * number :] = row[200 : 200 + 2 * number] = row[150 + number] = np.nan
    return spectra


@pytest.mark.parametrize(
    ("name", "options"),
    [(name, {}) for name in [*WHITTAKER, "modpoly"]]
    + [(name, {"diff_order": order, "lam": 10.0 ** (2 * order)}) for name in WHITTAKER for order in (1, 2, 3)]
    + [(name, {"max_iter": rounds, "tol": 0}) for name in WHITTAKER for rounds in (0, 3)]
    + [("modpoly", {"poly_order": order}) for order in (0, 1, 5, 12)]
    + [
        ("modpoly", {"max_iter": 3, "tol": 0}),
        ("modpoly", {"use_original": True, "poly_order": 4}),
        ("asls", {"p": 0.2}),
        ("arpls", {"tol": 0.1}),
        ("airpls", {"normalize_weights": True}),
    ],
    ids=str,
)
def test_baselines_equal_pybaselines(spectra, name, options):
    expected = [row - getattr(Baseline(SHIFTS), name)(row, **options)[0] for row in spectra]
    assert_allclose(step(spectra, name, **options), expected, atol=5e-7 * spectra.max(), rtol=0)


def test_modpoly_fits_the_unmasked_points_alone(spectra):
    for row, corrected in zip(masked(spectra), step(masked(spectra), "modpoly", poly_order=5), strict=True):
        known = ~np.isnan(row)
        baseline = Baseline(SHIFTS[known]).modpoly(row[known], poly_order=5)[0]
        assert_allclose(corrected[known], row[known] - baseline, atol=1e-7)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_a_masked_point_has_no_weight_in_a_whittaker_baseline(spectra, order):
    differences = np.diff(np.eye(len(SHIFTS)), order, axis=0)
    penalty = 1e3 * differences.T @ differences
    corrected = step(masked(spectra), "asls", lam=1e3, diff_order=order, max_iter=2, tol=0)
    for row, ours in zip(masked(spectra)[::3], corrected[::3], strict=True):
        weights = known = 1.0 * ~np.isnan(row)
        for _ in range(3):
            residual = row - np.linalg.solve(np.diag(weights) + penalty, weights * np.nan_to_num(row))
            weights = known * np.where(residual > 0, 0.01, 0.99)
        assert_allclose(ours, residual, atol=1e-4)


@pytest.mark.parametrize("name", [*WHITTAKER, "modpoly", "savgol", "minmax", "vector", "snv"])
def test_masked_ends_are_as_good_as_cropped(spectra, name):
    cropped = kernels.run(spectra[:, 90:350], SHIFTS[90:350], [name])[0]
    spectra[:, :90] = spectra[:, 350:] = np.nan
    assert_allclose(step(spectra, name)[:, 90:350], cropped, atol=1e-7)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_a_huge_penalty_gives_the_least_squares_polynomial(spectra, order):
    index = np.arange(len(SHIFTS))
    expected = [row - np.polynomial.Polynomial.fit(index, row, order - 1)(index) for row in spectra]
    assert_allclose(step(spectra, "arpls", lam=1e40, diff_order=order, max_iter=0), expected, atol=1e-6)


@pytest.mark.parametrize("name", WHITTAKER)
@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize("lam", [1e-6, 1.0, 1e16, 1e100])
def test_hard_cases_stay_near_the_data(spectra, name, order, lam):
    index = np.arange(len(SHIFTS))
    awkward = np.vstack([spectra[:2], masked(spectra)[-2:], index, index**2, index == 9, index != 9, index > 99])
    corrected = step(awkward, name, lam=lam, diff_order=order, tol=0, max_iter=80)
    assert_array_equal(np.isnan(corrected), np.isnan(awkward))
    assert (np.nanmax(abs(corrected), axis=1) <= 3 * (np.nanmax(awkward, axis=1) - np.nanmin(awkward, axis=1))).all()


@pytest.mark.parametrize(("window", "order"), [(1, 0), (3, 1), (5, 2), (5, 4), (15, 3), (51, 4), (403, 2)])
def test_savgol_equals_scipy(spectra, window, order):
    assert_allclose(step(spectra, "savgol", window=window, order=order), savgol_filter(spectra, window, order), 1e-8)


def test_savgol_smooths_each_stretch_between_masks_alone(spectra):
    spectra[:, [100, 104]] = np.nan
    expected = spectra.copy()
    for stretch in (np.s_[:, :100], np.s_[:, 105:]):
        expected[stretch] = savgol_filter(spectra[stretch], 7, 2)
    assert_allclose(step(spectra, "savgol", window=7), expected)


def test_scalings_equal_their_formulas(spectra):
    y = masked(spectra) - 1500
    low, high = np.nanmin(y, axis=1, keepdims=True), np.nanmax(y, axis=1, keepdims=True)
    assert_allclose(step(y, "minmax"), (y - low) / (high - low))
    assert_allclose(step(y, "vector"), y / np.sqrt(np.nansum(y**2, axis=1, keepdims=True)))
    assert_allclose(step(y, "snv"), zscore(y, axis=1, nan_policy="omit"), atol=1e-12)
    for exponent in (0.3, 0.5, 1, 1.5, 2, 3):
        assert_allclose(step(y, "power", exponent=exponent), np.sign(y) * abs(y) ** exponent)


def test_crop_includes_both_ends(spectra):
    cropped, shifts = kernels.run(spectra, SHIFTS, [{"name": "crop", "start": SHIFTS[5], "stop": SHIFTS[99]}])
    assert_array_equal(cropped, spectra[:, 5:100])
    assert_array_equal(shifts, SHIFTS[5:100])
    assert_array_equal(step(spectra, "crop", start=1000), spectra[:, SHIFTS >= 1000])


def test_resample_equals_numpy_and_never_extrapolates(spectra):
    resampled, shifts = kernels.run(spectra, SHIFTS, [{"name": "resample", "start": 0, "stop": 2000, "points": 777}])
    assert_allclose(shifts, np.linspace(0, 2000, 777))
    assert_allclose(resampled, [np.interp(shifts, SHIFTS, row, np.nan, np.nan) for row in spectra])


def test_resample_keeps_the_range_and_the_mean_step_by_default(spectra):
    resampled, shifts = kernels.run(spectra, SHIFTS, ["resample"])
    assert_allclose(shifts, np.linspace(300, 1800, 403))
    assert_array_equal(resampled[:, [0, -1]], spectra[:, [0, -1]])


def test_interpolation_takes_any_order_and_spares_a_masked_points_neighbours(spectra):
    targets = np.append(np.random.default_rng(0).uniform(200, 1900, 50), [np.nan, np.inf])
    expected = [np.interp(targets, SHIFTS, row, np.nan, np.nan) for row in masked(spectra)]
    assert_allclose(kernels.interpolate(masked(spectra), SHIFTS, targets), expected)
    assert_array_equal(kernels.interpolate(masked(spectra), SHIFTS, SHIFTS * (1 + 1e-15)), masked(spectra))


@pytest.mark.parametrize(
    ("bad", "error", "message"),
    [
        ({"name": "resample", "start": 2000, "stop": 3000}, InputError, "cover 300.0 to 1800.0.*no point in common"),
        ({"name": "resample", "start": 2000}, InputError, "no point in common"),
        ({"name": "crop", "stop": 100}, InputError, "fewer than 2 points"),
        ({"name": "crop", "start": 900, "stop": 800}, UsageError, "must be below"),
        ({"name": "resample", "points": 10**9}, UsageError, "resample.points"),
        ({"name": "savgol", "window": 4}, UsageError, "must be odd"),
        ({"name": "savgol", "window": 405}, InputError, "only 403 points"),
        ({"name": "arpls", "lam": -1}, UsageError, "arpls.lam"),
        ({"name": "arpls", "lam": np.nan}, UsageError, "arpls.lam"),
        ({"name": "arpls", "lambda": 1}, UsageError, "no option 'lambda'"),
        ({"name": "asls", "diff_order": 4}, UsageError, "asls.diff_order"),
        ({"name": "smooth"}, UsageError, "no step is called 'smooth'"),
        ({"lam": 1}, UsageError, "no step is called"),
    ],
)
def test_a_bad_step_is_named(spectra, bad, error, message):
    with pytest.raises(error, match=message):
        kernels.run(spectra, SHIFTS, [bad])
