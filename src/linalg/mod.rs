//! NumPy's `linalg`, and the most used parts of SciPy's, over stacks of matrices.

mod factor;
mod spectral;

pub use factor::*;
pub use spectral::*;
