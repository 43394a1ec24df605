//! Stencils: sums of neighbouring cells, described once and run many times.
//!
//! ```
//! use ndgpu::stencil::{create_descriptor, create_kernel};
//! let x = ndgpu::default_device()?.array(&[0.0f32, 1.0, 2.0, 3.0, 4.0], &[5])?;
//! let d = create_descriptor(&x)?;
//! let kernel = create_kernel(&(d.at([-1])? + d.at([0])? + d.at([1])?), None)?;
//! assert_eq!(kernel.execute()?.to_vec::<f32>()?, [0.0, 3.0, 6.0, 9.0, 0.0]);
//! # Ok::<(), ndgpu::Error>(())
//! ```

mod describe;
mod kernel;
mod text;

pub use describe::{Description, Descriptor, create_descriptor};
pub use kernel::{Kernel, create_kernel};
pub use text::parse;
