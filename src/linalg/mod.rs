//! NumPy's `linalg`, and the most used parts of SciPy's, over stacks of matrices.
//!
//! The last two axes of an array are a matrix, and the others are broadcast. Integers and bools are taken as float64.
//! The device finds out that a matrix is singular or indefinite, so that error comes when the result is read.
//!
//! ```
//! let device = ndgpu::default_device()?;
//! let a = device.array(&[2.0f32, 1.0, 1.0, 1.0], &[2, 2])?;
//! let x = ndgpu::linalg::solve(&a, &device.array(&[4.0f32, 3.0], &[2])?)?;
//! assert_eq!(x.to_vec::<f32>()?, [1.0, 2.0]);
//! # Ok::<(), ndgpu::Error>(())
//! ```

mod factor;
pub(crate) mod matrices;
mod polynomials;
mod spectral;

pub use factor::*;
pub use polynomials::*;
pub use spectral::*;
