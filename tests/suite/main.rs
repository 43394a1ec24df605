//! The integration tests, as one binary because linking wgpu is slow.
//!
//! `NDGPU_PROFILE` picks the profile that they run under, and `NDGPU_TEST_FULL=1` adds the long sweeps.

mod contractions;
mod layouts;
mod mp2;
mod npy;
mod reductions;
mod stencils;
mod support;
