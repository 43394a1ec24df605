//! The rows that make new arrays.

use super::*;
use crate::array::Input;
use crate::array::functions::pow;
use crate::layout::{Dims, Order};
use crate::ops::common::with_dtype;
use crate::ops::floats::common_dtype;
use crate::ops::{Endpoint, Indexing, broadcast_arrays, geomspace, ix_, linspace_between, meshgrid, sparse_meshgrid};

/// An order of axes, which may follow an array's own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ordering {
    Fixed(Order),
    /// Fortran's if the array has it, and otherwise C's.
    Any,
    /// The array's own, whatever it is.
    Keep,
}

impl Ordering {
    pub fn of(self, array: &Array) -> Order {
        match self {
            Self::Fixed(order) => order,
            _ if array.is_contiguous(Order::F) && !array.is_contiguous(Order::C) => Order::F,
            _ => Order::C,
        }
    }
}

words!(Ordering { "C" => Self::Fixed(Order::C), "F" => Self::Fixed(Order::F), "A" => Self::Any, "K" => Self::Keep });
words!(Indexing { "xy" => Self::Xy, "ij" => Self::Ij });

functions! {
    in "";

    /// An array of one value. It takes no memory until it is needed.
    fn full(shape: Shape, fill_value: Operand, dtype: Option<DType> = None, order: Order = "C", *,
        device: Option<Device> = None) -> Array [small] => {
        let (own_dtype, own_device) = match &fill_value {
            Operand::Array(value) => (value.dtype(), Some(value.device().clone())),
            Operand::Scalar(value) => (value.default_dtype(), None),
        };
        let device = device.or(own_device).map_or_else(crate::default_device, Ok)?;
        let axes = order.axes(shape.0.len());
        device.filled(&shape.0, &axes, fill_value, dtype.unwrap_or(own_dtype)).map_err(|error| error.during("full"))
    };

    /// An array of zeros.
    fn zeros(shape: Shape, dtype: DType = "float64", order: Order = "C", *, device: Device = None) -> Array [small] =>
        device.full_in(&shape.0, 0, dtype, order);

    /// An array of ones.
    fn ones(shape: Shape, dtype: DType = "float64", order: Order = "C", *, device: Device = None) -> Array [small] =>
        device.full_in(&shape.0, 1, dtype, order);

    /// An array whose contents are unspecified.
    fn empty(shape: Shape, dtype: DType = "float64", order: Order = "C", *, device: Device = None) -> Array =>
        device.full_in(&shape.0, 0, dtype, order);

    /// An array of one value, by default with the shape, dtype, order and device of `x`.
    fn full_like(x: Array, /, fill_value: Operand, dtype: Option<DType> = None, order: Ordering = "K",
        subok: bool = true, shape: Option<Shape> = None, *, device: Option<Device> = None) -> Array =>
        Like { dtype, order, shape, device }.fill(&x, fill_value);

    /// An array of zeros, by default with the shape, dtype, order and device of `x`.
    fn zeros_like(x: Array, /, dtype: Option<DType> = None, order: Ordering = "K", subok: bool = true,
        shape: Option<Shape> = None, *, device: Option<Device> = None) -> Array =>
        Like { dtype, order, shape, device }.fill(&x, 0.into());

    /// An array of ones, by default with the shape, dtype, order and device of `x`.
    fn ones_like(x: Array, /, dtype: Option<DType> = None, order: Ordering = "K", subok: bool = true,
        shape: Option<Shape> = None, *, device: Option<Device> = None) -> Array =>
        Like { dtype, order, shape, device }.fill(&x, 1.into());

    /// An array with unspecified contents, by default with the shape, dtype, order and device of `x`.
    fn empty_like(x: Array, /, dtype: Option<DType> = None, order: Ordering = "K", subok: bool = true,
        shape: Option<Shape> = None, *, device: Option<Device> = None) -> Array =>
        Like { dtype, order, shape, device }.fill(&x, 0.into());

    /// The numbers from `start` in steps of `step`, up to but not including `stop`. One argument is the `stop`.
    fn arange(start: Scalar, /, stop: Option<Scalar> = None, step: Option<Scalar> = 1, dtype: Option<DType> = None, *,
        device: Device = None) -> Array [small, positional(&["stop", "step", "dtype"])] => {
        let (start, stop) = stop.map_or((0.into(), start), |stop| (start, stop));
        device.arange(start, stop, step.unwrap_or(1.into()), dtype)
    };

    /// `num` evenly spaced numbers from `start` to `stop`. If those are arrays, the numbers run along a new `axis`.
    fn linspace(start: Operand, stop: Operand, /, num: usize = 50, endpoint: bool = true, *,
        dtype: Option<DType> = None, device: Option<Device> = None, axis: isize = 0)
        -> Array [small, positional(&["num", "dtype"])] => {
        let ends = Ends::new([start, stop], device)?;
        ends.linspace(num, end(endpoint), dtype.unwrap_or(ends.dtype()), axis)
    };

    /// `base` to the powers that `linspace` gives.
    fn logspace(start: Operand, stop: Operand, num: usize = 50, endpoint: bool = true, base: Operand = 10.0,
        dtype: Option<DType> = None, axis: isize = 0, *, device: Option<Device> = None)
        -> Array [positional(&["num", "dtype"])] =>
        Ends::new([start, stop], device)?.logspace(num, end(endpoint), base, dtype, axis);

    /// `num` numbers from `start` to `stop` with a constant ratio.
    fn geomspace(start: Operand, stop: Operand, num: usize = 50, endpoint: bool = true, dtype: Option<DType> = None,
        axis: isize = 0, *, device: Option<Device> = None)
        -> Array [positional(&["num", "dtype"]), rust("geomspace")] => {
        let ([start, stop], least) = (Ends::new([start, stop], device)?.arrays()?, DType::F64);
        geomspace(&start, &stop, num, end(endpoint), dtype.unwrap_or(least.promote(start.dtype()).promote(stop.dtype())), axis)
    };

    /// A matrix of zeros with ones on diagonal `k`.
    fn eye(n_rows: usize, n_cols: Option<usize> = None, /, k: isize = 0, dtype: DType = "float64", *,
        device: Device = None) -> Array [small, positional(&["dtype"])] =>
        device.eye(n_rows, n_cols.unwrap_or(n_rows), k, dtype);

    /// The identity matrix.
    fn identity(n: usize, dtype: DType = "float64", *, device: Device = None) -> Array [rust("Device::eye")] =>
        device.eye(n, n, 0, dtype);

    /// A copy with zeros above diagonal `k` of the last two axes.
    fn tril(x: Array, /, k: isize = 0) -> Array => x.tril(k);

    /// A copy with zeros below diagonal `k` of the last two axes.
    fn triu(x: Array, /, k: isize = 0) -> Array => x.triu(k);

    /// A read-only view of diagonal `k` of a matrix, or a square matrix with a vector on that diagonal.
    fn diag(x: Array, /, k: isize = 0) -> Array => x.diag(k);

    /// Coordinate arrays for the grid that these vectors span. They are copies, which take no memory until needed.
    fn meshgrid(arrays: Arrays<true>, indexing: Indexing = "xy", sparse: bool = false, copy: bool = true) -> Arrays =>
        if sparse { sparse_meshgrid(&arrays.borrowed(), indexing) } else { meshgrid(&arrays.borrowed(), indexing) };

    /// Gives each vector of indices an axis of its own, so that together they select a block.
    async fn ix_(vectors: Arrays<true>) -> Arrays => {
        let mut indices = vectors;
        for mask in indices.0.iter_mut().filter(|vector| vector.dtype() == DType::Bool && vector.ndim() == 1) {
            *mask = mask.flatnonzero_async().await?;
        }
        ix_(&indices.borrowed())
    };
}

/// What a new array does not take from its model.
struct Like {
    dtype: Option<DType>,
    order: Ordering,
    shape: Option<Shape>,
    device: Option<Device>,
}

impl Like {
    fn fill(&self, model: &Array, value: Operand) -> Result<Array> {
        let shape = self.shape.as_ref().map_or(model.shape(), |shape| &shape.0);
        let axes: Dims = match self.order {
            Ordering::Keep if shape.len() == model.ndim() => model.axis_order(),
            Ordering::Keep => Order::C.axes(shape.len()),
            order => order.of(model).axes(shape.len()),
        };
        let device = self.device.as_ref().unwrap_or(model.device());
        let filled = device.filled(shape, &axes, value, self.dtype.unwrap_or(model.dtype()));
        filled.map_err(|error| error.during("full_like"))
    }
}

fn end(is_included: bool) -> Endpoint {
    if is_included { Endpoint::Included } else { Endpoint::Excluded }
}

/// The ends of evenly spaced numbers.
struct Ends {
    ends: [Operand; 2],
    device: Device,
}

impl Ends {
    fn new(ends: [Operand; 2], device: Option<Device>) -> Result<Self> {
        let device = device.map_or_else(|| Input::device(&ends.clone().map(Input::from)), Ok)?;
        Ok(Self { ends, device })
    }

    /// As in NumPy, ends that are float32 give float32.
    fn dtype(&self) -> DType {
        common_dtype(&self.ends).promote_scalar(1.0.into())
    }

    fn arrays(&self) -> Result<[Array; 2]> {
        let [start, stop] = self.ends.each_ref().map(|end| match end {
            Operand::Array(end) => end.to_device(&self.device),
            Operand::Scalar(end) => self.device.fill(&[], *end, DType::F64.promote_scalar(*end)),
        });
        Ok([start?, stop?])
    }

    fn linspace(&self, count: usize, endpoint: Endpoint, dtype: DType, axis: isize) -> Result<Array> {
        if let ([Operand::Scalar(start), Operand::Scalar(stop)], -1..=0) = (&self.ends, axis) {
            return self.device.linspace(*start, *stop, count, endpoint, dtype);
        }
        let [start, stop] = self.arrays()?;
        linspace_between(&start, &stop, count, endpoint, dtype, axis)
    }

    fn logspace(
        self,
        count: usize,
        endpoint: Endpoint,
        base: Operand,
        dtype: Option<DType>,
        axis: isize,
    ) -> Result<Array> {
        let dtype = dtype
            .unwrap_or(common_dtype(&[self.ends[0].clone(), self.ends[1].clone(), base.clone()]).promote(self.dtype()));
        let working = self.dtype().promote(DType::F64);
        let Operand::Array(base) = base else {
            return with_dtype(pow(base, self.linspace(count, endpoint, working, axis)?)?, dtype);
        };
        let [start, stop] = self.arrays()?;
        let views = broadcast_arrays(&[&start, &stop, &base])?;
        let powers = linspace_between(&views[0], &views[1], count, endpoint, working, axis)?;
        with_dtype(pow(views[2].expand_dims(&[axis])?, powers)?, dtype)
    }
}
