//! Where PDFs and data sets live.

use std::fmt;

use super::{DataSet, Parameter};
use crate::{Device, DeviceOptions, Result};

/// A device, with a constructor for each kind of PDF and data set that can live on it.
///
/// Several can coexist. Two are equal if they have the same [`Device`], and not merely the same adapter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Backend(Device);

impl Backend {
    /// The [default device](crate::default_device), which `NDGPU_BACKEND` and `NDGPU_DEVICE` choose.
    pub fn from_environment() -> Result<Self> {
        crate::default_device().map(Self)
    }

    /// Opens a device of a kind such as `vulkan`, `gl` or `cpu`, in any letter case.
    pub fn new(kind: &str) -> Result<Self> {
        Self::open(&Device::options().backend(kind.parse()?))
    }

    /// Opens a device that is chosen by index, by name or on the terminal.
    pub fn open(options: &DeviceOptions) -> Result<Self> {
        options.open().map(Self)
    }

    /// The device that holds its data and runs its kernels.
    pub fn device(&self) -> &Device {
        &self.0
    }

    /// Uploads events of one observable. [`DataSet::from_array`] takes several.
    pub fn data_set(&self, events: &[f64], observable: &Parameter) -> Result<DataSet> {
        DataSet::from_array(&self.0.array(events, &[events.len()])?, &[observable])
    }

    pub(super) fn ensure_same(&self, other: &Backend, things: &str) -> Result<()> {
        require!(self == other, "{things} belong to different backends, {self} and {other}; move one with to_backend");
        Ok(())
    }
}

impl From<Device> for Backend {
    fn from(device: Device) -> Self {
        Self(device)
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
