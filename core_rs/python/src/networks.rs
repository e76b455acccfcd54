//! `sersplat._core.networks`.

use numpy::{
    PyArray2, PyArray3, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3, PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use sersplat_kernels::networks::{self, Attention, Convolution};

use crate::boundary::{borrow, compute, raise, zeros};

type Array<'py> = PyReadonlyArray3<'py, f32>;

#[pyfunction]
fn convolve<'py>(
    x: Array<'py>,
    skip: Option<Array<'py>>,
    weights: Array<'py>,
    bias: PyReadonlyArray1<'py, f32>,
    geometry: (usize, usize, usize),
    relu: bool,
) -> PyResult<Bound<'py, PyArray3<f32>>> {
    let (stride, padding, dilation) = geometry;
    let layer = Convolution {
        weights: borrow(&weights)?,
        bias: borrow(&bias)?,
        kernel: weights.shape()[2],
        stride,
        dilation,
        padding,
        relu,
    };
    let (py, count, length) = (x.py(), x.shape()[0], x.shape()[2]);
    let points = layer.points(length).map_err(raise)?;
    let mut out = zeros::<f32, _>(py, (count, layer.bias.len(), points))?;
    let (x, skip) = (borrow(&x)?, skip.as_ref().map(borrow).transpose()?);
    let values = out.as_slice_mut()?;
    compute(py, || layer.apply(x, length, skip, values))?;
    Ok(Bound::clone(&out))
}

#[pyfunction]
fn attend<'py>(
    queries: Array<'py>,
    keys: Array<'py>,
    values: Array<'py>,
    bias: Option<PyReadonlyArray2<'py, f32>>,
    heads: usize,
) -> PyResult<Bound<'py, PyArray3<f32>>> {
    let (py, shape) = (queries.py(), queries.shape());
    let layer = Attention {
        queries: shape[1],
        tokens: keys.shape()[1],
        channels: shape[2],
        heads,
    };
    let mut out = zeros::<f32, _>(py, (shape[0], shape[1], shape[2]))?;
    let arrays = [borrow(&queries)?, borrow(&keys)?, borrow(&values)?];
    let (bias, answers) = (bias.as_ref().map(borrow).transpose()?, out.as_slice_mut()?);
    compute(py, || layer.apply(arrays, bias, answers))?;
    Ok(Bound::clone(&out))
}

#[pyfunction]
fn dense<'py>(
    x: PyReadonlyArray2<'py, f32>,
    weights: PyReadonlyArray2<'py, f32>,
    bias: PyReadonlyArray1<'py, f32>,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let py = x.py();
    let mut out = zeros::<f32, _>(py, (x.shape()[0], bias.len()))?;
    let (x, weights, bias) = (borrow(&x)?, borrow(&weights)?, borrow(&bias)?);
    let values = out.as_slice_mut()?;
    compute(py, || networks::dense(x, weights, bias, values))?;
    Ok(Bound::clone(&out))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(convolve, module)?)?;
    module.add_function(wrap_pyfunction!(dense, module)?)?;
    module.add_function(wrap_pyfunction!(attend, module)?)
}
