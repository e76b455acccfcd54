//! `sersplat._core.kernels`: preprocessing, NNLS and the thread count.

use numpy::{Element, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sersplat_kernels::nnls::Library;
use sersplat_kernels::preprocess::{
    Chain, Despike, Modpoly, Reweighting, Scaling, Step, Whittaker,
};
use sersplat_kernels::simd::{self, Real};
use sersplat_kernels::{ensure, pool};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::boundary::{UsageError, borrow, compute, zeros};

type Pair<'py> = (Bound<'py, PyAny>, Bound<'py, PyAny>);

#[derive(FromPyObject)]
enum Spectra<'py> {
    Double(PyReadonlyArray2<'py, f64>),
    Single(PyReadonlyArray2<'py, f32>),
}

/// A step from its name and all its options. Their defaults live with the plugins.
fn step(name: &str, options: &Bound<'_, PyDict>) -> PyResult<Step> {
    macro_rules! option {
        ($key:literal) => {
            options.as_any().get_item($key)?.extract()?
        };
    }
    let whittaker = |reweighting| -> PyResult<Step> {
        Ok(Step::Whittaker(Whittaker {
            reweighting,
            lam: option!("lam"),
            diff_order: option!("diff_order"),
            max_iter: option!("max_iter"),
            tol: option!("tol"),
        }))
    };
    Ok(match name {
        "crop" => {
            let (start, stop): (Option<f64>, Option<f64>) = (option!("start"), option!("stop"));
            Step::Crop {
                start: start.unwrap_or(f64::NEG_INFINITY),
                stop: stop.unwrap_or(f64::INFINITY),
            }
        }
        "resample" => Step::Resample {
            start: option!("start"),
            stop: option!("stop"),
            points: option!("points"),
        },
        "interpolate" => {
            let shifts: PyReadonlyArray1<'_, f64> = option!("shifts");
            Step::Interpolate(borrow(&shifts)?.to_vec())
        }
        "despike" => Step::Despike(Despike {
            threshold: option!("threshold"),
        }),
        "savgol" => Step::Savgol {
            window: option!("window"),
            order: option!("order"),
        },
        "modpoly" => Step::Modpoly(Modpoly {
            poly_order: option!("poly_order"),
            tol: option!("tol"),
            max_iter: option!("max_iter"),
            use_original: option!("use_original"),
        }),
        "asls" => whittaker(Reweighting::Asls { p: option!("p") })?,
        "arpls" => whittaker(Reweighting::Arpls)?,
        "airpls" => whittaker(Reweighting::Airpls {
            normalize_weights: option!("normalize_weights"),
        })?,
        "minmax" => Step::Scale(Scaling::Minmax),
        "vector" => Step::Scale(Scaling::Vector),
        "snv" => Step::Scale(Scaling::Snv),
        "power" => Step::Scale(Scaling::Power(option!("exponent"))),
        _ => {
            return Err(UsageError::new_err(format!(
                "the core has no step {name:?}"
            )));
        }
    })
}

#[pyfunction]
fn run<'py>(
    intensities: Spectra<'py>,
    shifts: PyReadonlyArray1<'py, f64>,
    steps: Vec<(String, Bound<'py, PyDict>)>,
) -> PyResult<Pair<'py>> {
    fn typed<'py, T: Real + Element>(
        spectra: &PyReadonlyArray2<'py, T>,
        shifts: &[f64],
        steps: &[Step],
    ) -> PyResult<Pair<'py>> {
        let (py, count, points) = (spectra.py(), spectra.shape()[0], spectra.shape()[1]);
        let chain = compute(py, || {
            ensure!(
                points == shifts.len(),
                Input,
                "spectra of {points} points do not fit {} shifts: give one shift per point, with the spectral axis last",
                shifts.len()
            );
            Chain::new(steps, shifts)
        })?;
        let mut changed = zeros::<T, _>(py, [count, chain.shifts().len()])?;
        let (input, output) = (borrow(spectra)?, changed.as_slice_mut()?);
        compute(py, || {
            chain.run(input, output);
            Ok(())
        })?;
        Ok((
            changed.as_any().clone(),
            PyArray1::from_slice(py, chain.shifts()).into_any(),
        ))
    }
    let steps = steps.iter().map(|(name, options)| step(name, options));
    let (steps, shifts) = (steps.collect::<PyResult<Vec<_>>>()?, borrow(&shifts)?);
    match intensities {
        Spectra::Double(spectra) => typed(&spectra, shifts, &steps),
        Spectra::Single(spectra) => typed(&spectra, shifts, &steps),
    }
}

#[pyfunction]
fn nnls<'py>(
    references: PyReadonlyArray2<'py, f64>,
    intensities: Spectra<'py>,
    subsets: Option<PyReadonlyArray2<'py, bool>>,
) -> PyResult<Pair<'py>> {
    fn typed<'py, T: Real + Element>(
        references: &PyReadonlyArray2<'py, f64>,
        spectra: &PyReadonlyArray2<'py, T>,
        subsets: Option<&[bool]>,
    ) -> PyResult<Pair<'py>> {
        let (py, count, points) = (spectra.py(), spectra.shape()[0], spectra.shape()[1]);
        let (size, length, references) = (
            references.shape()[0],
            references.shape()[1],
            borrow(references)?,
        );
        let library = compute(py, || {
            ensure!(
                length == points,
                Input,
                "the references have {length} points and the spectra {points}: put both on one axis, with the spectral axis last"
            );
            Library::new(references, points)
        })?;
        let (mut weights, mut norms) = (
            zeros::<f64, _>(py, [count, size])?,
            zeros::<f64, _>(py, [count])?,
        );
        let (spectra, outputs) = (
            borrow(spectra)?,
            (weights.as_slice_mut()?, norms.as_slice_mut()?),
        );
        compute(py, || {
            library.fit(spectra, subsets, outputs.0, outputs.1);
            Ok(())
        })?;
        Ok((weights.as_any().clone(), norms.as_any().clone()))
    }
    let subsets = subsets.as_ref().map(borrow).transpose()?;
    match intensities {
        Spectra::Double(spectra) => typed(&references, &spectra, subsets),
        Spectra::Single(spectra) => typed(&references, &spectra, subsets),
    }
}

#[pyfunction]
fn set_threads(count: usize) {
    pool::set_threads(count);
}

#[pyfunction]
fn threads() -> usize {
    pool::threads()
}

#[pyfunction]
fn simd_level() -> &'static str {
    simd::level().name()
}

/// SciPy has this too, but importing it takes longer than a small analysis.
#[pyfunction]
fn student_quantile(probability: f64, dof: f64) -> f64 {
    match StudentsT::new(0.0, 1.0, dof) {
        Ok(law) if (0.0..=1.0).contains(&probability) => law.inverse_cdf(probability),
        _ => f64::NAN,
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_THREADS", pool::MAX_THREADS)?;
    module.add_function(wrap_pyfunction!(run, module)?)?;
    module.add_function(wrap_pyfunction!(nnls, module)?)?;
    module.add_function(wrap_pyfunction!(set_threads, module)?)?;
    module.add_function(wrap_pyfunction!(student_quantile, module)?)?;
    module.add_function(wrap_pyfunction!(threads, module)?)?;
    module.add_function(wrap_pyfunction!(simd_level, module)?)
}
