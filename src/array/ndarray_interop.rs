//! Transfers to and from the `ndarray` crate.

use ndarray::{ArrayD, ArrayRef, ArrayView, ArrayViewMut, Dimension};

use super::{Array, HostView};
use crate::device::Device;
use crate::dtype::Element;
use crate::error::{Error, Result, error};

fn byte_strides<T>(strides: &[isize]) -> Vec<isize> {
    // An axis of one element may have any stride, and it is never used.
    strides.iter().map(|stride| stride.checked_mul(size_of::<T>() as isize).unwrap_or(0)).collect()
}

impl<'a, T: Element, D: Dimension> TryFrom<ArrayView<'a, T, D>> for HostView<'a> {
    type Error = Error;

    fn try_from(view: ArrayView<'a, T, D>) -> Result<Self> {
        let (start, strides) = (view.as_ptr().cast_mut().cast(), byte_strides::<T>(view.strides()));
        // SAFETY: the view lends its elements for reading throughout 'a, and they are marked read-only.
        unsafe { HostView::from_raw_parts(start, T::DTYPE, view.shape(), &strides, false) }
    }
}

impl<'a, T: Element, D: Dimension> TryFrom<ArrayViewMut<'a, T, D>> for HostView<'a> {
    type Error = Error;

    fn try_from(mut view: ArrayViewMut<'a, T, D>) -> Result<Self> {
        let (start, strides) = (view.as_mut_ptr().cast(), byte_strides::<T>(view.strides()));
        // SAFETY: the view is consumed, and with it the only access to its elements throughout 'a.
        unsafe { HostView::from_raw_parts(start, T::DTYPE, view.shape(), &strides, true) }
    }
}

impl Device {
    /// Copies an `ndarray` array or view, with any strides, to a new array.
    pub fn array_from_ndarray<T: Element, D: Dimension>(&self, host: &ArrayRef<T, D>) -> Result<Array> {
        self.array_from_host(&host.view().try_into()?)
    }
}

impl Array {
    /// Copies the elements to an `ndarray` array in C order. `T` must be the array's dtype.
    pub fn to_ndarray<T: Element>(&self) -> Result<ArrayD<T>> {
        ArrayD::from_shape_vec(self.shape(), self.to_vec()?).map_err(|cause| error!(Shape, "to_ndarray: {cause}"))
    }
}
