//! B-splines through an array's cells: their coefficients, and their values at any coordinates.

use super::filter::{Mode, Span, Window, in_passes, sum_dtype};
use super::linear::{Parity, correlate_pairs};
use crate::array::functions::{complex, greater_equal, isfinite, less_equal, logical_and, subtract, r#where};
use crate::array::{Array, compose};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::layout::{Layout, normalize_axis, reach};
use crate::ops::common::{named, narrow};
use crate::work::image::{Image, MAX_SPLINE_AXES};
use crate::work::{Kind, Work};

/// The poles of the filter that gives the coefficients, for each order.
const POLES: [&[f64]; 6] = [
    &[],
    &[],
    &[-0.171_572_875_253_809_9],
    &[-0.267_949_192_431_122_7],
    &[-0.361_341_225_900_220_2, -0.013_725_429_297_339_121],
    &[-0.430_575_347_099_973_8, -0.043_096_288_203_264_65],
];
/// How far SciPy extends an array before it finds coefficients, in the modes that are not periodic.
const MARGIN: usize = 12;

/// The keywords of interpolation. By default it is cubic, gives 0 outside the input, and keeps the input's dtype.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Sampling {
    output: Option<DType>,
    order: usize,
    mode: Mode,
    cval: Scalar,
    prefilter: bool,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { output: None, order: 3, mode: Mode::Constant, cval: 0.into(), prefilter: true }
    }
}

impl Sampling {
    /// The result's dtype. Integers are rounded, and clipped to their range.
    pub fn output(self, dtype: impl Into<Option<DType>>) -> Self {
        Self { output: dtype.into(), ..self }
    }

    /// The spline's degree, from 0 for the nearest cell and 1 for straight lines, up to 5.
    pub fn order(self, order: usize) -> Self {
        Self { order, ..self }
    }

    /// What lies beyond the edges.
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// The value of the constant modes.
    pub fn cval(self, cval: impl Into<Scalar>) -> Self {
        Self { cval: cval.into(), ..self }
    }

    /// With `false`, the input is taken to be what [`spline_filter`] gave.
    pub fn prefilter(self, prefilter: bool) -> Self {
        Self { prefilter, ..self }
    }

    /// Whether sampling at the cells themselves gives them back.
    pub(super) fn interpolates(&self) -> bool {
        self.prefilter || self.order < 2
    }

    /// Gives `resample` each real part of the input in the working precision, and casts what it makes of them.
    pub(super) fn apply(&self, input: &Array, resample: impl Fn(Array, &Sampling) -> Result<Array>) -> Result<Array> {
        ensure_order(self.order)?;
        ensure!(input.ndim() > 0, Shape, "the input must have at least one axis");
        let (output, is_complex) = (self.output.unwrap_or(input.dtype()), input.dtype().is_complex());
        let output = if is_complex { output.promote(DType::C64) } else { output };
        let (dtype, cval) = (sum_dtype(input.dtype(), output).real(), self.cval.to_complex());
        let part = |part: Array, cval: f64| resample(part.astype(dtype)?, &self.cval(cval));
        if is_complex {
            return complex(part(input.real(), cval.re)?, part(input.imag()?, cval.im)?)?.astype(output);
        }
        ensure!(cval.im == 0.0, DType, "cval is {}, but the input is real", self.cval);
        let values = part(input.clone(), cval.re)?;
        let Some((least, greatest)) = output.integer_range() else { return super::filter::finish(values, output) };
        compose(input.device(), [values.into()], None, |[value]| {
            let rounded = value.greater(0).r#where(&value + 0.5, &value - 0.5).maximum(least as f64);
            rounded.greater_equal(greatest as f64).r#where(Scalar::Int(greatest), rounded.astype(output))
        })
    }

    /// A float64 coordinate, moved to within a cell of an axis of this length, in the way that settles SciPy's ties.
    fn folded(&self, place: Expr, length: Expr) -> Expr {
        let (last, is_before, distance) = (&length - 1.0, place.less(0), place.abs());
        let rest = |period: &Expr| &distance - period * (&distance / period).trunc();
        let moved = match self.mode {
            Mode::Constant => place.clone(),
            Mode::Nearest | Mode::GridConstant => place.clip(-2.0 * MARGIN as f64, &length + 2.0 * MARGIN as f64),
            Mode::GridWrap => &place - &length * (&place / &length).floor(),
            Mode::Wrap => {
                let rest = rest(&last.maximum(1.0));
                is_before.r#where(&last - &rest, &rest)
            }
            Mode::Mirror => {
                let period = (&last * 2.0).maximum(1.0);
                let rest = rest(&period);
                rest.greater_equal(is_before.r#where(&last, &length)).r#where(period - &rest, &rest)
            }
            Mode::Reflect => {
                let period = &length * 2.0;
                let rest = rest(&period);
                let before = rest.greater(&length).r#where(&period - &rest, &rest - 1.0);
                is_before.r#where(before, rest.greater_equal(&length).r#where(period - &rest - 1.0, &rest))
            }
        };
        (is_before | place.greater(last)).r#where(moved, &place)
    }

    /// The spline's values, given float64 coordinates along some of the input's axes, that broadcast to `shape`. Any other
    /// axes of the input are those of the result.
    pub(super) fn sample(&self, input: &Array, coordinates: &[(usize, Array)], shape: &[usize]) -> Result<Array> {
        let (device, Self { order, mode, cval, .. }, count) = (input.device(), *self, coordinates.len());
        ensure!(count <= MAX_SPLINE_AXES, Value, "at most {MAX_SPLINE_AXES} axes can be sampled together, not {count}");
        if input.size() == 0 || shape.contains(&0) {
            return device.full(shape, cval, input.dtype());
        }
        let axes: Vec<_> = coordinates.iter().map(|pair| pair.0).collect();
        let extended = |array: &Array, width: usize, mode: Mode| {
            let spans = axes.iter().map(|&axis| Span { axis, margins: (width, width), mode }).collect();
            Window { spans, cval }.pad(array, array.dtype())
        };
        let (mut table, mut lead) = (input.clone(), order + 1 - order / 2);
        let is_open = matches!(mode, Mode::Nearest | Mode::GridConstant);
        if self.prefilter && order > 1 {
            if is_open {
                (table, lead) = (extended(&table, MARGIN, mode)?, lead + MARGIN);
            }
            table = coefficients(&table, order, &axes, mode, table.dtype())?;
        }
        let table =
            extended(&table, order + 1, if matches!(mode, Mode::Constant | Mode::Wrap) { Mode::Mirror } else { mode })?;
        let place = |(axis, given): &(usize, Array)| {
            compose(device, [given.into(), (input.shape()[*axis] as f64).into()], None, |[place, length]| {
                self.folded(place, length) + if order.is_multiple_of(2) { 0.5 } else { 0.0 }
            })
        };
        let places = coordinates.iter().map(place).collect::<Result<Vec<_>>>()?;
        let mut values = Spline { order, lead, axes: &axes, shape }.sample(&table, &places)?;
        for (axis, place) in coordinates.iter().filter(|_| !is_open) {
            let is_inside = match mode {
                Mode::Constant => {
                    logical_and(greater_equal(place, 0.0)?, less_equal(place, input.shape()[*axis] as f64 - 1.0)?)?
                }
                _ => isfinite(place)?,
            };
            values = r#where(is_inside, values, cval)?;
        }
        values.as_contiguous(crate::Order::C)
    }
}

/// See [`Image::Spline`].
struct Spline<'a> {
    order: usize,
    lead: usize,
    axes: &'a [usize],
    shape: &'a [usize],
}

impl Spline<'_> {
    fn sample(&self, table: &Array, places: &[Array]) -> Result<Array> {
        let (device, &Self { order, lead, axes, shape }) = (table.device(), self);
        let own = table.layout().select_axes(axes);
        let bytes = reach(&own.shape, &own.strides).1 as u64 * table.dtype().itemsize() as u64;
        let halvable = own.shape.iter().position(|&length| length > order + 1);
        if let Some(number) = halvable.filter(|_| bytes + 1024 > device.limits().max_binding_size && bytes > 512) {
            // No binding holds the coefficients, so each half is sampled by itself.
            let (axis, length, middle) = (axes[number], own.shape[number], (own.shape[number] - order) / 2);
            let lower = self.sample(&narrow(table, axis, 0, middle + order), places)?;
            let mut moved = places.to_vec();
            moved[number] = subtract(&places[number], middle as f64)?;
            let upper = self.sample(&narrow(table, axis, middle, length - middle), &moved)?;
            return r#where(greater_equal(&moved[number], -(lead as f64))?, upper, lower)?.eval().cloned();
        }
        let is_kept = |axis: usize| axes.len() < table.ndim() && !axes.contains(&axis);
        let kept = |axis: usize| if is_kept(axis) { (shape[axis], table.strides()[axis]) } else { (1, 0) };
        let (lengths, strides) = (0..shape.len()).map(kept).chain(own.shape.into_iter().zip(own.strides)).unzip();
        let mut inputs = vec![table.with_layout(Layout { offset: own.offset, shape: lengths, strides })];
        for place in places {
            inputs.push(place.eval()?.broadcast_to(shape)?);
        }
        let values = Array::unwritten(device, table.dtype(), shape)?;
        Work::new(Kind::Image(&Image::Spline { order, lead }), inputs, [values.clone()]).run()?;
        Ok(values)
    }
}

fn ensure_order(order: usize) -> Result<()> {
    ensure!(order < POLES.len(), Value, "a spline's order must be from 0 to 5, not {order}");
    Ok(())
}

/// The recursive filter's response to one cell, as far as it counts in this precision. A recursion would take a line's
/// cells one after another, and these weights take them all at once.
fn response(order: usize, dtype: DType) -> Vec<f64> {
    let (poles, epsilon) = (POLES[order], if dtype.is_wide() { f64::EPSILON } else { f32::EPSILON.into() });
    let radius = ((epsilon / 4.0).ln() / poles[0].abs().ln()).ceil() as i32;
    // The partial fractions of a product of factors (2 - s) / (z + 1/z - s), where s is a pole plus its inverse.
    let sum = |pole: f64| pole + 1.0 / pole;
    let share = |pole: f64| {
        let others =
            poles.iter().filter(|&&other| other != pole).map(|&other| (2.0 - sum(other)) / (sum(pole) - sum(other)));
        others.product::<f64>() * (1.0 - pole) / (1.0 + pole)
    };
    (-radius..=radius).map(|n| poles.iter().map(|&pole| share(pole) * pole.powi(n.abs())).sum()).collect()
}

fn coefficients(input: &Array, order: usize, axes: &[usize], mode: Mode, output: DType) -> Result<Array> {
    ensure_order(order)?;
    let mode = match mode {
        Mode::Reflect | Mode::Nearest => Mode::Reflect,
        Mode::GridWrap => Mode::GridWrap,
        _ => Mode::Mirror,
    };
    let output = if input.dtype().is_complex() { output.promote(DType::C64) } else { output };
    in_passes(input, output, axes.iter().filter(|&&axis| order > 1 && input.shape()[axis] > 1), |array, &axis| {
        let dtype = sum_dtype(array.dtype(), output);
        let weights = response(order, dtype);
        correlate_pairs(
            array,
            &Window::line(Span::new(axis, weights.len(), 0, mode)?, 0.into()),
            &weights,
            Parity::Even,
            dtype,
        )
    })
}

/// The coefficients of the spline of this order that passes through every cell.
pub fn spline_filter(input: &Array, order: usize, output: DType, mode: Mode) -> Result<Array> {
    named("spline_filter", || coefficients(input, order, &(0..input.ndim()).collect::<Vec<_>>(), mode, output))
}

/// [`spline_filter`] along one axis.
pub fn spline_filter1d(input: &Array, order: usize, axis: isize, output: DType, mode: Mode) -> Result<Array> {
    named("spline_filter1d", || coefficients(input, order, &[normalize_axis(axis, input.ndim())?], mode, output))
}
