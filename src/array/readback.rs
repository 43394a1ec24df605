//! From a device to the host.

use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use parking_lot::Mutex;

use super::{Array, HostView};
use crate::device::Download;
use crate::dtype::{DType, Element, Scalar};
use crate::error::{Result, ensure, error};
use crate::layout::{Order, Tuple};

/// Elements on their way to the host, as they were when [`Array::read`] was called.
///
/// Check [`is_ready`](Self::is_ready) once a frame, `.await` it on any executor, or [`wait`](Self::wait).
#[must_use]
pub struct Readback<T> {
    /// `None` once it has been awaited.
    download: Option<Download>,
    size: usize,
    waker: Option<Arc<Mutex<Waker>>>,
    element: PhantomData<fn() -> T>,
}

impl<T: Element> Readback<T> {
    /// Whether [`wait`](Self::wait) would return at once. It never blocks.
    pub fn is_ready(&self) -> bool {
        self.download.as_ref().is_none_or(Download::is_ready)
    }

    /// Blocks until the elements have arrived, and gives them in C order.
    pub fn wait(mut self) -> Result<Vec<T>> {
        self.take()
    }

    fn take(&mut self) -> Result<Vec<T>> {
        let download =
            self.download.take().ok_or_else(|| error!(Destroyed, "this readback has already been awaited"))?;
        let mut values = Vec::with_capacity(self.size);
        download.finish(|bytes| T::extend_from_bytes(&mut values, bytes))?;
        Ok(values)
    }
}

impl<T: Element> Future for Readback<T> {
    type Output = Result<Vec<T>>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        // The waker is stored before readiness is checked, so that no wake-up falls between the two.
        if let Some(waker) = &self.waker {
            waker.lock().clone_from(context.waker());
        }
        if self.is_ready() {
            return Poll::Ready(self.take());
        }
        if let (None, Some(download)) = (&self.waker, &self.download) {
            let waker = Arc::new(Mutex::new(context.waker().clone()));
            let shared = waker.clone();
            download.when_ready(move || {
                let latest = shared.lock().clone();
                latest.wake();
            });
            self.waker = Some(waker);
        }
        Poll::Pending
    }
}

impl Array {
    fn download(&self) -> Result<Download> {
        let dense = self.as_contiguous(Order::C)?;
        let recorder = &mut self.device().record();
        let buffer = dense.storage.evaluate(recorder)?;
        let start = if self.size() == 0 { 0 } else { dense.layout.offset as u64 * self.dtype.itemsize() as u64 };
        recorder.download(&buffer, start..start + self.nbytes() as u64)
    }

    /// Gives the error that reading it would, without computing it. It waits only if some fault is still possible.
    pub(crate) async fn verify(&self) -> Result<()> {
        let download = {
            let recorder = &mut self.device().record();
            let regions = match self.storage.formula() {
                _ if recorder.tape().is_some() => Vec::new(),
                Some(fused) if self.nbytes() == self.storage.bytes => fused.inputs.clone(),
                _ => vec![self.region(recorder)?],
            };
            let operands: Vec<_> =
                regions.iter().filter_map(|region| Some((region.buffer()?, region.bytes()))).collect();
            recorder.verify(&operands)
        };
        if download.is_some() {
            Readback::<u8> { download, size: 0, waker: None, element: PhantomData }.await?;
        }
        Ok(())
    }

    fn ensure_dtype(&self, dtype: DType) -> Result<()> {
        ensure!(self.dtype == dtype, DType, "cannot read a {} array as {dtype}; convert it with astype", self.dtype);
        Ok(())
    }

    /// Starts copying the elements to the host, without waiting. `T` must be the array's dtype.
    pub fn read<T: Element>(&self) -> Result<Readback<T>> {
        self.ensure_dtype(T::DTYPE)?;
        Ok(Readback { download: Some(self.download()?), size: self.size(), waker: None, element: PhantomData })
    }

    /// The elements in C order. `T` must be the array's dtype.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        self.read()?.wait()
    }

    /// The elements' little-endian bytes, in this order.
    pub fn to_bytes(&self, order: Order) -> Result<Vec<u8>> {
        let download = if order == Order::C { self.download() } else { self.t().download() }?;
        let mut all = Vec::with_capacity(self.nbytes());
        download.finish(|bytes| all.extend_from_slice(bytes))?;
        Ok(all)
    }

    /// Copies the elements into host memory of the same shape and dtype, and leaves its gaps alone.
    pub fn copy_to_host(&self, host: &mut HostView) -> Result<()> {
        self.ensure_dtype(host.dtype())?;
        let (ours, theirs) = (Tuple(self.shape()), Tuple(host.shape()));
        ensure!(self.shape() == host.shape(), Shape, "cannot copy shape {ours} into host memory of shape {theirs}");
        host.ensure_writable()?;
        let axes = host.axes();
        host.unpack(&axes, self.with_layout(self.layout.select_axes(&axes)).to_bytes(Order::C)?)
    }

    /// The only element. `T` must be the array's dtype.
    pub fn item<T: Element>(&self) -> Result<T> {
        self.ensure_one_element()?;
        Ok(self.to_vec()?[0])
    }

    /// The only element, whatever its dtype.
    pub fn to_scalar(&self) -> Result<Scalar> {
        self.ensure_one_element()?;
        Ok(Scalar::from_bytes(self.dtype, &self.to_bytes(Order::C)?))
    }

    fn ensure_one_element(&self) -> Result<()> {
        ensure!(self.size() == 1, Shape, "item: an array of shape {} is not one element", Tuple(self.shape()));
        Ok(())
    }
}
