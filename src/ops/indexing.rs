//! NumPy's advanced indexing: masks and integer arrays among the items of a basic index.

use std::ops::Range;

use super::common::{common_order, flat, named, require, with_dtype};
use super::nonzero::Mask;
use super::slots::{Numbering, Slots};
use crate::array::functions::{add, r#where};
use crate::array::{Array, Input, Operand, compose, compose_checked};
use crate::device::block_on;
use crate::dtype::{DType, DTypeKind};
use crate::error::{Result, ensure, error};
use crate::expr::{Expr, Op};
use crate::layout::{Dims, Index, Layout, Tuple, broadcast_shapes, checked_size, normalize_axis, sort_axes};
use crate::work::{Deposit, Kind};

/// The offset of an index that is out of range. It leads outside any buffer, even when added for every axis.
pub(super) const NOWHERE: i64 = -1 << 56;

/// One item of an index for [`Array::get`] and [`Array::set`]. The [`ix!`](crate::ix) macro builds a list of them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Selector {
    /// An integer, a slice, a new axis or the ellipsis.
    Basic(Index),
    /// Integer positions along one axis, or a bool mask over as many axes as it has.
    Array(Array),
    /// Positions along one axis, which are checked at the call.
    List(Vec<isize>),
    /// Integer positions whose least and greatest the host knows, so that they too are checked at the call.
    #[doc(hidden)]
    Bounded(Array, [i128; 2]),
}

impl<T: Into<Index>> From<T> for Selector {
    fn from(item: T) -> Self {
        Self::Basic(item.into())
    }
}

impl From<Array> for Selector {
    fn from(array: Array) -> Self {
        Self::Array(array)
    }
}

impl From<&Array> for Selector {
    fn from(array: &Array) -> Self {
        Self::Array(array.clone())
    }
}

impl From<Vec<isize>> for Selector {
    fn from(positions: Vec<isize>) -> Self {
        Self::List(positions)
    }
}

impl<const N: usize> From<[isize; N]> for Selector {
    fn from(positions: [isize; N]) -> Self {
        Self::List(positions.into())
    }
}

/// Builds an index like [`s!`](crate::s), whose items may also be arrays and lists: `ix![&mask, ..;-1, [0, 2]]`.
#[macro_export]
macro_rules! ix {
    (@item $index:expr) => { $crate::Selector::from($index) };
    (@item $range:expr; $step:expr) => { $crate::Selector::from($crate::Slice::from($range).step_by($step)) };
    ($($index:expr $(; $step:expr)?),* $(,)?) => {{
        #[allow(unused_imports)]
        use $crate::Index::{Ellipsis, NewAxis};
        #[allow(clippy::reversed_empty_ranges)]
        let items: [$crate::Selector; _] = [$($crate::ix!(@item $index $(; $step)?)),*];
        items
    }};
}

/// What becomes of an index that is out of range.
#[derive(Clone, Copy)]
enum Check<'a> {
    /// The result of the operation with this name is poisoned.
    Poison(&'a str),
    /// No index of that array leads anywhere, and the error is reported once, as the named operation's.
    Skip(&'a str),
    /// The same, for a caller that waits for the error and names the operation itself. Nobody else can excuse it.
    SkipAndWait,
}

/// An array that selects along an axis of a view, or if it is a mask along several from there.
struct Pick {
    array: Array,
    axis: usize,
    /// The number that the axis has in the array that was indexed.
    source_axis: usize,
    /// Whether its indices are known to be in range.
    is_checked: bool,
}

impl Pick {
    fn is_mask(&self) -> bool {
        self.array.dtype() == DType::Bool
    }

    /// How far each of its integers moves through the view's buffer.
    fn offsets(&self, view: &Array, check: Check) -> Result<Array> {
        let (dtype, extent, axis) = (self.array.dtype(), view.shape()[self.axis] as i64, self.source_axis);
        ensure!(dtype.is_integer(), Index, "an array of indices must hold integers, not {dtype}");
        let fault = error!(Index, "an index is out of bounds for axis {axis} with size {extent}");
        if extent == 0 && self.array.size() > 0 {
            return Err(fault);
        }
        // A huge unsigned index becomes negative.
        let least = if dtype.kind() == DTypeKind::Signed { -extent } else { 0 };
        let operands = || [(&self.array).into(), least.into(), extent.into(), view.strides()[self.axis].into()];
        let locate = |[index, least, extent, stride]: [Expr; 4]| {
            let index = index.astype(DType::I64);
            let is_inside = index.greater_equal(least).logical_and(index.less(&extent));
            [index.less(0).r#where(&index + extent, &index) * stride, is_inside]
        };
        let part = |part: usize| compose(view.device(), operands(), None, |operands| locate(operands)[part].clone());
        let (steps, are_inside) = match check {
            _ if self.is_checked => return part(0),
            Check::Poison(operation) => {
                return compose_checked(view.device(), operands(), fault.during(operation), |operands| {
                    let [steps, is_inside] = locate(operands);
                    [is_inside.r#where(steps, NOWHERE), is_inside]
                });
            }
            Check::Skip(_) | Check::SkipAndWait => (part(0)?, part(1)?.all(..)?),
        };
        let fault = if let Check::Skip(operation) = check { fault.during(operation).harmless() } else { fault };
        r#where(require(&are_inside, &are_inside, fault)?.eval()?, steps, NOWHERE)
    }
}

/// An index, as the view that its basic items make and the arrays that then select from that.
struct Picks {
    view: Array,
    picks: Vec<Pick>,
    /// How many of the view's other axes come before those of the broadcast picks.
    place: usize,
}

/// The elements of a view that a gather or a scatter visits.
struct Visits {
    base: Layout,
    offsets: Array,
}

impl Picks {
    fn parse(array: &Array, index: &[Selector]) -> Result<Self> {
        let axes_taken = |item: &Selector| match item {
            Selector::Basic(Index::NewAxis | Index::Ellipsis) => 0,
            Selector::Array(mask) if mask.dtype() == DType::Bool => mask.ndim(),
            _ => 1,
        };
        let (rank, taken) = (array.ndim(), index.iter().map(axes_taken).sum::<usize>());
        ensure!(taken <= rank, Index, "too many indices: the array has rank {rank}, but {taken} were given");
        let ellipses = index.iter().filter(|item| matches!(item, Selector::Basic(Index::Ellipsis))).count();
        ensure!(ellipses <= 1, Index, "an index can have only one ellipsis");

        let (mut basic, mut picks, mut advanced) = (Vec::new(), Vec::new(), Vec::new());
        let (mut axis, mut source_axis) = (0, 0);
        for (number, item) in index.iter().enumerate() {
            // Beside an array, NumPy counts an integer as one more.
            if !matches!(item, Selector::Basic(Index::Slice(_) | Index::NewAxis | Index::Ellipsis)) {
                advanced.push((number, axis));
            }
            let (made, used) = match item {
                Selector::Basic(Index::Ellipsis) => (rank - taken, rank - taken),
                Selector::Basic(Index::At(_)) => (0, 1),
                _ => (axes_taken(item).max(1), axes_taken(item)),
            };
            let extents = &array.shape()[source_axis..source_axis + used];
            match item {
                Selector::Basic(item) => basic.push(*item),
                _ if used == 0 => basic.push(Index::NewAxis),
                _ => basic.extend(std::iter::repeat_n(Index::from(..), used)),
            }
            let ensure_inside = |position: i128| {
                let extent = extents[0] as i128;
                let is_inside = (-extent..extent).contains(&position);
                ensure!(
                    is_inside,
                    Index,
                    "index {position} is out of bounds for axis {source_axis} with size {extent}"
                );
                Ok(())
            };
            match item {
                Selector::Basic(_) => {}
                Selector::Array(picker) => {
                    let (ours, theirs) = (Tuple(extents), Tuple(picker.shape()));
                    ensure!(
                        picker.dtype() != DType::Bool
                            || picker.shape().iter().zip(extents).all(|(a, b)| a == b || *a == 0),
                        Index,
                        "a mask of shape {theirs} does not match the lengths {ours} from axis {source_axis}"
                    );
                    picks.push(Pick { array: picker.clone(), axis, source_axis, is_checked: false });
                }
                Selector::List(list) => {
                    list.iter().try_for_each(|&position| ensure_inside(position as i128))?;
                    let list: Vec<_> = list.iter().map(|&position| position as i64).collect();
                    let array = array.device().array(&list, &[list.len()])?;
                    picks.push(Pick { array, axis, source_axis, is_checked: true });
                }
                Selector::Bounded(positions, ends) => {
                    ends.iter().copied().try_for_each(ensure_inside)?;
                    picks.push(Pick { array: positions.clone(), axis, source_axis, is_checked: true });
                }
            }
            (axis, source_axis) = (axis + made, source_axis + used);
        }
        let are_adjacent = advanced.windows(2).all(|pair| pair[0].0 + 1 == pair[1].0);
        let place = advanced.first().filter(|_| are_adjacent).map_or(0, |&(_, axis)| axis);
        Ok(Self { view: array.slice(basic)?, picks, place })
    }

    /// Replaces each mask by the indices of its true elements.
    async fn unmask(&mut self) -> Result<()> {
        for pick in std::mem::take(&mut self.picks) {
            if !pick.is_mask() {
                self.picks.push(pick);
                continue;
            }
            for (step, array) in pick.array.true_indices().await?.into_iter().enumerate() {
                let (axis, source_axis) = (pick.axis + step, pick.source_axis + step);
                self.picks.push(Pick { array, axis, source_axis, is_checked: true });
            }
        }
        Ok(())
    }

    /// There is at least one pick, and none is a mask.
    fn select(&self, check: Check) -> Result<Visits> {
        let shapes: Vec<_> = self.picks.iter().map(|pick| pick.array.shape()).collect();
        let picked = broadcast_shapes(&shapes).map_err(|cause| error!(Index, "the indices' {cause}"))?;
        let others: Dims =
            (0..self.view.ndim()).filter(|&axis| self.picks.iter().all(|pick| pick.axis != axis)).collect();
        let mut base = self.view.layout().select_axes(&others);
        picked.iter().rev().for_each(|&extent| base.insert_axis(self.place, extent, 0));
        checked_size(&base.shape)?;

        let offsets = if picked.contains(&0) && self.picks.iter().all(|pick| pick.array.dtype().is_integer()) {
            self.view.device().zeros(&picked, DType::I64)?
        } else {
            let first = self.picks[0].offsets(&self.view, check);
            self.picks[1..].iter().try_fold(first?, |sum, pick| add(sum, pick.offsets(&self.view, check)?))?
        };
        let mut layout = offsets.layout().clone();
        (self.place..others.len()).for_each(|_| layout.insert_axis(layout.rank(), 1, 0));
        Ok(Visits { base, offsets: offsets.with_layout(layout) })
    }

    /// How NumPy lays out what is selected: the picks' axes are the slowest, and the others keep their order.
    fn result_order(&self, base: &Layout) -> Result<Dims> {
        let picked = self.place..self.place + base.rank() + self.picks.len() - self.view.ndim();
        if picked.len() == base.rank() {
            return common_order(&base.shape, &self.picks.iter().map(|pick| pick.array.layout()).collect::<Vec<_>>());
        }
        let others = common_order(&base.shape, &[base])?.into_iter().filter(|axis| !picked.contains(axis));
        Ok(picked.clone().chain(others).collect())
    }

    /// The selection, if the only pick is a mask that has elements.
    fn lone_mask(&self) -> Option<Masked<'_>> {
        let [pick @ Pick { array: mask, axis, .. }] = self.picks.as_slice() else { return None };
        let axes = *axis..axis + mask.ndim().max(1);
        let others = (0..self.view.ndim()).filter(|other| !axes.contains(other)).collect();
        (pick.is_mask() && mask.size() > 0).then_some(Masked {
            view: &self.view,
            mask,
            axes,
            others,
            place: self.place,
        })
    }
}

/// A selection by one mask, which needs no indices.
struct Masked<'a> {
    view: &'a Array,
    mask: &'a Array,
    /// The axes of the view that the mask covers.
    axes: Range<usize>,
    others: Dims,
    /// The axis of the selection that counts the true elements.
    place: usize,
}

impl Masked<'_> {
    /// The shape of a selection of `count` true elements, with the view's strides along the other axes.
    fn selection(&self, count: usize) -> Layout {
        let mut layout = self.view.layout().select_axes(&self.others);
        layout.insert_axis(self.place, count, 0);
        layout
    }

    /// The view with the mask's axes as one, in front, if strides can express that.
    fn spread(&self) -> Option<Array> {
        let order: Dims = self.axes.clone().chain(self.others.iter().copied()).collect();
        let layout = self.view.layout().select_axes(&order);
        let shape = [&[self.mask.size()], &layout.shape[self.axes.len()..]].concat();
        Some(self.view.with_layout(layout.reshape(&shape)?))
    }

    /// An array of the selection's shape, with the axis that counts in front.
    fn packed(&self, array: &Array) -> Array {
        let order: Dims =
            [self.place].into_iter().chain((0..array.ndim()).filter(|&axis| axis != self.place)).collect();
        array.with_layout(array.layout().select_axes(&order))
    }

    /// `None` if it takes indices after all.
    async fn get(&self) -> Result<Option<Array>> {
        let spread = if self.others.is_empty() { Some(flat(self.view)?) } else { self.spread() };
        let Some(spread) = spread else { return Ok(None) };
        let mask = Mask::count(self.mask).await?;
        let selection = self.selection(mask.count);
        let mut order = common_order(&selection.shape, &[&selection])?;
        sort_axes(&mut order, |axis| axis != self.place);
        let result = Array::unwritten_along(self.view.device(), self.view.dtype(), &selection.shape, &order)?;
        mask.transfer(Kind::Compact, &spread, &self.packed(&result))?;
        Ok(Some(result))
    }

    /// Tells whether it could do without indices.
    async fn set(&self, value: &Operand) -> Result<bool> {
        let Operand::Array(value) = value else { return self.fill(value.clone().into()).map(|()| true) };
        if let Ok(same_for_all) = value.as_value_for(&self.selection(1).shape) {
            let packed = self.packed(&same_for_all);
            let mut layout = packed.layout().select_axes(&(1..packed.ndim()).collect::<Dims>());
            self.axes.clone().for_each(|axis| layout.insert_axis(axis, 1, 0));
            return self.fill(value.with_layout(layout).into()).map(|()| true);
        }
        let Some(spread) = self.spread() else { return Ok(false) };
        let mask = Mask::count(self.mask).await?;
        let value = with_dtype(value.clone(), self.view.dtype())?.as_value_for(&self.selection(mask.count).shape)?;
        mask.transfer(Kind::Expand, &self.packed(&value), &spread).map(|()| true)
    }

    /// Stores a value that broadcasts to the view wherever the mask is true. That needs no count.
    fn fill(&self, value: Input) -> Result<()> {
        let mut layout = self.mask.layout().clone();
        (self.axes.end..self.view.ndim()).for_each(|_| layout.insert_axis(layout.rank(), 1, 0));
        self.view.assign_where(&self.mask.with_layout(layout), value)
    }
}

impl Array {
    /// Stores a value, broadcast and cast, wherever the broadcast mask is true.
    pub(super) fn assign_where(&self, mask: &Array, value: Input) -> Result<()> {
        self.store([mask.into(), value, self.into()].into(), &|formula, values| {
            let value = formula.convert(values[1], self.dtype())?;
            formula.apply(Op::Where, &[values[0], value.into(), values[2]])
        })
    }

    /// The view that the basic items of an index make, and its one other item, if that is a mask of the view's shape.
    pub(super) fn masked_view(&self, index: &[Selector]) -> Option<(Array, Array)> {
        let mut others = index.iter().filter(|item| !matches!(item, Selector::Basic(_)));
        let (Some(Selector::Array(mask)), None) = (others.next(), others.next()) else { return None };
        let view = (mask.dtype() == DType::Bool).then(|| Picks::parse(self, index).ok())??.view;
        let covers = view.shape() == mask.shape() && mask.size() > 0 && view.device() == mask.device();
        covers.then(|| (view, mask.clone()))
    }

    /// NumPy's `self[index]`: a view if every item is basic, and otherwise a copy. With a mask it waits for the count.
    ///
    /// If an array of indices is out of range, the error comes when the result is read.
    ///
    /// ```
    /// # use ndgpu::{greater, ix};
    /// let x = ndgpu::default_device()?.array(&[0, 1, 2, 3, 4, 5], &[2, 3])?;
    /// assert_eq!(x.get(ix![.., [2, 0]])?.to_vec::<i32>()?, [2, 0, 5, 3]);
    /// x.set(ix![greater(&x, 3)?], -1)?;
    /// assert_eq!(x.to_vec::<i32>()?, [0, 1, 2, 3, -1, -1]);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn get(&self, index: impl AsRef<[Selector]>) -> Result<Array> {
        block_on(self.get_async(index.as_ref()))
    }

    /// [`get`](Self::get), without blocking.
    pub async fn get_async(&self, index: &[Selector]) -> Result<Array> {
        let result = async {
            let mut picks = Picks::parse(self, index)?;
            if picks.picks.is_empty() {
                return Ok(picks.view);
            }
            if let Some(masked) = picks.lone_mask()
                && let Some(result) = masked.get().await?
            {
                return Ok(result);
            }
            picks.unmask().await?;
            let Visits { base, offsets } = picks.select(Check::Poison("get"))?;
            picks.view.gather_along(&base, &offsets, &picks.result_order(&base)?)
        };
        result.await.map_err(|error| error.during("get"))
    }

    /// NumPy's `self[index] = value`. The value is broadcast and cast, and may overlap this array. Where an index
    /// repeats, the last value stays. It waits only to count a mask, and not even then for one value or row through one mask.
    ///
    /// If an array of indices is out of range, nothing is written. The error comes once, from the next
    /// `synchronize` or read of this array. [`set_checked`](Self::set_checked) gives it at the call.
    pub fn set(&self, index: impl AsRef<[Selector]>, value: impl Into<Operand>) -> Result<()> {
        block_on(self.set_async(index.as_ref(), value.into()))
    }

    /// [`set`](Self::set), without blocking.
    pub async fn set_async(&self, index: &[Selector], value: Operand) -> Result<()> {
        self.put(index, value, false).await.map_err(|error| error.during("set"))
    }

    /// Like [`set`](Self::set), but with arrays in the index it first waits for the device to check them. If one is out
    /// of range, or it or the value is poisoned, the error comes at the call and this array is untouched.
    pub fn set_checked(&self, index: impl AsRef<[Selector]>, value: impl Into<Operand>) -> Result<()> {
        block_on(self.set_checked_async(index.as_ref(), value.into()))
    }

    /// [`set_checked`](Self::set_checked), without blocking.
    pub async fn set_checked_async(&self, index: &[Selector], value: Operand) -> Result<()> {
        self.put(index, value, true).await.map_err(|error| error.during("set"))
    }

    async fn put(&self, index: &[Selector], value: Operand, checks_first: bool) -> Result<()> {
        let mut picks = Picks::parse(self, index)?;
        // A replay could not wait.
        let checks_first = checks_first && !picks.picks.is_empty() && !self.device().is_capturing();
        let is_one_value = match &value {
            Operand::Array(value) => value.size() == 1,
            Operand::Scalar(_) => true,
        };
        // Where the write goes depends on data, so its poison would take in all of the view.
        if checks_first {
            let values = if let Operand::Array(value) = &value { Some(value) } else { None };
            for operand in picks.picks.iter().map(|pick| &pick.array).chain(values) {
                operand.verify().await?;
            }
        }
        if picks.picks.is_empty() {
            return picks.view.assign(value);
        }
        if let Some(masked) = picks.lone_mask()
            && masked.set(&value).await?
        {
            return Ok(());
        }
        let only_masks = picks.picks.iter().all(Pick::is_mask);
        picks.unmask().await?;
        let check = if checks_first { Check::SkipAndWait } else { Check::Skip("set") };
        if let Operand::Array(value) = &value
            && !(only_masks || is_one_value)
            && picks.are_dense()
        {
            let slots = picks.into_slots(check)?;
            if checks_first {
                slots.keys.verify().await?;
            }
            return slots.store_last(value);
        }
        let Visits { base, offsets } = picks.select(check)?;
        if checks_first && !only_masks {
            offsets.verify().await?;
        }
        // An election is needed only where different values may meet.
        let deposit = if only_masks || is_one_value { Deposit::Store } else { Deposit::StoreLast };
        picks.view.scatter(&base, &offsets, value.into(), deposit)
    }

    /// The elements at `indices` along an axis, whose place their axes take. With no axis, the array is flattened.
    pub fn take(&self, indices: &Array, axis: impl Into<Option<isize>>) -> Result<Array> {
        named("take", || {
            let axis = axis.into();
            let view = if axis.is_none() || self.ndim() == 0 { flat(self)? } else { self.clone() };
            let axis = normalize_axis(axis.unwrap_or(0), view.ndim())?;
            let picks = Picks {
                view,
                picks: vec![Pick { array: indices.clone(), axis, source_axis: axis, is_checked: false }],
                place: axis,
            };
            let Visits { base, offsets } = picks.select(Check::Poison("take"))?;
            picks.view.gather(&base, &offsets)
        })
    }

    /// From each line along `axis`, the elements that the same line of `indices` names. The other axes broadcast.
    pub fn take_along_axis(&self, indices: &Array, axis: impl Into<Option<isize>>) -> Result<Array> {
        named("take_along_axis", || {
            let axis = axis.into();
            let view = if axis.is_none() { flat(self)? } else { self.clone() };
            let (ours, theirs) = (Tuple(view.shape()), Tuple(indices.shape()));
            ensure!(
                view.ndim() == indices.ndim(),
                Shape,
                "the array's shape {ours} and the indices' {theirs} differ in rank"
            );
            let axis = normalize_axis(axis.unwrap_or(0), view.ndim())?;
            let lines = view.layout().narrow(axis, 0, 1);
            let shape = broadcast_shapes(&[&lines.shape, indices.shape()])
                .map_err(|_| error!(Index, "indices of shape {theirs} don't fit shape {ours} beside axis {axis}"))?;
            let offsets = Pick { array: indices.clone(), axis, source_axis: axis, is_checked: false }
                .offsets(&view, Check::Poison("take_along_axis"))?;
            view.gather(&lines.broadcast_to(&shape)?, &offsets)
        })
    }
}

/// What an index leads an update to.
#[cfg(feature = "ufuncs")]
pub(super) enum Destination {
    /// Every item is basic.
    View(Array),
    Slots(Box<Slots>),
}

#[cfg(feature = "ufuncs")]
impl Array {
    /// It waits only to count masks. An index out of range is treated as by [`set`](Self::set).
    pub(super) async fn destination(&self, index: &[Selector], operation: &str) -> Result<Destination> {
        let mut picks = Picks::parse(self, index)?;
        if picks.picks.is_empty() {
            return Ok(Destination::View(picks.view));
        }
        picks.unmask().await?;
        Ok(Destination::Slots(picks.into_slots(Check::Skip(operation))?.into()))
    }
}

/// For writes. There is at least one pick, and none is a mask.
impl Picks {
    fn axes(&self) -> Dims {
        self.picks.iter().map(|pick| pick.axis).collect()
    }

    /// Whether they name so many slots that a pass over all of the view is worth its time.
    fn are_dense(&self) -> bool {
        let shapes: Vec<_> = self.picks.iter().map(|pick| pick.array.shape()).collect();
        let count = broadcast_shapes(&shapes).and_then(|shape| checked_size(&shape)).unwrap_or(0);
        self.view.size() > 0 && count > Numbering::new(self.view.layout(), &self.axes()).count / 4
    }

    fn into_slots(mut self, check: Check) -> Result<Slots> {
        let (view, axes) = (self.view.clone(), self.axes());
        self.view = view.with_layout(Numbering::new(view.layout(), &axes).layout);
        let Visits { base, offsets } = self.select(check)?;
        Slots::new(&view, &axes, &offsets, &base.shape, self.place)
    }
}
