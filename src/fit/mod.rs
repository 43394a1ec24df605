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
mod centring;
mod cost;
mod data;
mod figure;
mod likelihood;
mod model;
mod node;
mod outline;
mod parameter;
mod pdf;
mod result;
mod shape;
mod toys;

pub use backend::Backend;
pub use binned::BinnedDataSet;
pub use cost::{Category, Cost, Data, Fcn};
pub use data::DataSet;
pub use figure::Projection;
pub use likelihood::minimize;
pub use model::Interpolation;
pub use parameter::Parameter;
pub use pdf::Pdf;
pub use result::{Estimate, EventCount, FitResult, Status};
pub use shape::Shape;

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
