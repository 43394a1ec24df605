//! NumPy's ndarray on any GPU.
//!
//! Arrays live in wgpu storage buffers. Einsum plans, stencils and fused expressions become WGSL at run time.
//!
//! ```
//! let device = ndgpu::default_device()?;
//! let a = device.array(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
//! let product = ndgpu::einsum("ik,kj->ij", &[&a, &a])?;
//! assert_eq!((product * 2 + 1).sum(..)?.item::<f32>()?, 112.0);
//! # Ok::<(), ndgpu::Error>(())
//! ```

#![cfg_attr(
    not(feature = "default"),
    allow(dead_code, unused_imports, unused_macros, reason = "some of the core serves only those features")
)]

mod array;
#[cfg(feature = "kernels")]
mod custom;
mod device;
mod dtype;
mod einsum;
mod error;
mod expr;
#[cfg(feature = "fft")]
pub mod fft;
#[cfg(feature = "fit")]
pub mod fit;
mod kernel;
mod layout;
#[cfg(feature = "linalg")]
pub mod linalg;
#[cfg(any(feature = "fit", feature = "sas"))]
mod minimise;
mod npy;
mod ops;
#[cfg(feature = "png")]
mod picture;
#[cfg(feature = "plot")]
pub mod plot;
#[cfg(any(feature = "fit", feature = "sas"))]
mod quadrature;
#[cfg(feature = "sas")]
pub mod sas;
#[cfg(feature = "scipy")]
pub mod scipy;
#[cfg(feature = "stencil")]
pub mod stencil;
mod text_file;
mod wgsl;
mod whole_file;
mod work;

pub use array::functions::*;
pub use array::{
    Array, GpuView, HostView, Operand, Readable, Readback, Recording, SharedBuffer, ViewMode, Writable, apply,
    apply_into,
};
#[cfg(feature = "kernels")]
pub use custom::{Combine, ElementwiseKernel, MapReduceKernel, RawKernel};
pub use device::{
    Backend, Device, DeviceInfo, DeviceKind, DeviceOptions, GeneratedShader, Interrupt, KernelTime, Limits, Profile,
    Stats, Timings, capture_shaders, default_device, devices,
};
pub use dtype::{DType, DTypeKind, Element, Scalar};
pub use einsum::{
    Einsum, EinsumPlan, EinsumStep, Optimize, Plan, PlanKind, Subscript, compile_plan, einsum, einsum_path,
};
pub use error::{Error, ErrorKind, Result};
pub use expr::{Evaluator, Expr, Op};
pub use half::f16;
pub use layout::{Axes, Index, MAX_RANK, Order, Slice};
pub use num_complex::{Complex32, Complex64};
pub use ops::*;
pub use wgpu;
pub use whole_file::write_together;
pub use work::explain;

// For the bindings and the command. They may change in any release.
#[doc(hidden)]
pub use {
    array::WeakArray,
    device::{TunedWork, TuningChoices, TuningParameter, ensure_not_forked, is_forked},
    expr::Subexpression,
    whole_file::{abandon_writes, ensure_writable, write_whole},
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExamples;

#[cfg(doctest)]
#[doc = include_str!("../docs/kernels.md")]
struct KernelsManual;

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct RustManual;

#[cfg(doctest)]
#[doc = include_str!("../docs/devices.md")]
struct DevicesManual;

#[cfg(doctest)]
#[doc = include_str!("../docs/tuning.md")]
struct TuningManual;

#[cfg(doctest)]
#[doc = include_str!("../docs/einsum.md")]
struct EinsumManual;

#[cfg(doctest)]
#[doc = include_str!("../docs/stencils.md")]
struct StencilsManual;

#[cfg(all(doctest, feature = "sas"))]
#[doc = include_str!("../docs/scattering-fits.md")]
struct ScatteringFitsManual;

#[cfg(all(doctest, feature = "sas"))]
#[doc = include_str!("../docs/scattering.md")]
struct ScatteringManual;

#[cfg(all(doctest, feature = "fit"))]
#[doc = include_str!("../docs/fits.md")]
struct FitsManual;
