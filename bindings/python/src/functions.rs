//! What the package's own Python is built on, beside the table of functions: copies, files and text.

use std::path::PathBuf;

use ndgpu::PrintOptions;
use pyo3::prelude::*;

use crate::convert::{Arr, Dt, MemoryOrder};
use crate::device::{PyDevice, chosen};
use crate::engine::{effort, exception, run, run_long};

/// A row: the signature after the array `x`, and the engine's call.
macro_rules! functions {
    ($x:ident; $($name:ident($($argument:ident: $type:ty),*) -> $output:ty => $body:expr;)*) => {
        $(
            #[pyfunction]
            fn $name(py: Python, $x: Arr, $($argument: $type),*) -> PyResult<$output> {
                let Arr($x) = $x;
                run_long(py, effort(&$x), || $body)
            }
        )*

        pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
            $(module.add_function(wrap_pyfunction!($name, module)?)?;)*
            module.add_function(wrap_pyfunction!(write_whole, module)?)?;
            module.add_function(wrap_pyfunction!(next_fast_len, module)?)?;
            module.add_function(wrap_pyfunction!(load, module)?)
        }
    };
}

functions! {
    x;
    astype(dtype: Dt) -> Arr => x.astype(dtype.0).map(Arr);
    copy_in(order: MemoryOrder) -> Arr => x.copy_in(order.0).map(Arr);
    to_device(device: &PyDevice) -> Arr => x.to_device(&device.0).map(Arr);
    evaluate() -> () => x.eval().map(drop);
    verify() -> () => pollster::block_on(x.verify());
    may_share_memory(other: Arr) -> bool => Ok(x.may_share_memory(&other.0));
    view(dtype: Dt) -> Arr => x.view(dtype.0).map(Arr);
    read_only() -> Arr => Ok(Arr(x.clone().read_only()));
    real() -> Arr => Ok(Arr(x.real()));
    imag() -> Arr => x.imag().map(Arr);
    save(path: PathBuf) -> () => x.save(path);
    save_png(path: PathBuf) -> (f64, f64) => x.save_png(path).map(|ends| ends.into_inner());
    text(as_repr: bool, sizes: [usize; 4], suppress: bool) -> String => {
        let mut options = PrintOptions::default();
        [options.precision, options.threshold, options.edge_items, options.line_width] = sizes;
        options.suppress = suppress;
        if as_repr { options.repr(&x) } else { options.str(&x) }
    };
}

#[pyfunction]
fn load(py: Python, path: PathBuf, device: Option<&PyDevice>) -> PyResult<Arr> {
    run(py, || chosen(device)?.load(path).map(Arr))
}

#[pyfunction]
fn write_whole(py: Python, path: PathBuf, contents: &[u8]) -> PyResult<()> {
    py.detach(|| ndgpu::write_whole(path, contents)).map_err(exception)
}

#[pyfunction]
fn next_fast_len(py: Python, target: usize, real: bool) -> PyResult<usize> {
    run(py, || ndgpu::scipy::fft::next_fast_len(target, real))
}
