//! Kernel generators. Each plans a box of indices, and goes through [`Launch`] to make it fit the device.

pub(crate) mod contract;
pub(crate) mod gather;
mod indexing;
mod interface;
mod launch;
pub(crate) mod map;
pub(crate) mod raw;
pub(crate) mod reduce;
mod region;
pub(crate) mod scan;
pub(crate) mod scatter;
pub(crate) mod sort;
pub(crate) mod stencil;
mod window;

pub(crate) use interface::Interface;
pub(crate) use launch::{Access, Demand, Kernel, Launch};
pub(crate) use region::{Region, Source, bindings_needed};
