//! From a device to the host.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use parking_lot::Mutex;

use super::stream::Stream;
use super::{Array, HostView};
use crate::dtype::{DType, Element, Scalar};
use crate::error::{Result, ensure, error};
use crate::layout::{Order, Tuple};

/// Elements on their way to the host, as they were when [`Array::read`] was called.
///
/// Check [`is_ready`](Self::is_ready) once a frame, `.await` it on any executor, or [`wait`](Self::wait). A large
/// array comes a few chunks at a time, and each of those moves it along.
///
/// ```
/// let x = ndgpu::default_device()?.array(&[1.0f32, 2.0], &[2])?;
/// let pending = x.read::<f32>()?;
/// x.assign(0)?; // This comes after the read, and doesn't change it.
/// assert_eq!(pending.wait()?, [1.0, 2.0]);
/// # Ok::<(), ndgpu::Error>(())
/// ```
///
/// # Errors
///
/// Waiting returns the failure of any work that the elements depend on, such as [`Index`](crate::ErrorKind::Index) for
/// a bad array of indices, or [`DeviceLost`](crate::ErrorKind::DeviceLost).
#[must_use]
pub struct Readback<T> {
    progress: Mutex<Progress>,
    values: Mutex<Vec<T>>,
}

struct Progress {
    stream: Result<Stream>,
    /// Who is to be woken when the next chunk has come.
    waker: Arc<Mutex<Option<Waker>>>,
}

impl Progress {
    /// Tells whether the stream has ended, well or not.
    fn pump(&mut self, waits: bool, take: &mut dyn FnMut(&[u8])) -> bool {
        let Ok(stream) = &mut self.stream else { return true };
        stream.pump(waits, take).unwrap_or_else(|error| {
            self.stream = Err(error);
            true
        })
    }

    fn wake_later(&self, waker: &Waker) {
        let is_first = self.waker.lock().replace(waker.clone()).is_none();
        if let Some(chunk) = self.stream.as_ref().ok().and_then(Stream::next_chunk).filter(|_| is_first) {
            let shared = self.waker.clone();
            chunk.when_ready(move || {
                let latest = shared.lock().take();
                latest.into_iter().for_each(Waker::wake);
            });
        }
    }

    fn end(&mut self) -> Result<()> {
        std::mem::replace(&mut self.stream, Err(error!(Destroyed, "this readback has already been awaited"))).map(drop)
    }
}

/// A device may hold more than its host can.
fn room_for<T>(count: u64) -> Result<Vec<T>> {
    let mut values = Vec::new();
    let is_reserved = usize::try_from(count).is_ok_and(|count| values.try_reserve_exact(count).is_ok());
    ensure!(is_reserved, OutOfMemory, "the host has no memory for {} bytes", count * size_of::<T>() as u64);
    Ok(values)
}

impl<T: Element> Readback<T> {
    fn new(stream: Stream, values: Vec<T>) -> Self {
        let progress = Progress { stream: Ok(stream), waker: Arc::default() };
        Self { progress: Mutex::new(progress), values: Mutex::new(values) }
    }

    fn pump(&self, waits: bool) -> bool {
        self.progress.lock().pump(waits, &mut |bytes| T::extend_from_bytes(&mut self.values.lock(), bytes))
    }

    fn take(&self) -> Result<Vec<T>> {
        self.progress.lock().end().map(|()| std::mem::take(&mut *self.values.lock()))
    }

    /// Whether [`wait`](Self::wait) would return at once. It never waits for the device.
    pub fn is_ready(&self) -> bool {
        self.pump(false)
    }

    /// Blocks until the elements have arrived, and gives them in C order.
    pub fn wait(self) -> Result<Vec<T>> {
        self.pump(true);
        self.take()
    }
}

impl<T: Element> Future for Readback<T> {
    type Output = Result<Vec<T>>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        if self.is_ready() {
            return Poll::Ready(self.take());
        }
        self.progress.lock().wake_later(context.waker());
        Poll::Pending
    }
}

impl Array {
    /// Gives the error that reading it would, without computing it. It waits only if some fault is still possible,
    /// and never inside a capture.
    pub async fn verify(&self) -> Result<()> {
        let download = self.device().enqueue(|queue| {
            let regions = match self.storage.formula() {
                _ if queue.taping().current().is_some() => Vec::new(),
                Some(fused) if self.bytes() == self.storage.bytes && !fused.formula.program.may_fault() => {
                    fused.operands().cloned().collect()
                }
                _ => vec![self.region(queue)?],
            };
            let operands: Vec<_> =
                regions.iter().filter_map(|region| Some((region.buffer()?, region.bytes()))).collect();
            Ok(queue.verify(&operands))
        })?;
        Readback::<u8>::new(Stream::awaiting(download), Vec::new()).await.map(drop)
    }

    fn ensure_dtype(&self, dtype: DType) -> Result<()> {
        ensure!(self.dtype == dtype, DType, "cannot read a {} array as {dtype}; convert it with astype", self.dtype);
        Ok(())
    }

    /// Starts copying the elements to the host, without waiting. `T` must be the array's dtype.
    pub fn read<T: Element>(&self) -> Result<Readback<T>> {
        self.ensure_dtype(T::DTYPE)?;
        Ok(Readback::new(Stream::new(self)?, room_for(self.size() as u64)?))
    }

    /// The elements in C order. `T` must be the array's dtype.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        self.read()?.wait()
    }

    /// The elements' little-endian bytes, in this order.
    pub fn to_bytes(&self, order: Order) -> Result<Vec<u8>> {
        let mut stream = if order == Order::C { Stream::new(self) } else { Stream::new(&self.t()) }?;
        let mut all = room_for(self.bytes())?;
        stream.pump(true, &mut |bytes| all.extend_from_slice(bytes))?;
        Ok(all)
    }

    /// Copies the elements into host memory of the same shape and dtype, and leaves its gaps alone.
    /// An error leaves it as it was, unless the device is lost midway.
    pub fn copy_to_host(&self, host: &mut HostView) -> Result<()> {
        self.ensure_dtype(host.dtype())?;
        let (ours, theirs) = (Tuple(self.shape()), Tuple(host.shape()));
        ensure!(self.shape() == host.shape(), Shape, "cannot copy shape {ours} into host memory of shape {theirs}");
        host.ensure_writable()?;
        let axes = host.axes();
        let ordered = self.with_layout(self.layout.select_axes(&axes));
        if !host.is_dense(&axes) {
            return host.unpack(&axes, ordered.to_bytes(Order::C)?);
        }
        let mut filled = 0;
        Stream::new(&ordered)?.pump(true, &mut |bytes| {
            host.fill_dense(filled, bytes);
            filled += bytes.len();
        })?;
        Ok(())
    }

    /// The only element. `T` must be the array's dtype.
    pub fn item<T: Element>(&self) -> Result<T> {
        self.ensure_one_element()?;
        Ok(self.to_vec()?[0])
    }

    /// The only element, whatever its dtype.
    pub fn to_scalar(&self) -> Result<Scalar> {
        self.ensure_one_element()?;
        let known = self.storage.formula().filter(|fused| fused.dtype() == self.dtype && fused.shape.is_empty());
        match known.and_then(|fused| fused.formula.as_number()) {
            Some(number) if !self.device().is_capturing() => Ok(number),
            _ => Ok(Scalar::from_bytes(self.dtype, &self.to_bytes(Order::C)?)),
        }
    }

    fn ensure_one_element(&self) -> Result<()> {
        ensure!(self.size() == 1, Shape, "item: an array of shape {} is not one element", Tuple(self.shape()));
        Ok(())
    }
}
