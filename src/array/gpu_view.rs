//! Host memory tied to an array on a device.

use std::sync::atomic::{AtomicBool, Ordering};

use super::in_place::InPlace;
use super::{Array, HostView};
use crate::device::{Device, block_on};
use crate::dtype::{DType, Element};
use crate::error::{Result, ensure, error};
use crate::layout::Dims;

/// How a [`GpuView`] keeps the host and the device in step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ViewMode {
    /// It uploads at creation, and afterwards transfers only on `update_h2d` and `update_d2h`.
    Copy,
    /// It synchronises by itself: the next kernel sees the host's writes, and results are on the host when the call
    /// that made them returns. A device that shares the host's memory may use it [in place](GpuView::is_in_place).
    Map,
    /// It wraps an array that is already on the device, and has no host memory.
    DeviceTensor,
}

/// Strided host memory, and the array that stands for it on a device.
///
/// The view borrows the memory, so the host reaches it through [`host`](Self::host) and [`host_mut`](Self::host_mut),
/// and can't race with a transfer. Dropping the view writes nothing back.
///
/// ```
/// use ndgpu::{GpuView, HostView, ViewMode};
/// let device = ndgpu::default_device()?;
/// let mut data = [1.0f32, 2.0, 3.0];
/// let mut view = GpuView::new(&device, HostView::new(&mut data, &[3])?, ViewMode::Map)?;
/// view.host_mut::<f32>()?[0] = 5.0;
/// view.write(|array| array.assign(array * 2))?;
/// assert_eq!(view.host::<f32>()?, [10.0, 4.0, 6.0]);
/// # Ok::<(), ndgpu::Error>(())
/// ```
///
/// # Errors
///
/// - [`DType`](crate::ErrorKind::DType) if the host's memory is asked for as another type than it holds.
/// - [`Value`](crate::ErrorKind::Value) for a write to read-only memory, or for asking a [`ViewMode::DeviceTensor`]
///   view for host memory.
///
/// A transfer to the host is a read, and so returns any failure of the work that wrote the array.
#[derive(Debug)]
pub struct GpuView<'a> {
    array: Array,
    mode: ViewMode,
    /// If the array lies in the host's memory.
    in_place: Option<InPlace>,
    host: Option<HostView<'a>>,
    /// The order of the axes in the array's storage.
    axes: Dims,
    /// Whether the device may lack something that the host holds.
    stale: AtomicBool,
}

impl<'a> GpuView<'a> {
    /// Uploads `host` to `device`, unless that can use it in place.
    pub fn new(device: &Device, host: HostView<'a>, mode: ViewMode) -> Result<Self> {
        ensure!(mode != ViewMode::DeviceTensor, Value, "a DEVICE_TENSOR view wraps an array, and not host memory");
        // SAFETY: the view keeps `host` for longer. It uses the array only through `lend`, and hands it only to plans.
        // Whatever writes it has `&mut self`, and has checked that the host's memory is writable.
        let imported = (mode == ViewMode::Map).then(|| unsafe { InPlace::new(device, &host) }).flatten();
        let (in_place, array) = match imported {
            Some((in_place, array)) => (Some(in_place), array),
            None => (None, device.array_from_host(&host)?),
        };
        Ok(Self { array, mode, in_place, axes: host.axes(), host: Some(host), stale: false.into() })
    }

    /// Wraps an array with no copy. [`Device::array_from_wgpu`] makes one from a wgpu buffer.
    pub fn device_tensor(array: Array) -> Self {
        Self { array, mode: ViewMode::DeviceTensor, in_place: None, host: None, axes: Dims::new(), stale: false.into() }
    }

    /// The mode that it was made with.
    pub fn mode(&self) -> ViewMode {
        self.mode
    }

    /// Whether a plan reads and writes the host's memory itself, with no copy. A plan that fails midway may then leave
    /// its output partly written.
    pub fn is_in_place(&self) -> bool {
        self.in_place.is_some()
    }

    /// The device that it is on.
    pub fn device(&self) -> &Device {
        self.array.device()
    }

    /// The type of its elements.
    pub fn dtype(&self) -> DType {
        self.array.dtype
    }

    /// The length of each axis.
    pub fn dims(&self) -> &[usize] {
        self.array.shape()
    }

    /// The strides in bytes: the host memory's, if there is any.
    pub fn strides(&self) -> Vec<isize> {
        self.host.as_ref().map_or_else(|| self.array.byte_strides(), |host| host.byte_strides().into())
    }

    /// The length of one axis. A negative one counts from the end.
    pub fn dim(&self, axis: isize) -> Result<usize> {
        Ok(self.dims()[self.axis(axis)?])
    }

    /// The stride of one axis, in bytes. A negative one counts from the end.
    pub fn stride(&self, axis: isize) -> Result<isize> {
        Ok(self.strides()[self.axis(axis)?])
    }

    fn axis(&self, axis: isize) -> Result<usize> {
        crate::layout::normalize_axis(axis, self.rank()).map_err(|cause| error!(Index, "{cause}"))
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.array.ndim()
    }

    /// The number of elements.
    pub fn size(&self) -> usize {
        self.array.size()
    }

    /// The size of one element in bytes.
    pub fn itemsize(&self) -> usize {
        self.dtype().itemsize()
    }

    /// The elements' format in Python's buffer protocol, such as `f` or `Zd`.
    pub fn fmt_spec(&self) -> &'static str {
        self.dtype().fmt_spec()
    }

    /// The whole slice that the view was made from.
    pub fn host<T: Element>(&self) -> Result<&[T]> {
        self.host.as_ref().ok_or_else(no_host)?.slice()
    }

    /// The whole slice that the view was made from, to change.
    pub fn host_mut<T: Element>(&mut self) -> Result<&mut [T]> {
        *self.stale.get_mut() = true;
        self.host.as_mut().ok_or_else(no_host)?.slice_mut()
    }

    /// Copies the host's elements to the device.
    pub fn update_h2d(&self) -> Result<()> {
        let (Some(host), None) = (&self.host, &self.in_place) else { return Ok(()) };
        self.array.replace_bytes(&host.pack(&self.axes))?;
        self.stale.store(false, Ordering::Release);
        Ok(())
    }

    /// Copies the device's elements to the host, and leaves the gaps of a strided view alone.
    /// Under `Map` the host is never behind, so nothing is copied.
    pub fn update_d2h(&mut self) -> Result<()> {
        match &mut self.host {
            Some(host) if self.mode == ViewMode::Copy => self.array.copy_to_host(host),
            _ => Ok(()),
        }
    }

    fn catch_up(&self) -> Result<()> {
        if self.mode != ViewMode::Map {
            return Ok(());
        }
        self.array.device().ensure_not_capturing("using a MAP view")?;
        let may_differ = |host: &HostView| self.stale.load(Ordering::Acquire) || !host.is_exclusive();
        if self.host.as_ref().is_some_and(may_differ) { self.update_h2d() } else { Ok(()) }
    }

    /// Runs `work` on the array itself. Nothing of it may outlive the call.
    fn lend<R>(&self, work: impl FnOnce(&Array) -> Result<R>) -> Result<R> {
        self.catch_up()?;
        match &self.in_place {
            Some(in_place) => in_place.lend(&self.array, || work(&self.array)),
            None => work(&self.array),
        }
    }

    /// The elements on the device. Under `Map` it is a read-only snapshot: use [`write`](Self::write) to change them.
    pub fn array(&self) -> Result<Array> {
        self.lend(|own| if self.mode == ViewMode::Map { own.copy().map(Array::read_only) } else { Ok(own.clone()) })
    }

    /// Lets `work` change the elements on the device. Under `Map` they are on the host when this returns, unless it
    /// fails, and then the host keeps what it had.
    pub fn write<R>(&mut self, work: impl FnOnce(&Array) -> Result<R>) -> Result<R> {
        self.host.as_ref().map_or(Ok(()), HostView::ensure_writable)?;
        if self.is_in_place() {
            // `work` could keep the array that it is given, so it gets a copy.
            return self.lend(|own| {
                let copy = own.copy()?;
                let result = work(&copy)?;
                block_on(copy.verify())?;
                own.assign(&copy).map(|()| result)
            });
        }
        self.catch_up()?;
        let (ViewMode::Map, Some(host)) = (self.mode, &mut self.host) else { return work(&self.array) };
        *self.stale.get_mut() = true;
        let result = work(&self.array)?;
        self.array.copy_to_host(host)?;
        *self.stale.get_mut() = false;
        Ok(result)
    }
}

fn no_host() -> crate::Error {
    error!(Value, "a DEVICE_TENSOR view has no host memory")
}

mod sealed {
    use super::*;

    /// An input, while a plan uses it. Users' code can neither make one nor look inside, and so never gets hold of an
    /// array that lies in host memory.
    pub struct Loan<'a> {
        pub(super) array: &'a Array,
        in_place: Option<&'a InPlace>,
    }

    pub trait Read {
        fn read_array(self, work: impl FnOnce(Loan) -> Result<()>) -> Result<()>;
    }

    pub trait Write {
        fn write_array(self, inputs: [&Loan; 2], work: impl FnOnce(&Array) -> Result<()>) -> Result<()>;
    }

    impl Read for &Array {
        fn read_array(self, work: impl FnOnce(Loan) -> Result<()>) -> Result<()> {
            work(Loan { array: self, in_place: None })
        }
    }

    impl Read for &GpuView<'_> {
        fn read_array(self, work: impl FnOnce(Loan) -> Result<()>) -> Result<()> {
            self.lend(|array| work(Loan { array, in_place: self.in_place.as_ref() }))
        }
    }

    impl Write for &Array {
        fn write_array(self, _: [&Loan; 2], work: impl FnOnce(&Array) -> Result<()>) -> Result<()> {
            work(self)
        }
    }

    impl Write for &mut GpuView<'_> {
        fn write_array(self, inputs: [&Loan; 2], work: impl FnOnce(&Array) -> Result<()>) -> Result<()> {
            let is_apart = |own: &InPlace| !inputs.iter().filter_map(|input| input.in_place).any(|it| it.overlaps(own));
            if !self.in_place.as_ref().is_some_and(is_apart) {
                return self.write(work);
            }
            self.host.as_ref().map_or(Ok(()), HostView::ensure_writable)?;
            self.lend(|own| {
                // A poisoned input must leave the host as it was.
                inputs.iter().try_for_each(|input| block_on(input.array.verify()))?;
                work(own)
            })
        }
    }
}

/// Runs `work` on a plan's output and inputs. It must keep none of them.
pub(crate) fn with_operands(
    c: impl Writable,
    a: impl Readable,
    b: impl Readable,
    work: impl FnOnce(&Array, &Array, &Array) -> Result<()>,
) -> Result<()> {
    a.read_array(|a| b.read_array(|b| c.write_array([&a, &b], |c| work(c, a.array, b.array))))
}

/// An input of a plan: `&Array` or `&GpuView`.
pub trait Readable: sealed::Read {}

impl<T: sealed::Read> Readable for T {}

/// The output of a plan: `&Array` or `&mut GpuView`.
pub trait Writable: sealed::Write {}

impl<T: sealed::Write> Writable for T {}
