"""What holds for every kernel, whatever the array, the batch, the threads and the instruction set."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sersplat import kernels
from sersplat._core import kernels as native
from sersplat.errors import InputError, SersplatError, UsageError
from sersplat.kernels.steps import STEPS

LEVELS = ["baseline", "avx2", "avx512"]
SHIFTS = np.arange(301.0)
every_step = pytest.mark.parametrize("name", STEPS)


def batch(count=37):
    rng = np.random.default_rng(0)
    spectra = rng.gamma(2, 10, (count, 301)) + SHIFTS + 900 * (rng.random((count, 301)) < 0.005)
    spectra[1::5][rng.random(spectra[1::5].shape) < 0.05] = np.nan
    spectra[2], spectra[3] = np.nan, 7.3
    return spectra


def run(spectra, *steps):
    return kernels.run(spectra, SHIFTS, steps)[0]


def everything(spectra):
    """The answers of all kernels side by side, a row for each spectrum."""
    references = np.random.default_rng(1).random((23, 301))
    return np.column_stack([*(run(spectra, name) for name in STEPS), *kernels.nnls(references, spectra)])


@pytest.fixture(autouse=True)
def _default_threads():
    yield
    kernels.set_threads(None)


def test_answers_do_not_depend_on_threads_or_batch_mates():
    spectra = batch(700)
    kernels.set_threads(1)
    expected = everything(spectra)
    for count in (2, 5):
        kernels.set_threads(count)
        order = np.random.default_rng(count).permutation(700)[: 700 - count]
        assert kernels.threads() == count
        assert_array_equal(everything(spectra[order]), expected[order])
    for row in range(8):
        assert_array_equal(everything(spectra[[row]]), expected[[row]])


def test_python_threads_can_share_the_pool():
    kernels.set_threads(2)
    spectra = batch()
    with ThreadPoolExecutor(3) as callers:
        for answer in callers.map(lambda _: run(spectra, "arpls"), range(6)):
            assert_array_equal(answer, run(spectra, "arpls"))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_pool_survives_a_fork():
    kernels.set_threads(2)
    expected = run(batch(), "arpls")
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_array_equal(run(batch(), "arpls"), expected), daemon=True
    )
    child.start()
    child.join(timeout=60)
    child.kill()
    assert child.exitcode == 0


@pytest.mark.parametrize("level", LEVELS)
def test_every_instruction_set_gives_the_same_answers(level, tmp_path):
    if LEVELS.index(level) > LEVELS.index(kernels.simd_level()):
        pytest.skip(f"no {level} here")
    subprocess.run([sys.executable, __file__, tmp_path], env={**os.environ, "SERSPLAT_SIMD": level}, check=True)
    assert_allclose(np.load(tmp_path / f"{level}.npy"), everything(batch()), atol=1e-7)


def test_fused_steps_equal_the_steps_one_by_one():
    rng = np.random.default_rng(0)
    choices = [*STEPS, {"name": "crop", "start": 20}, {"name": "resample", "stop": 310, "points": 450}]
    for _ in range(20):
        steps, state = list(rng.choice(choices, 5)), (batch(), SHIFTS)
        for step in steps:
            state = kernels.run(*state, [step])
        assert_array_equal(run(batch(), *steps), state[0])


@every_step
def test_masks_stay_as_they_are_and_the_input_is_untouched(name):
    spectra = batch()
    spectra[5, [0, 77]] = np.inf, -np.inf
    before = spectra.copy()
    assert_array_equal(np.isnan(run(spectra, name)), ~np.isfinite(before))
    assert_array_equal(spectra, before)


@pytest.mark.parametrize("baseline", ["modpoly", "asls", "arpls", "airpls"])
@pytest.mark.parametrize("scaling", ["minmax", "vector", "snv"])
def test_rounding_error_in_a_constant_row_is_not_scaled_up_to_a_signal(baseline, scaling):
    flat = np.full((3, 301), [[0], [0.1], [-7e8 / 3]])
    assert not run(flat, "despike", {"name": "resample", "points": 444}, "savgol", baseline, scaling).any()


@every_step
def test_any_layout_and_type_of_array(name):
    spectra = np.nan_to_num(batch(6)).round()
    expected = run(spectra, name)
    unaligned = np.frombuffer(b"\0" + spectra.tobytes(), offset=1).reshape(6, -1)
    strided = np.repeat(spectra, 2, axis=1)[:, ::2]
    for same in (spectra.astype(np.uint16), spectra.astype(">f8"), np.asfortranarray(spectra), strided, unaligned):
        assert_array_equal(run(same, name), expected, strict=True)
    assert_array_equal(run(spectra.astype(np.float32), name), expected.astype(np.float32), strict=True)
    assert_array_equal(run(spectra.reshape(2, 3, -1), name), expected.reshape(2, 3, -1), strict=True)
    assert_array_equal(run(spectra[4].tolist(), name), expected[4], strict=True)
    assert run(spectra[:0], name).shape == (0, 301)


@pytest.mark.parametrize("name", [name for name in STEPS if name != "power"])
@pytest.mark.parametrize("scale", [2.0**-900, 2.0**900])
def test_extreme_scales_neither_overflow_nor_vanish(name, scale):
    rescales = name in ("minmax", "vector", "snv")
    assert_allclose(run(batch() * scale, name) / (1 if rescales else scale), run(batch(), name), atol=1e-9)


@every_step
def test_short_and_sparse_spectra_give_finite_answers_or_a_clear_error(name):
    rng = np.random.default_rng(0)
    for points in [*range(1, 20), 31, 32, 33, 65]:
        spectra = rng.choice([0, 1, -1, 1e3, 0.5], (60, points)) * rng.choice([1, 1e-30, 1e30], (60, 1))
        spectra[rng.random(spectra.shape) < rng.random((60, 1))] = np.nan
        if points < {"crop": 2, "resample": 2, "savgol": 5}.get(name, 1):
            with pytest.raises(InputError, match="point"):
                kernels.run(spectra, SHIFTS[:points], [name])
        else:
            assert_array_equal(np.isfinite(kernels.run(spectra, SHIFTS[:points], [name])[0]), np.isfinite(spectra))


@pytest.mark.parametrize(
    ("intensities", "shifts", "message"),
    [
        ([], [], "1 to 200000 points"),
        ([1, 2, 3], [1, 2], "3 points do not fit 2 shifts"),
        ([1, 2, 3], [3, 2, 1], "ascending"),
        ([1, 2, 3], [1, 2, 2], "ascending"),
        ([1, 2, 3], [1, np.nan, 3], "finite"),
        ([1, 2, 3], [1, 2, np.inf], "finite"),
        ([1, 2], [[1, 2]], "one dimension"),
        (["a", "b"], [1, 2], "real numbers"),
        (None, [1, 2], "spectral axis"),
    ],
)
def test_bad_arrays_are_named(intensities, shifts, message):
    with pytest.raises(InputError, match=message):
        kernels.run(intensities, shifts, ["minmax"])


def test_the_core_refuses_what_it_cannot_borrow():
    with pytest.raises(InputError, match="C-contiguous"):
        native.run(np.asfortranarray(batch()), SHIFTS, [])


def test_a_panic_arrives_as_an_ordinary_error():
    too_few_subsets = np.ones((1, 1), bool)
    with pytest.raises(SersplatError, match="a fault in sersplat's core"):
        native.nnls(np.eye(3), np.eye(3), too_few_subsets)


@pytest.mark.parametrize("count", [0, -1, 1.5, "2", 10**6])
def test_a_bad_thread_count_is_named(count):
    with pytest.raises(UsageError, match="threads must be 1 to"):
        kernels.set_threads(count)


if __name__ == "__main__":
    np.save(f"{sys.argv[1]}/{kernels.simd_level()}.npy", everything(batch()))
