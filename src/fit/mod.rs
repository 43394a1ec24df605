//! Likelihood fits of densities to events that live on a device. It needs the `fit` feature.
//!
//! A [`Pdf`] is an expression, so a likelihood and its exact gradient are one map-reduce kernel.
//!
//! ```
//! use ndgpu::fit::{Backend, Fcn, Parameter, minimize};
//!
//! let backend = Backend::from_environment()?;
//! let mass = Parameter::observable("mass", 60.0, 120.0)?;
//! let (mean, width) = (Parameter::new("mean", 90.0), Parameter::new("width", 3.0).within(0.1, 10.0)?);
//! let peak = backend.gaussian("peak", &mass, &mean, &width)?;
//!
//! let result = minimize(Fcn::Uml, &peak, backend.data_set(&[87.0, 89.0, 93.0, 95.0], &mass)?)?;
//! assert!(result.status.is_valid() && (result.estimate("mean")?.value - 91.0).abs() < 0.01);
//! # Ok::<(), ndgpu::Error>(())
//! ```

/// Makes an error from a kind and a format string.
macro_rules! failure {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns a `Value` error unless the condition holds. A comparison with NaN does not.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(failure!(Value, $($message)+));
        }
    };
}

mod backend;
mod binned;
mod blinding;
mod centring;
mod contour;
mod cost;
mod data;
mod figure;
mod generate;
mod goodness;
mod hypothesis;
mod likelihood;
mod model;
mod node;
mod outline;
mod parameter;
mod pdf;
mod projection;
mod result;
mod shape;
mod statistics;
mod stored;
mod sweights;
mod template;
mod toys;
mod workspace;

pub use backend::Backend;
pub use binned::BinnedDataSet;
pub use cost::{Category, Cost, Data, Fcn};
pub use data::DataSet;
pub use goodness::Goodness;
pub use hypothesis::{Cls, Significance, UpperLimit};
pub use likelihood::minimize;
pub use model::Interpolation;
pub use parameter::Parameter;
pub use pdf::Pdf;
pub use projection::{Projected, Projection};
pub use result::{Estimate, EventCount, FitResult, Status};
pub use shape::Shape;
pub use toys::{Pulls, ToyStudy, Toys};
pub use workspace::{Item, Workspace};

pub use crate::minimise::{AsymmetricError, Profile, Progress};
use crate::quadrature::even_edges;

/// The two ends of an interval.
type Interval = (f64, f64);

const WHOLE_LINE: Interval = (f64::NEG_INFINITY, f64::INFINITY);

fn between(edges: &[f64]) -> impl Iterator<Item = Interval> {
    edges.windows(2).map(|pair| (pair[0], pair[1]))
}

/// Every way to take one item of each list, in C order.
fn combinations<T: Copy>(lists: &[impl AsRef<[T]>]) -> Vec<Vec<T>> {
    lists.iter().fold(vec![Vec::new()], |heads, list| {
        heads.iter().flat_map(|head| list.as_ref().iter().map(move |&item| [&head[..], &[item]].concat())).collect()
    })
}

/// A kernel's arguments, under names of their own.
type Arguments = Vec<(String, crate::Operand)>;

fn borrowed(arguments: &Arguments) -> Vec<(&str, crate::Operand)> {
    arguments.iter().map(|(name, operand)| (name.as_str(), operand.clone())).collect()
}

/// A seed of its own for each number, by SplitMix64.
fn mixed(seed: u64, number: u64) -> u64 {
    let z = seed.wrapping_add((number + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}
