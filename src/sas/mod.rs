//! Small-angle scattering: models averaged over size and orientation, with sasmodels' names and conventions.
//!
//! A [`Model`] and an [`Input`] make a [`Kernel`], which is called with [`Values`] again and again.
//!
//! ```
//! use ndgpu::sas::{Precision, load_model};
//!
//! let model = load_model("sphere", Precision::Single, None)?;
//! let kernel = model.make_kernel(&model.make_input(&[&[0.001, 0.01, 0.1]], None)?)?;
//! let mut values = model.defaults();
//! values.set("radius", 120.0)?.set("radius_pd", 0.2)?;
//! let intensity = kernel.call(&values, 0.0)?.to_vec::<f32>()?;
//! assert!(intensity[0] > intensity[1] && intensity[1] > intensity[2]);
//! # Ok::<(), ndgpu::Error>(())
//! ```

mod adaptive;
mod average;
mod built_in;
mod call;
mod composition;
mod coverage;
mod data;
mod definition;
mod dispersity;
mod environment;
mod external;
mod fit;
mod input;
mod kernel;
mod ladder;
mod mesh;
mod model;
mod panel;
mod precision;
mod program;
mod refinement;
mod releasable;
mod resolution;
mod rings;
mod shader;
mod shares;
mod smearing;
mod spelling;
mod survey;
mod table;
mod translate;
mod values;
mod window;

pub use built_in::{built_in_models, built_in_source};
pub use data::{Columns, DataFile, DataSet, DecimalMark, Geometry, QUnit, ReadOptions, SkippedLine};
pub use dispersity::Distribution;
pub use environment::{Environment, compile_model, environment, get_warp, has_double};
pub use external::External;
pub use fit::{
    Batch, BatchRow, FitFile, FitOptions, FitProgress, FitResult, FitStatus, FittedCurve, FittedParameter, Objective,
    ResolutionChoice, choose_curves, fit, fit_each, fit_with,
};
pub use input::Input;
pub use kernel::Kernel;
pub use model::{Model, load_model, load_model_with};
pub use precision::Precision;
pub use program::Program;
pub use resolution::{Accuracy, Resolution};
pub use spelling::with_flags;
pub use table::{Parameter, ParameterKind, Table};
pub use values::{Value, Values};

pub use crate::minimise::least_squares::Prior;
pub use crate::minimise::{AsymmetricError, Profile};
