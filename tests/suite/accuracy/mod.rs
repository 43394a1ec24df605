//! Holds each maths function to the bound and the special values that `docs/numerics.md` states.
//!
//! Float64 is native or emulated as the profile decides, so a run with `NDGPU_PROFILE=portable` covers the second.

mod annex_g;
mod complex;
mod measure;
mod real;
mod reference;
