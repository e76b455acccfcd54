"""Arrays checked and laid out as the Rust core borrows them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sersplat._core import kernels as _native
from sersplat.errors import InputError, UsageError
from sersplat.kernels.arrays import Floats, as_numbers

Doubles = NDArray[np.float64]


def run(intensities: ArrayLike, shifts: ArrayLike, steps: Sequence[str | Mapping[str, Any]]) -> tuple[Floats, Doubles]:
    """Pass spectra (..., L) on ascending `shifts` (L,) through bundled preprocessors, fused into one pass.

    A step is a name, or `{"name": "arpls", "lam": 1e5}` with that plugin's options.
    Returns the new intensities, float32 for float32 and else float64, and their shifts.
    """
    if isinstance(steps, str | Mapping):
        raise UsageError(f"steps must be a list: write [{steps!r}]")
    return _run(intensities, shifts, [_complete(step) for step in steps])


def interpolate(intensities: ArrayLike, shifts: ArrayLike, new_shifts: ArrayLike) -> Floats:
    """Spectra (..., L) interpolated linearly at `new_shifts`; NaN beyond `shifts` and beside a masked point."""
    return _run(intensities, shifts, [("interpolate", {"shifts": _axis(new_shifts, "new_shifts")})])[0]


def nnls(references: ArrayLike, intensities: ArrayLike, subsets: ArrayLike | None = None) -> tuple[Doubles, Doubles]:
    """The non-negative weights of the references that best fit each spectrum.

    Args:
        references: (K, L). A point masked in any of them is left out of every fit.
        intensities: (N, L), or any other shape that ends in L. Each is fitted on its unmasked points.
        subsets: Booleans (N, K) or (K,), true where a spectrum may use a reference.

    Returns:
        The weights (N, K) and the Euclidean norms of the residuals (N,).
    """
    library, shape = _rows(references, "references")
    if len(shape) > 1:
        raise InputError(f"references must have the shape (K, L), not {(*shape, library.shape[1])}")
    spectra, shape = _rows(intensities, "intensities")
    wanted = (*shape, len(library))
    allowed = None if subsets is None else _subsets(subsets, wanted).reshape(len(spectra), len(library))
    weights, norms = _native.nnls(library.astype(np.float64, copy=False), spectra, allowed)
    return weights.reshape(wanted), norms.reshape(shape)


def set_threads(count: int | None) -> None:
    """Use so many threads from now on. None restores the default: `OMP_NUM_THREADS`, else one per core."""
    if count is not None and not (isinstance(count, int | np.integer) and 1 <= count <= _native.MAX_THREADS):
        raise UsageError(f"the number of threads must be 1 to {_native.MAX_THREADS}, not {count!r}")
    _native.set_threads(int(count or 0))


def threads() -> int:
    """The number of threads that the kernels use."""
    return _native.threads()


def simd_level() -> str:
    """The instructions in use: `avx512`, `avx2` or `baseline`. The variable `SERSPLAT_SIMD` caps them."""
    return _native.simd_level()


def _run(intensities: ArrayLike, shifts: ArrayLike, steps: list[tuple[str, dict[str, Any]]]) -> tuple[Floats, Doubles]:
    spectra, shape = _rows(intensities, "intensities")
    changed, axis = _native.run(spectra, _axis(shifts, "shifts"), steps)
    return changed.reshape(*shape, len(axis)), axis


def _complete(step: str | Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """A step's name and all its options, checked and filled in."""
    from sersplat.kernels.options import validated  # pydantic is slow to import
    from sersplat.kernels.steps import STEPS

    options = dict(step) if isinstance(step, Mapping) else {"name": step}
    name = options.pop("name", None)
    if not isinstance(name, str) or name not in STEPS:
        raise UsageError(f"no step is called {name!r}; the steps are: {', '.join(STEPS)}")
    return name, dict(validated(name, STEPS[name], options))


def _rows(values: ArrayLike, what: str) -> tuple[Floats, tuple[int, ...]]:
    """The values as a matrix that the core can borrow, and their leading shape."""
    array = as_numbers(values, what)
    if array.ndim == 0:
        raise InputError(f"{what} must be an array with the spectral axis last, not a single value")
    *shape, points = array.shape
    return np.require(array, requirements=["C", "A"]).reshape(math.prod(shape), points), tuple(shape)


def _axis(values: ArrayLike, what: str) -> Doubles:
    array = as_numbers(values, what)
    if array.ndim != 1:
        raise InputError(f"{what} must have one dimension, not the shape {array.shape}")
    return np.require(array, np.float64, ["C", "A"])


def _subsets(values: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    # Numbers are refused because [0, 1] could be indices as well as a mask.
    mend = f"subsets must be booleans of shape {shape}, true where a spectrum may use a reference"
    try:
        allowed = np.broadcast_to(np.asarray(values), shape)
    except ValueError:
        raise InputError(mend) from None
    if allowed.dtype != np.bool_:
        raise InputError(f"{mend}, not {allowed.dtype}")
    return np.ascontiguousarray(allowed)
