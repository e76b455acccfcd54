import numpy as np
import pytest
import scipy.optimize
from numpy.testing import assert_allclose, assert_array_equal

from sersplat import nnls
from sersplat.errors import InputError


def problem(size, points=120, count=15, seed=0):
    rng = np.random.default_rng(seed)
    references = rng.random((size, points)) ** 4
    return references, rng.normal(0.3, 1, (count, size)) @ references + rng.normal(0, 0.1, (count, points))


def oracle(references, spectra):
    weights, norms = zip(*(scipy.optimize.nnls(references.T, y, maxiter=100_000) for y in spectra), strict=True)
    return np.array(weights), np.array(norms)


def assert_same(ours, theirs):
    for own, other in zip(ours, theirs, strict=True):
        assert_allclose(own, other, rtol=1e-8, atol=1e-9)


@pytest.mark.parametrize("size", [1, 2, 3, 20, 100])
def test_equals_scipy(size):
    assert_same(nnls(*problem(size)), oracle(*problem(size)))


def difficult(kind, rng):
    base = rng.random((6, 60))
    match kind:
        case "repeated":
            return np.vstack([base, base, 3 * base[:2], np.zeros(60)])
        case "rank-deficient":
            return rng.random((25, 6)) @ base
        case "opposed":
            return np.vstack([base, -base[:3]])
        case "more references than points":
            return rng.random((90, 12))
        case "more references than points, signed":
            return rng.normal(size=(90, 12))
        case "overlapping bands":
            return np.exp(-(((np.arange(60) - rng.uniform(0, 60, (50, 1))) / 8) ** 2))
        case distance:
            return np.vstack([base, base + distance * rng.normal(size=base.shape)])


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize(
    "kind",
    [
        *["repeated", "rank-deficient", "opposed", "overlapping bands"],
        *["more references than points", "more references than points, signed"],
        *[1e-3, 1e-5, 1e-7, 1e-9, 1e-12],
    ],
)
def test_a_dependent_library_fits_as_well_as_in_scipy(kind, noise):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        references = difficult(kind, rng)
        spectra = rng.normal(size=(10, len(references))).clip(0) @ references
        spectra += rng.normal(0, noise, spectra.shape)
        weights, norms = nnls(references, spectra)
        sizes = np.linalg.norm(spectra, axis=1)
        assert (weights >= 0).all()
        assert (abs(norms - np.linalg.norm(spectra - weights @ references, axis=1)) <= 1e-10 * sizes).all()
        # SciPy's own norms are not those of its weights where references cancel.
        best = np.linalg.norm(spectra - oracle(references, spectra)[0] @ references, axis=1)
        assert (norms <= best + 2e-7 * sizes).all()


@pytest.mark.parametrize("distance", [1e-2, 1e-4, 1e-5])
def test_the_weights_of_collinear_references_are_recovered(distance):
    rng = np.random.default_rng(0)
    references, truth = difficult(distance, rng), rng.uniform(0.5, 1, (10, 12))
    weights, norms = nnls(references, truth @ references)
    assert_allclose(weights, truth, atol=1e-8)
    assert norms.max() < 1e-12


def test_scale_does_not_matter():
    references, spectra = problem(5)
    weights, norms = nnls(references, spectra)
    scales = np.array([1e-100, 1e-9, 1, 1e9, 1e100])
    for scale in (1e-170, 1, 1e170):
        scaled = nnls(references * scales[:, None], spectra * scale)
        assert_same((scaled[0] * scales / scale, scaled[1] / scale), (weights, norms))


def test_each_spectrum_can_have_its_own_subset():
    references, spectra = problem(7, count=30)
    subsets = np.random.default_rng(1).random((30, 7)) < 0.5
    subsets[0] = False
    weights, norms = nnls(references, spectra, subsets)
    assert not weights[~subsets].any()
    for row, subset in enumerate(subsets):
        assert_same((weights[[row]], norms[[row]]), oracle(references * subset[:, None], spectra[[row]]))
    assert_array_equal(nnls(references, spectra, subsets[1])[0][1], weights[1])


@pytest.mark.parametrize("missing", [np.nan, np.inf, -np.inf])
def test_masked_points_are_left_out(missing):
    references, spectra = problem(5)
    references[0, 20:] = 0
    references[1, 50] = missing
    spectra[1, 7] = spectra[2:4, :20] = spectra[4, 30:] = spectra[6, 7] = spectra[-1] = missing
    weights, norms = nnls(references, spectra)
    for row, y in enumerate(spectra[:-1]):
        known = np.isfinite(y) & np.isfinite(references[1])
        assert_same((weights[[row]], norms[[row]]), oracle(references[:, known], [y[known]]))
    assert not weights[-1].any() and norms[-1] == 0


def test_shapes_and_types():
    references, spectra = (np.round(10 * array) for array in problem(4, count=6))
    weights, norms = nnls(references, spectra)
    for change in (np.int32, np.float32, np.asfortranarray, np.ndarray.tolist):
        assert_array_equal(nnls(change(references), change(spectra))[0], weights)
    assert_same(nnls(references, spectra[2]), (weights[2], norms[2]))
    assert_same(nnls(references, spectra.reshape(2, 3, -1)), (weights.reshape(2, 3, 4), norms.reshape(2, 3)))
    assert [part.shape for part in nnls(references[0], spectra[0])] == [(1,), ()]
    assert [part.shape for part in nnls(references, spectra[:0])] == [(0, 4), (0,)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.ones((2, 5)), np.ones((3, 6))), "5 points and the spectra 6"),
        ((np.ones((0, 5)), np.ones(5)), "at least one reference"),
        ((np.ones((2, 0)), np.ones((3, 0))), "one point"),
        ((np.ones((2, 2, 5)), np.ones(5)), r"shape \(K, L\)"),
        ((np.ones((10_001, 1)), np.ones(1)), "up to 10000 references"),
        (([[1, 2], [np.nan, np.nan]], [1, 2]), "no point at which all are finite"),
        ((np.eye(2), 3.0), "not a single value"),
        ((np.eye(2), [1j, 2]), "real numbers"),
        ((np.eye(2), [[1, 2], [3]]), "real numbers"),
        ((np.eye(2), [1, 2], [0, 1]), "must be booleans"),
        ((np.eye(2), [1, 2], [True] * 3), r"of shape \(2,\)"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        nnls(*arguments)
