//! Counter-based random numbers: Philox4x32-10, from Salmon, Moraes, Dror and Shaw (SC11).

#[cfg(feature = "distributions")]
mod choice;
#[cfg(feature = "distributions")]
mod continuous;
#[cfg(feature = "distributions")]
mod discrete;
#[cfg(feature = "distributions")]
mod distribution;
#[cfg(feature = "distributions")]
mod multivariate;

use std::sync::LazyLock;

#[cfg(feature = "distributions")]
pub use {
    choice::Choice,
    multivariate::{CovarianceMatrix, Factorisation},
};

use super::common::{named, positions_along, require, with_dtype};
use super::statistics::accumulator_for;
use crate::array::functions::{add, less, logical_not, multiply, subtract};
use crate::array::{Array, Input, Operand, elementwise};
use crate::device::Device;
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure, error};
use crate::expr::{Composite, Expr, Operation, Value};
use crate::layout::{Order, broadcast_shapes, checked_size, normalize_axis};

const ROUNDS: u32 = 10;
const MULTIPLIERS: [u32; 2] = [0xd251_1f53, 0xcd9e_8d57];
const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];

/// 128 bits as four uint32, lowest first.
type Block = [Expr; 4];
/// The shape of what is drawn, or `None` for that of the parameters.
type Size<'a> = Option<&'a [usize]>;

/// An element's block, from its number, the generator's position, and the words of the stream and of the seed.
static PHILOX: LazyLock<Composite> = LazyLock::new(|| {
    Composite::new(|[number, position, stream_low, stream_high, seed_low, seed_high]| {
        let [low, high] = split(number.astype(DType::U64) + position);
        let [a, b, c, d] = [stream_low, stream_high, seed_low, seed_high].map(|word| word.astype(DType::U32));
        philox([low, high, a, b], [c, d])
    })
});

/// A seeded source of random arrays. It is not for cryptography.
///
/// Each element comes from one 128-bit block of Philox4x32-10, whose key is the seed and whose counter is the
/// element's position and the stream. So a seed gives the same bits on every device, and two draws give what one draw
/// of both sizes would. Normal numbers agree between devices to rounding.
///
/// ```
/// # use ndgpu::DType;
/// let mut generator = ndgpu::default_device()?.generator(42);
/// let mean = generator.normal(5.0, 1.0, &[10_000], DType::F32)?.mean(..)?;
/// assert!((mean.item::<f32>()? - 5.0).abs() < 0.05);
/// # Ok::<(), ndgpu::Error>(())
/// ```
///
/// # Errors
///
/// A draw returns [`Value`](crate::ErrorKind::Value) for a parameter outside its distribution's range,
/// [`DType`](crate::ErrorKind::DType) for a dtype that it cannot give, and [`Overflow`](crate::ErrorKind::Overflow) for
/// ends that the dtype cannot hold. A bad element in an array of parameters is returned when the result is read.
#[derive(Clone, Debug)]
pub struct Generator {
    device: Device,
    seed: u64,
    stream: u64,
    position: u64,
}

impl Device {
    /// A source of random arrays on this device, at the start of stream 0.
    pub fn generator(&self, seed: u64) -> Generator {
        Generator { device: self.clone(), seed, stream: 0, position: 0 }
    }
}

impl Generator {
    /// The same seed and position in another stream. Streams never overlap, so each worker can have its own.
    #[must_use]
    pub fn with_stream(self, stream: u64) -> Self {
        Self { stream, ..self }
    }

    /// The device that its arrays are on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The number of the next element in the stream.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Jumps to any element of the stream.
    pub fn seek(&mut self, position: u64) {
        self.position = position;
    }

    /// Random uint64: the low half of each block.
    pub fn bits(&mut self, shape: &[usize]) -> Result<Array> {
        named("bits", || self.draw(shape, [0.into(); 2], |[low, high, ..], _| join(&low, &high)))
    }

    /// Floats from 0 up to but not including 1, evenly spaced at the dtype's full precision.
    pub fn random(&mut self, shape: &[usize], dtype: DType) -> Result<Array> {
        named("random", || {
            working_dtype(dtype)?;
            self.draw(shape, [0.into(); 2], |[low, high, ..], _| fraction(&low, &high, dtype))
        })
    }

    /// Floats spread evenly from `low` to `high`. As in NumPy, rounding may give `high` itself.
    pub fn uniform(&mut self, low: f64, high: f64, shape: &[usize], dtype: DType) -> Result<Array> {
        named("uniform", || {
            let working = working_dtype(dtype)?;
            let (greatest, widest) = (dtype.finfo()?.max, working.finfo()?.max);
            let fits = low.abs() <= greatest && high.abs() <= greatest && (high - low).abs() <= widest;
            ensure!(fits, Overflow, "the range from {low:?} to {high:?} is not finite in {dtype}");
            self.draw(shape, [low.into(), (high - low).into()], |[a, b, ..], [low, width]| {
                (fraction(&a, &b, working) * width + low).astype(dtype)
            })
        })
    }

    /// Normally distributed floats, by the Box-Muller transform.
    pub fn normal(&mut self, mean: f64, deviation: f64, shape: &[usize], dtype: DType) -> Result<Array> {
        named("normal", || {
            let working = working_dtype(dtype)?;
            ensure!(deviation >= 0.0, Value, "the standard deviation cannot be {deviation}");
            self.draw(shape, [mean.into(), deviation.into()], |[a, b, c, d], [mean, deviation]| {
                // All 64 bits go into the radius, so that the tails reach 9 deviations in float32 too.
                let level = (join(&a, &b) | 1).astype(working) * 2f64.powi(-64);
                let angle = fraction(&c, &d, working) * std::f64::consts::TAU;
                ((level.log() * -2).sqrt() * angle.cos() * deviation + mean).astype(dtype)
            })
        })
    }

    /// Integers from `low` up to but not including `high`. Each is a whole 128-bit block scaled to the range, so
    /// their probabilities are equal to one part in 2⁶⁴ or better.
    pub fn integers(&mut self, low: i128, high: i128, shape: &[usize], dtype: DType) -> Result<Array> {
        named("integers", || {
            let (least, greatest) = range_of(dtype)?;
            if shape.contains(&0) {
                return self.device.fill(shape, 0.into(), dtype);
            }
            ensure!(low < high, Value, "there are none from {low} up to {high}");
            ensure!(least <= low && high - 1 <= greatest, Overflow, "{low} up to {high} is out of bounds for {dtype}");
            self.draw(shape, [low as u64, (high - 1 - low) as u64].map(Scalar::from), |block, [low, greatest]| {
                (scale_block(block, greatest) + low).astype(dtype)
            })
        })
    }

    /// [`uniform`](Self::uniform) with ends that may be arrays. With no shape, it has that of the ends.
    pub fn uniform_each(
        &mut self,
        low: impl Into<Operand>,
        high: impl Into<Operand>,
        shape: Size,
        dtype: DType,
    ) -> Result<Array> {
        let [low, high] = named("uniform", || self.parameters([low.into(), high.into()], shape, dtype))?;
        add(&low, multiply(subtract(high, &low)?, self.random(low.shape(), dtype)?)?)
    }

    /// [`normal`](Self::normal) with parameters that may be arrays. With no shape, it has that of the parameters.
    /// If an array holds a negative deviation, the error comes when the result is read.
    pub fn normal_each(
        &mut self,
        mean: impl Into<Operand>,
        deviation: impl Into<Operand>,
        shape: Size,
        dtype: DType,
    ) -> Result<Array> {
        let (deviation, fault) = (deviation.into(), error!(Value, "normal: the standard deviation cannot be negative"));
        let deviation = match deviation {
            Operand::Scalar(number) if number.to_complex().re < 0.0 => return Err(fault),
            Operand::Scalar(_) => deviation,
            Operand::Array(array) => require(&array, &logical_not(less(&array, 0)?)?, fault)?.eval()?.into(),
        };
        let [mean, deviation] = named("normal", || self.parameters([mean.into(), deviation], shape, dtype))?;
        add(&mean, multiply(deviation, self.normal(0.0, 1.0, mean.shape(), dtype)?)?)
    }

    /// The parameters of a distribution, in the dtype and the shape of what is drawn.
    fn parameters(&self, given: [Operand; 2], shape: Size, dtype: DType) -> Result<[Array; 2]> {
        working_dtype(dtype)?;
        let [first, second] = given.map(|parameter| match parameter {
            Operand::Array(array) => with_dtype(array, dtype),
            Operand::Scalar(number) => self.device.fill(&[], number, dtype),
        });
        let (first, second) = (first?, second?);
        let own = broadcast_shapes(&[first.shape(), second.shape()])?;
        Ok([first.broadcast_to(shape.unwrap_or(&own))?, second.broadcast_to(shape.unwrap_or(&own))?])
    }

    /// The int64 numbers below `length`, in a random order.
    pub fn permutation(&mut self, length: usize) -> Result<Array> {
        named("permutation", || self.bits(&[length])?.argsort(0))
    }

    /// A copy of an array, shuffled along its first axis. It may be on any device.
    pub fn shuffled(&mut self, array: &Array) -> Result<Array> {
        self.shuffled_along(array, 0)
    }

    /// [`shuffled`](Self::shuffled) along any axis.
    pub fn shuffled_along(&mut self, array: &Array, axis: isize) -> Result<Array> {
        ensure!(array.ndim() > 0, Type, "permutation: an array of rank 0 has no axis to shuffle");
        let length = array.shape()[named("permutation", || normalize_axis(axis, array.ndim()))?];
        array.take(&self.permutation(length)?.to_device(array.device())?, axis)
    }

    /// A deferred array of what `make` makes of the next blocks, and of two parameters.
    fn draw(
        &mut self,
        shape: &[usize],
        parameters: [Scalar; 2],
        make: impl FnOnce(Block, [Expr; 2]) -> Expr,
    ) -> Result<Array> {
        let make = Composite::new(|[a, b, c, d, first, second]| [make([a, b, c, d], [first, second])]);
        self.draw_with(
            shape,
            &parameters.map(Input::Scalar),
            &|formula, operands| Ok(make.lower(formula, operands)?[0]),
        )
    }

    /// Like [`draw`](Self::draw). `make` is given a block's four words, and then parameters that broadcast to `shape`.
    fn draw_with(&mut self, shape: &[usize], parameters: &[Input], make: Operation) -> Result<Array> {
        self.device.ensure_not_capturing("drawing random numbers")?;
        let size = checked_size(shape)?;
        let [stream, seed] = [self.stream, self.seed].map(|wide| [wide & 0xffff_ffff, wide >> 32]);
        let state = [self.position, stream[0], stream[1], seed[0], seed[1]].map(|word| Value::Scalar(word.into()));
        let mut inputs = vec![positions_along(shape, &Order::C.axes(shape.len()))];
        inputs.extend_from_slice(parameters);
        let array = elementwise(&self.device, &mut inputs, Some(Order::C), &|formula, values| {
            let block = PHILOX.lower(formula, &[&values[..1], &state].concat())?;
            let operands: Vec<_> = block.into_iter().map(Value::Node).chain(values[1..].iter().copied()).collect();
            make(formula, &operands)
        })?;
        self.position = self.position.wrapping_add(size as u64);
        Ok(array)
    }
}

fn philox(mut block: Block, mut key: [Expr; 2]) -> Block {
    for _ in 0..ROUNDS {
        let [[low_0, high_0], [low_1, high_1]] =
            [0, 1].map(|half| split(block[2 * half].astype(DType::U64) * MULTIPLIERS[half]));
        block = [high_1 ^ &block[1] ^ &key[0], low_1, high_0 ^ &block[3] ^ &key[1], low_0];
        key = [0, 1].map(|half| &key[half] + KEY_STEPS[half]);
    }
    block
}

/// The low and high word of a number.
fn split(wide: Expr) -> [Expr; 2] {
    [wide.astype(DType::U32), (wide >> 32).astype(DType::U32)]
}

fn join(low: &Expr, high: &Expr) -> Expr {
    (high.astype(DType::U64) << 32) | low
}

fn range_of(dtype: DType) -> Result<(i128, i128)> {
    let range = if dtype == DType::Bool { Some((0, 1)) } else { dtype.integer_range() };
    range.ok_or_else(|| error!(DType, "{dtype} is not an integer dtype"))
}

fn working_dtype(dtype: DType) -> Result<DType> {
    ensure!(dtype.is_float(), DType, "{dtype} is not a real floating-point dtype");
    Ok(accumulator_for(dtype))
}

/// The leading bits of two words, as many as the float dtype holds exactly, after the binary point.
fn fraction(low: &Expr, high: &Expr, dtype: DType) -> Expr {
    let (bits, width, digits) = match dtype {
        DType::F64 => (join(low, high), 64, f64::MANTISSA_DIGITS),
        DType::F32 => (high.clone(), 32, f32::MANTISSA_DIGITS),
        _ => (high.clone(), 32, half::f16::MANTISSA_DIGITS),
    };
    ((bits >> (width - digits)).astype(accumulator_for(dtype)) * 0.5f64.powi(digits as i32)).astype(dtype)
}

/// `block * (greatest + 1) >> 128` as uint64, by long multiplication in words.
fn scale_block(block: Block, greatest: Expr) -> Expr {
    let mut total = block.to_vec();
    for (shift, factor) in split(greatest.astype(DType::U64)).into_iter().enumerate() {
        let mut carry = Expr::constant(0).astype(DType::U32);
        for (place, word) in block.iter().enumerate() {
            [total[shift + place], carry] = split(factor.astype(DType::U64) * word + &total[shift + place] + &carry);
        }
        total.push(carry);
    }
    join(&total[4], &total[5])
}
