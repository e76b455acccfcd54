//! `sersplat._core.damage`.

use numpy::{
    Element, IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray2, PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use sersplat_kernels::damage::{self, Intensity};

type Screened<'py> = (Option<Bound<'py, PyAny>>, Bound<'py, PyArray1<u8>>);

#[pyfunction]
fn screen<'py>(intensities: &Bound<'py, PyAny>) -> PyResult<Screened<'py>> {
    match intensities.extract::<PyReadonlyArray2<f32>>() {
        Ok(singles) => screen_as(&singles),
        Err(_) => screen_as(&intensities.extract::<PyReadonlyArray2<f64>>()?),
    }
}

fn screen_as<'py, T: Intensity + Element>(
    array: &PyReadonlyArray2<'py, T>,
) -> PyResult<Screened<'py>> {
    let (py, shape) = (array.py(), [array.shape()[0], array.shape()[1]]);
    let view = array.as_array();
    let rows = view.as_standard_layout();
    let values = rows.as_slice().expect("standard layout is contiguous");
    let (masked, flags) = py.detach(|| damage::screen(values, shape[1]));
    let masked = masked
        .map(|copy| copy.into_pyarray(py).reshape(shape))
        .transpose()?;
    Ok((masked.map(Bound::into_any), flags.into_pyarray(py)))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("SATURATED", damage::SATURATED)?;
    module.add("MISSING_VALUES", damage::MISSING_VALUES)?;
    module.add("NO_SIGNAL", damage::NO_SIGNAL)?;
    module.add_function(wrap_pyfunction!(screen, module)?)
}
