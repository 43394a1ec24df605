//! Views, which share their base's elements.

use super::Array;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::layout::{Index, Layout, MAX_SIZE, Order, Strides, Tuple, checked_size, normalize_axes, resolve_shape};

impl Array {
    /// A view by NumPy's basic indexing.
    ///
    /// ```
    /// # use ndgpu::s;
    /// let x = ndgpu::default_device()?.array(&[0, 1, 2, 3, 4, 5], &[2, 3])?;
    /// assert_eq!(x.slice(s![-1, ..;-1])?.to_vec::<i32>()?, [5, 4, 3]);
    /// assert_eq!(x.slice(s![Ellipsis, NewAxis])?.shape(), [2, 3, 1]);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn slice(&self, index: impl AsRef<[Index]>) -> Result<Array> {
        self.layout.index(index.as_ref()).map(|layout| self.with_layout(layout))
    }

    /// A view with the axes reversed: NumPy's `T`.
    pub fn t(&self) -> Array {
        self.with_layout(self.layout.select_axes(&Order::F.axes(self.ndim())))
    }

    /// A view whose axis `i` is this array's axis `axes[i]`.
    #[doc(alias = "permute_dims")]
    pub fn transpose(&self, axes: &[isize]) -> Result<Array> {
        let rank = self.ndim();
        ensure!(axes.len() == rank, Shape, "transpose: axes {} don't fit an array of rank {rank}", Tuple(axes));
        let axes = normalize_axes(axes, rank).map_err(|error| error.during("transpose"))?;
        Ok(self.with_layout(self.layout.select_axes(&axes)))
    }

    /// A read-only view that repeats the elements to fill `shape`.
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Array> {
        let layout = checked_size(shape).and_then(|_| self.layout.broadcast_to(shape));
        layout.map(|layout| self.with_layout(layout).read_only()).map_err(|error| error.during("broadcast_to"))
    }

    /// The same elements in C order under another shape, in which one length may be -1.
    /// It is a view where strides allow that, and otherwise a copy.
    pub fn reshape(&self, shape: &[impl Copy + TryInto<isize>]) -> Result<Array> {
        self.reshape_in(shape, Order::C)
    }

    /// Like [`reshape`](Self::reshape), with the elements read and placed in this order.
    pub fn reshape_in(&self, shape: &[impl Copy + TryInto<isize>], order: Order) -> Result<Array> {
        let too_long = |_| error!(Limit, "reshape: a length is too large");
        let requested = shape.iter().map(|&extent| extent.try_into().map_err(too_long)).collect::<Result<Strides>>()?;
        let mut shape = resolve_shape(self.shape(), &requested).map_err(|error| error.during("reshape"))?;
        if order == Order::C {
            return self.reshaped(&shape);
        }
        shape.reverse();
        Ok(self.t().reshaped(&shape)?.t())
    }

    fn reshaped(&self, shape: &[usize]) -> Result<Array> {
        match self.layout.reshape(shape) {
            Some(layout) => Ok(self.with_layout(layout)),
            None => Ok(self.copy_in(Order::C)?.with_layout(Layout::contiguous(shape, Order::C))),
        }
    }

    /// A view of the same bytes as another dtype. If the size differs, the last axis must be contiguous, and changes
    /// its length.
    pub fn view(&self, dtype: DType) -> Result<Array> {
        let (from, to) = (self.dtype.itemsize() as i64, dtype.itemsize() as i64);
        let mut layout = self.layout.clone();
        let end = if self.size() == 0 { 0 } else { layout.bounds().1 as usize + 1 };
        let too_many = || error!(Limit, "view: as {dtype} it reaches more elements than can be counted");
        if self.dtype.bytes(end) > dtype.real().bytes(MAX_SIZE) {
            return Err(too_many());
        }
        if from != to {
            let refuse = |why: &str| {
                error!(Value, "view: cannot see {} of shape {} as {dtype}: {why}", self.dtype, Tuple(self.shape()))
            };
            let last = self.ndim().checked_sub(1).ok_or_else(|| refuse("it has no axis to resize"))?;
            if layout.shape[last] > 1 && layout.strides[last] != 1 && self.size() > 0 {
                return Err(refuse("the last axis is not contiguous"));
            }
            let rescale = |count: isize| match (count as i64).checked_mul(from).ok_or_else(too_many)? {
                bytes if bytes % to == 0 => isize::try_from(bytes / to).map_err(|_| too_many()),
                _ => Err(refuse("its length, offset and strides must be whole numbers of the new elements")),
            };
            for axis in 0..last {
                layout.strides[axis] = if layout.shape[axis] > 1 { rescale(layout.strides[axis])? } else { 0 };
            }
            (layout.shape[last], layout.strides[last]) = (rescale(layout.shape[last] as isize)? as usize, 1);
            layout.offset = rescale(layout.offset)?;
            checked_size(&layout.shape)?;
        }
        Ok(Array { dtype, ..self.with_layout(layout) })
    }

    /// A view from the same first element, with any shape and any strides in bytes that stay inside the storage.
    /// If its elements may repeat, it can't be written.
    pub fn as_strided(&self, shape: &[usize], byte_strides: &[isize]) -> Result<Array> {
        let itemsize = self.dtype.itemsize() as isize;
        let are_whole = byte_strides.iter().all(|stride| stride % itemsize == 0);
        ensure!(are_whole, Value, "as_strided: strides {} are not whole {} elements", Tuple(byte_strides), self.dtype);
        let strides: Strides = byte_strides.iter().map(|stride| stride / itemsize).collect();
        let length = (self.storage.bytes / itemsize as u64).min(MAX_SIZE as u64) as usize;
        let layout = Layout::checked(self.layout.offset.max(0) as usize, shape, &strides, length);
        layout.map(|layout| self.with_layout(layout)).map_err(|cause| error!(Value, "as_strided: {cause}"))
    }

    /// How far its first element is from the start of its storage, in bytes.
    pub fn byte_offset(&self) -> isize {
        self.layout.offset.saturating_mul(self.dtype.itemsize() as isize)
    }

    /// A view of the real parts: the array itself, unless it is complex.
    pub fn real(&self) -> Array {
        if self.dtype.is_complex() { self.complex_part(0) } else { self.clone() }
    }

    /// A view of the imaginary parts, or read-only zeros if the array is not complex.
    pub fn imag(&self) -> Result<Array> {
        if self.dtype.is_complex() {
            Ok(self.complex_part(1))
        } else {
            super::functions::imag(self).map(Array::read_only)
        }
    }

    fn complex_part(&self, part: isize) -> Array {
        Array { dtype: self.dtype.real(), ..self.with_layout(self.layout.complex_part(part)) }
    }
}
