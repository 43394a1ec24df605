//! Stencils: formulas of neighbouring cells, described once and run many times.
//!
//! Index a [`Descriptor`] to get a [`Description`], and combine those. A [`Kernel`] applies one to an output, and a
//! [`Stepper`] updates fields in place for many time steps.
//!
//! ```
//! use ndgpu::stencil::{Mode, create_descriptor, create_kernel, create_stepper};
//!
//! let x = ndgpu::default_device()?.array(&[0.0f32, 1.0, 2.0, 3.0, 4.0], &[5])?;
//! let d = create_descriptor(&x)?;
//! let kernel = create_kernel(&(d.at([-1])? + d.at([0])? + d.at([1])?), None)?;
//! assert_eq!(kernel.execute()?.to_vec::<f32>()?, [0.0, 3.0, 6.0, 9.0, 0.0]);
//!
//! create_stepper([(&d, d.at([-1])?)], Mode::Wrap)?.run(2)?;
//! assert_eq!(x.to_vec::<f32>()?, [3.0, 4.0, 0.0, 1.0, 2.0]);
//! # Ok::<(), ndgpu::Error>(())
//! ```

mod boundary;
mod buffers;
mod description;
mod descriptor;
mod grid;
mod kernel;
mod operators;
mod padded;
mod print;
mod probe;
mod scheme;
mod stepper;
mod text;
mod weights;
mod widening;

pub use boundary::{Boundary, Mode};
pub use description::{Description, empty_description, step_number};
pub use descriptor::{Descriptor, create_descriptor};
pub use kernel::{Kernel, batch_run, create_kernel, create_kernel_with};
pub use padded::{convert_optimized_array, create_optimized_array};
pub use stepper::{Stepper, create_stepper};
pub use text::{parse, parse_all, parse_async, parse_updates, parse_updates_async};
