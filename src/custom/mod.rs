//! Users' own kernels: elementwise and map-reduce from expressions, and raw WGSL.

mod bound;
mod elementwise;
mod map_reduce;
mod raw;

pub use elementwise::ElementwiseKernel;
pub use map_reduce::{Combine, MapReduceKernel};
pub use raw::RawKernel;

use crate::array::Operand;
use crate::error::{Result, ensure, error};

/// Names the arrays and numbers that a kernel runs on: `args![x = &x, scale = 2.5]` is a `&[(&str, Operand)]`.
#[macro_export]
macro_rules! args {
    ($($name:ident = $value:expr),* $(,)?) => {
        &[$((stringify!($name), $crate::Operand::from($value))),*]
    };
}

type Arguments<'a> = &'a [(&'a str, Operand)];

/// The place of the one argument with this name.
fn find_argument(arguments: Arguments, name: &str) -> Result<usize> {
    let mut places = (0..arguments.len()).filter(|&place| arguments[place].0 == name);
    let place = places.next().ok_or_else(|| {
        let names: Vec<_> = arguments.iter().map(|(name, _)| *name).collect();
        error!(Value, "no argument is named `{name}`; the arguments are ({})", names.join(", "))
    })?;
    ensure!(places.next().is_none(), Value, "two arguments are named `{name}`");
    Ok(place)
}
