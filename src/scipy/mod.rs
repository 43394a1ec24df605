//! The most used parts of SciPy, with its names, dtypes and results.

pub mod fft;
mod fold;
pub mod linalg;
pub mod ndimage;
pub mod signal;
pub mod spatial;
pub mod special;
