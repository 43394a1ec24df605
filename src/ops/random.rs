//! Counter-based random numbers: Philox4x32-10, from Salmon, Moraes, Dror and Shaw (SC11).

use super::common::{named, op, positions_along, require, with_dtype};
use super::statistics::accumulator_for;
use crate::array::functions::{add, less, logical_not, multiply, subtract};
use crate::array::{Array, Operand, elementwise};
use crate::device::Device;
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure, error};
use crate::expr::{Formula, NodeId, Value};
use crate::layout::{Order, broadcast_shapes, checked_size};

const ROUNDS: u32 = 10;
const MULTIPLIERS: [u32; 2] = [0xd251_1f53, 0xcd9e_8d57];
const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];

/// 128 bits as uint32 nodes, lowest first.
type Block = [NodeId; 4];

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
        named("bits", || self.draw(shape, &|formula, block| join(formula, block[0], block[1])))
    }

    /// Floats from 0 up to but not including 1, evenly spaced at the dtype's full precision.
    pub fn random(&mut self, shape: &[usize], dtype: DType) -> Result<Array> {
        named("random", || self.draw(shape, &|formula, block| fraction(formula, [block[0], block[1]], dtype)))
    }

    /// Floats spread evenly from `low` to `high`. As in NumPy, rounding may give `high` itself.
    pub fn uniform(&mut self, low: f64, high: f64, shape: &[usize], dtype: DType) -> Result<Array> {
        named("uniform", || {
            let working = working_dtype(dtype)?;
            let (greatest, widest) = (dtype.finfo()?.max, working.finfo()?.max);
            let fits = low.abs() <= greatest && high.abs() <= greatest && (high - low).abs() <= widest;
            ensure!(fits, Overflow, "the range from {low:?} to {high:?} is not finite in {dtype}");
            self.draw(shape, &|formula, block| {
                let fraction = fraction(formula, [block[0], block[1]], working)?;
                rescale(formula, fraction, (low, high - low), dtype)
            })
        })
    }

    /// Normally distributed floats, by the Box-Muller transform.
    pub fn normal(&mut self, mean: f64, deviation: f64, shape: &[usize], dtype: DType) -> Result<Array> {
        named("normal", || {
            let working = working_dtype(dtype)?;
            ensure!(deviation >= 0.0, Value, "the standard deviation cannot be {deviation}");
            self.draw(shape, &|formula, block| {
                // All 64 bits go into the radius, so that the tails reach 9 deviations in float32 too.
                let nonzero = op!(formula, BitwiseOr, join(formula, block[0], block[1])?, Value::constant(1));
                let level = op!(formula, Multiply, formula.convert(nonzero, working)?, Value::constant(2f64.powi(-64)));
                let radius = op!(formula, Sqrt, op!(formula, Multiply, op!(formula, Log, level), Value::constant(-2)));
                let turns = fraction(formula, [block[2], block[3]], working)?;
                let angle = op!(formula, Multiply, turns, Value::constant(std::f64::consts::TAU));
                let standard = op!(formula, Multiply, radius, op!(formula, Cos, angle));
                rescale(formula, standard, (mean, deviation), dtype)
            })
        })
    }

    /// Integers from `low` up to but not including `high`. Each is a whole 128-bit block scaled to the range, so
    /// their probabilities are equal to one part in 2⁶⁴ or better.
    pub fn integers(&mut self, low: i128, high: i128, shape: &[usize], dtype: DType) -> Result<Array> {
        named("integers", || {
            let range = if dtype == DType::Bool { Some((0, 1)) } else { dtype.integer_range() };
            let (least, greatest) = range.ok_or_else(|| error!(DType, "{dtype} is not an integer dtype"))?;
            ensure!(low < high, Value, "there are none from {low} up to {high}");
            ensure!(least <= low && high - 1 <= greatest, Overflow, "{low} up to {high} is out of bounds for {dtype}");
            self.draw(shape, &|formula, block| {
                let offset = scale_block(formula, block, (high - 1 - low) as u64)?;
                let value = op!(formula, Add, offset, Value::Scalar((low as u64).into()));
                formula.convert(value, dtype)
            })
        })
    }

    /// [`uniform`](Self::uniform) with ends that may be arrays. With no shape, it has that of the ends.
    pub fn uniform_each(
        &mut self,
        low: impl Into<Operand>,
        high: impl Into<Operand>,
        shape: Option<&[usize]>,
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
        shape: Option<&[usize]>,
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
    fn parameters(&self, given: [Operand; 2], shape: Option<&[usize]>, dtype: DType) -> Result<[Array; 2]> {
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
        ensure!(array.ndim() > 0, Type, "permutation: an array of rank 0 has no axis to shuffle");
        array.take(&self.permutation(array.shape()[0])?.to_device(array.device())?, 0)
    }

    /// A deferred array of what `make` makes of the next blocks.
    fn draw(&mut self, shape: &[usize], make: &dyn Fn(&mut Formula, Block) -> Result<NodeId>) -> Result<Array> {
        self.device.ensure_not_capturing("drawing random numbers")?;
        let size = checked_size(shape)?;
        let inputs = &mut [positions_along(shape, &Order::C.axes(shape.len()))];
        let array = elementwise(&self.device, inputs, Some(Order::C), &|formula, values| {
            let position =
                op!(formula, Add, formula.convert(values[0], DType::U64)?, Value::Scalar(self.position.into()));
            let [low, high] = split(formula, position)?;
            let ([stream_low, stream_high], key) = (words(formula, self.stream)?, words(formula, self.seed)?);
            let block = philox(formula, [low, high, stream_low, stream_high], key)?;
            make(formula, block)
        })?;
        self.position = self.position.wrapping_add(size as u64);
        Ok(array)
    }
}

fn philox(formula: &mut Formula, mut block: Block, mut key: [NodeId; 2]) -> Result<Block> {
    for round in 0..ROUNDS {
        let mut next = block;
        for half in 0..2 {
            if round > 0 {
                key[half] = op!(formula, Add, key[half], Value::constant(KEY_STEPS[half]));
            }
            let factor = formula.convert(block[2 * (1 - half)], DType::U64)?;
            let product = op!(formula, Multiply, factor, Value::constant(MULTIPLIERS[1 - half]));
            let [low, high] = split(formula, product)?;
            next[2 * half] = op!(formula, BitwiseXor, op!(formula, BitwiseXor, high, block[2 * half + 1]), key[half]);
            next[2 * half + 1] = low;
        }
        block = next;
    }
    Ok(block)
}

/// The low and high word of a host number, as parameters.
fn words(formula: &mut Formula, value: u64) -> Result<[NodeId; 2]> {
    let mut word = |bits: u64| formula.convert(Value::Scalar(Scalar::from(bits as u32)), DType::U32);
    Ok([word(value)?, word(value >> 32)?])
}

fn split(formula: &mut Formula, wide: NodeId) -> Result<[NodeId; 2]> {
    let high = op!(formula, BitwiseRightShift, wide, Value::constant(32));
    Ok([formula.convert(wide, DType::U32)?, formula.convert(high, DType::U32)?])
}

fn join(formula: &mut Formula, low: NodeId, high: NodeId) -> Result<NodeId> {
    let high = op!(formula, BitwiseLeftShift, formula.convert(high, DType::U64)?, Value::constant(32));
    Ok(op!(formula, BitwiseOr, high, low))
}

fn working_dtype(dtype: DType) -> Result<DType> {
    ensure!(dtype.is_float(), DType, "{dtype} is not a real floating-point dtype");
    Ok(accumulator_for(dtype))
}

/// The leading bits of two words, as many as the dtype holds exactly, after the binary point.
fn fraction(formula: &mut Formula, [low, high]: [NodeId; 2], dtype: DType) -> Result<NodeId> {
    let working = working_dtype(dtype)?;
    let (bits, width, digits) = match dtype {
        DType::F64 => (join(formula, low, high)?, 64, f64::MANTISSA_DIGITS),
        DType::F32 => (high, 32, f32::MANTISSA_DIGITS),
        _ => (high, 32, half::f16::MANTISSA_DIGITS),
    };
    let leading = op!(formula, BitwiseRightShift, bits, Value::constant(width - digits));
    let scaled =
        op!(formula, Multiply, formula.convert(leading, working)?, Value::constant(0.5f64.powi(digits as i32)));
    formula.convert(scaled, dtype)
}

fn rescale(formula: &mut Formula, x: NodeId, (origin, unit): (f64, f64), dtype: DType) -> Result<NodeId> {
    let moved = op!(formula, Add, op!(formula, Multiply, x, Value::Scalar(unit.into())), Value::Scalar(origin.into()));
    formula.convert(moved, dtype)
}

/// `block * (greatest + 1) >> 128` as uint64, by long multiplication in words.
fn scale_block(formula: &mut Formula, block: Block, greatest: u64) -> Result<NodeId> {
    let mut total = block.to_vec();
    for (shift, factor) in words(formula, greatest)?.into_iter().enumerate() {
        let factor = formula.convert(factor, DType::U64)?;
        let mut carry = formula.convert(Value::constant(0), DType::U32)?;
        for (place, &word) in block.iter().enumerate() {
            let sum = op!(formula, Add, op!(formula, Multiply, factor, word), total[shift + place]);
            let sum = op!(formula, Add, sum, carry);
            [total[shift + place], carry] = split(formula, sum)?;
        }
        total.push(carry);
    }
    join(formula, total[4], total[5])
}
