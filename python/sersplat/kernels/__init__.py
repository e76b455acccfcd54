"""The Rust kernels, on plain arrays with the spectral axis last.

NaN marks a masked point, and an infinity counts as one. No answer depends on the number of threads, or on
which other spectra share the call. Inputs are never changed.
"""

from sersplat.kernels.native import interpolate, nnls, run, set_threads, simd_level, threads

__all__ = ["interpolate", "nnls", "run", "set_threads", "simd_level", "threads"]
