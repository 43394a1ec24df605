//! Kernel generators. Each plans a box of indices, and goes through [`Launch`] to make it fit the device.

pub(crate) mod contract;
mod interface;
mod launch;
pub(crate) mod map;
pub(crate) mod reduce;
mod region;
pub(crate) mod stencil;
mod wgsl;

pub(crate) use interface::Interface;
pub(crate) use launch::{Access, Demand, Kernel, Launch};
pub(crate) use region::{Region, Source, bindings_needed};
