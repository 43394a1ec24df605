//! A generator for each kind of work, and [`run`], the one function that runs a unit.
//!
//! A generator lays its operands over a box of indices, and adds a [`Launch`] of its shader to the [`Plan`].

mod access;
pub(crate) mod contract;
#[cfg(feature = "linalg")]
pub(crate) mod factor;
#[cfg(feature = "fft")]
pub(crate) mod fft;
#[cfg(feature = "ufuncs")]
mod fold;
mod gather;
#[cfg(feature = "scipy")]
mod image;
mod indexing;
mod interface;
mod launch;
mod map;
mod mask;
mod plan;
#[cfg(feature = "kernels")]
pub(crate) mod raw;
pub(crate) mod reduce;
mod region;
mod run;
mod scan;
mod scatter;
pub(crate) mod sort;
#[cfg(feature = "linalg")]
pub(crate) mod spectral;
#[cfg(feature = "stencil")]
pub(crate) mod stencil;
mod subgroups;
pub(crate) mod tally;
#[cfg(feature = "ufuncs")]
pub(crate) mod update;
mod window;

use access::Access;
use interface::Interface;
use launch::{Demand, Estimate, Kernel, Launch};
use plan::Plan;
pub(crate) use region::{Region, Source, bindings_needed};
pub(crate) use run::run;
