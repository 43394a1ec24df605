//! `scipy.ndimage`: filters, morphology, interpolation and measurements, for arrays of any rank.
//!
//! A [`Filter`] or a [`Sampling`] holds SciPy's keywords. A list that has a value for each axis may have one for all.
//!
//! ```
//! use ndgpu::scipy::ndimage::{self, Filter, Footprint, Mode};
//!
//! let x = ndgpu::default_device()?.array(&[1u8, 9, 1, 0, 0, 0, 5, 5], &[8])?;
//! let clean = ndimage::median_filter(&x, &Footprint::size(&[3]), &Filter::default().mode(&[Mode::Nearest]))?;
//! assert_eq!(clean.to_vec::<u8>()?, [1, 1, 1, 0, 0, 0, 5, 5]);
//! let (labels, count) = ndimage::label(&clean, None, None)?;
//! assert_eq!((labels.to_vec::<i32>()?, count), (vec![1, 1, 1, 0, 0, 0, 2, 2], 2));
//! # Ok::<(), ndgpu::Error>(())
//! ```

mod binary;
mod components;
mod distance;
mod filter;
mod gaussian;
mod grey;
mod linear;
mod measurements;
mod rank;
mod spline;
mod transforms;

pub use binary::*;
pub use components::{label, label_async};
pub use distance::distance_transform_edt;
pub use filter::{Filter, Footprint, Mode};
pub use gaussian::{Gaussian, gaussian_filter, gaussian_gradient_magnitude, gaussian_laplace};
pub use grey::*;
pub use linear::{convolve, convolve1d, correlate, correlate1d, laplace, prewitt, sobel, uniform_filter};
pub use measurements::*;
pub use rank::{median_filter, percentile_filter, rank_filter};
pub use spline::{Sampling, spline_filter, spline_filter1d};
pub use transforms::{affine_transform, map_coordinates, rotate, shift, zoom};
