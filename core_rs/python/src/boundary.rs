//! Where Rust meets Python: errors, panics, the GIL and arrays.

use std::panic::{AssertUnwindSafe, catch_unwind};

use numpy::ndarray::{Dimension, IntoDimension};
use numpy::{Element, PyArray, PyArrayMethods, PyReadonlyArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use sersplat_kernels::error::{Error, Result};

pyo3::import_exception!(sersplat.errors, InputError);
pyo3::import_exception!(sersplat.errors, SersplatError);
pyo3::import_exception!(sersplat.errors, UsageError);

/// The Python exception for a kernel's error.
pub fn raise(error: Error) -> PyErr {
    match error {
        Error::Input(message) => InputError::new_err(message),
        Error::Usage(message) => UsageError::new_err(message),
    }
}

/// Runs a kernel without the GIL. Its error, or a panic, becomes one of sersplat's exceptions.
pub fn compute<T: Send>(py: Python<'_>, job: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    match py.detach(|| catch_unwind(AssertUnwindSafe(job))) {
        Ok(outcome) => outcome.map_err(raise),
        Err(panic) => {
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let cause = formatted.or(panic.downcast_ref::<&str>().copied());
            Err(SersplatError::new_err(format!(
                "a fault in sersplat's core ({}): please report it, with the input that caused it",
                cause.unwrap_or("no message")
            )))
        }
    }
}

/// The values of an array in row-major order, without a copy.
pub fn borrow<'a, T: Element, D: Dimension>(
    array: &'a PyReadonlyArray<'_, T, D>,
) -> PyResult<&'a [T]> {
    // `as_slice` alone would also take column-major arrays.
    let values = array.as_slice().ok().filter(|_| array.is_c_contiguous());
    values.ok_or_else(|| InputError::new_err("the core needs aligned, C-contiguous arrays"))
}

/// A new array of zeros. NumPy allocates it, on huge pages, and raises `MemoryError` if it cannot.
pub fn zeros<'py, T: Element, S: IntoDimension>(
    py: Python<'py>,
    shape: S,
) -> PyResult<numpy::PyReadwriteArray<'py, T, S::Dim>> {
    let shape = shape.into_dimension().slice().to_vec();
    let arguments = (shape, T::get_dtype(py));
    let array = py.import("numpy")?.call_method1("zeros", arguments)?;
    Ok(array.cast_into::<PyArray<T, S::Dim>>()?.try_readwrite()?)
}
