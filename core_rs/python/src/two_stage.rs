//! `sersplat._core.two_stage`.

use numpy::{PyArray2, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use sersplat_kernels::two_stage::{self, Prototypes, Rules};

use crate::boundary::{borrow, compute, zeros};

#[pyfunction]
fn decide<'py>(
    prototypes: PyReadonlyArray2<'py, f64>,
    spectra: PyReadonlyArray2<'py, f64>,
    weights: PyReadonlyArray2<'py, f64>,
    evidence: PyReadonlyArray2<'py, f64>,
    rules: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let py = rules.py();
    let rules = Rules {
        smallest: rules.get_item("smallest")?.extract()?,
        largest: rules.get_item("largest")?.extract()?,
        proposed: rules.get_item("proposed")?.extract()?,
        gain: rules.get_item("gain")?.extract()?,
        ratio: rules.get_item("ratio")?.extract()?,
        explained: rules.get_item("explained")?.extract()?,
        trust: rules.get_item("trust")?.extract()?,
        revise: rules.get_item("revise")?.extract()?,
    };
    let (points, substances) = (prototypes.shape()[1], evidence.shape()[1]);
    let mut odds = zeros::<f64, _>(py, (evidence.shape()[0], substances))?;
    let (prototypes, spectra) = (borrow(&prototypes)?, borrow(&spectra)?);
    let (weights, evidence) = (borrow(&weights)?, borrow(&evidence)?);
    let output = odds.as_slice_mut()?;
    compute(py, || {
        let prototypes = Prototypes::new(prototypes, points, substances)?;
        two_stage::decide(&prototypes, &rules, spectra, weights, evidence, output)
    })?;
    Ok(Bound::clone(&odds))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(decide, module)?)
}
