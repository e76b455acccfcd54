//! The private module `sersplat._core`: thin bindings that release the GIL.

use pyo3::prelude::*;

mod boundary;
mod damage;
mod kernels;
mod reading;
mod two_stage;
mod unmix;
mod writing;

type Register = fn(&Bound<'_, PyModule>) -> PyResult<()>;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let parts: [(&str, Register); 6] = [
        ("damage", damage::register),
        ("kernels", kernels::register),
        ("reading", reading::register),
        ("two_stage", two_stage::register),
        ("unmix", unmix::register),
        ("writing", writing::register),
    ];
    let imported = module.py().import("sys")?.getattr("modules")?;
    for (name, register) in parts {
        let path = format!("sersplat._core.{name}");
        let part = PyModule::new(module.py(), &path)?;
        register(&part)?;
        module.add(name, &part)?;
        // An extension module is no package, so `import` finds its parts only here.
        imported.set_item(path, part)?;
    }
    Ok(())
}
