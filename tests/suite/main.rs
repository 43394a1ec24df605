//! The integration tests, as one binary because linking wgpu is slow.
//!
//! `NDGPU_PROFILE` picks the profile that they run under, and `NDGPU_TEST_FULL=1` adds the long sweeps.

mod accuracy;
mod contractions;
mod deep_input;
mod devices;
mod edge_cases;
mod einsums;
mod factor;
mod fft;
#[cfg(feature = "fit")]
mod fits;
mod functions;
mod fusion;
mod generators;
mod gpu_views;
mod host;
mod indexing;
mod kernels;
mod large;
mod layouts;
mod long_sorts;
mod memory;
mod mp2;
mod poison;
mod primitives;
mod programs;
mod raw_kernels;
mod recordings;
mod reductions;
#[cfg(feature = "sas")]
mod sas;
mod scans;
#[cfg(feature = "scipy")]
mod scipy;
mod sorting;
mod spectral;
mod stencils;
mod stress;
mod subgroups;
mod subnormals;
mod support;
mod tuning;
mod ufuncs;
