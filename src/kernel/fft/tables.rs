//! The constants of transforms. The device keeps those that were used last.

use std::f64::consts::FRAC_PI_2;

use num_complex::{Complex32, Complex64};

use super::bluestein::Convolution;
use super::numbers::Numbers;
use crate::device::Key;
use crate::dtype::DType;
use crate::error::Result;
use crate::kernel::window::window_access;
use crate::kernel::{Access, Plan, Region, Source};
use crate::layout::Dims;

/// More roots than this would fall out of the caches, so each is then a product of two.
const MAX_ROOTS: usize = 1 << 15;

/// `exp(-2πi power / order)`. The angle is reduced exactly, so roots that are equal by symmetry have equal bits.
pub(super) fn root(power: u64, order: u64) -> Complex64 {
    let quarters = 4 * (power % order);
    let rest = quarters % order;
    let (sine, cosine) = libm::sincos(FRAC_PI_2 * (rest.min(order - rest) as f64 / order as f64));
    let (sine, cosine) = match (2 * rest).cmp(&order) {
        std::cmp::Ordering::Less => (sine, cosine),
        std::cmp::Ordering::Equal => (cosine, cosine),
        std::cmp::Ordering::Greater => (cosine, sine),
    };
    let (re, im) = [(cosine, -sine), (-sine, -cosine), (-cosine, sine), (sine, cosine)][(quarters / order) as usize];
    // Adding zero clears the sign of one.
    Complex64::new(re + 0.0, im + 0.0)
}

#[derive(Hash)]
pub(super) enum Table<'a> {
    Roots { order: usize },
    Stages(&'a [Stage]),
    Chirp { length: usize, count: usize },
    Spectrum { convolution: Convolution, passes: &'a [Dims] },
}

impl Table<'_> {
    /// The table that the device has kept, or else one that `fill` makes at once. No recording sees that, so none
    /// writes to a table, and each keeps those that it reads.
    pub fn get(&self, plan: &mut Plan, dtype: DType, length: usize, fill: &Fill) -> Result<Region> {
        let (device, key) = (plan.device(), Key::new(&("fft", self, dtype)));
        let table = Region::temporary(device, dtype, &[length])?;
        if let Some(buffer) = device.constant(&key) {
            return Ok(Region { source: Source::Buffer(buffer), ..table });
        }
        let queue = plan.queue();
        let filled = queue.on_tape(None, |queue| Plan::carry_out(queue, |plan| fill(plan, &table)));
        // A plan that lacks a shader goes on only to find its others.
        if !queue.will_restart() {
            filled?;
            table.buffer().into_iter().for_each(|buffer| device.keep_constant(key.clone(), buffer));
        }
        Ok(table)
    }

    pub fn of(
        &self,
        plan: &mut Plan,
        dtype: DType,
        length: usize,
        entry: impl Fn(usize) -> Complex64,
    ) -> Result<Region> {
        self.get(plan, dtype, length, &|plan, table| upload(plan, table, &entry))
    }
}

pub(super) type Fill<'a> = dyn Fn(&mut Plan, &Region) -> Result<()> + 'a;

pub(super) fn upload(plan: &mut Plan, table: &Region, entry: &dyn Fn(usize) -> Complex64) -> Result<()> {
    if plan.queue().will_restart() {
        return Ok(());
    }
    table.allocate(plan.queue())?;
    let entries = (0..table.layout.size()).map(entry);
    if table.dtype == DType::C128 {
        return plan.upload(bytemuck::cast_slice(&entries.collect::<Vec<_>>()), table);
    }
    let rounded: Vec<_> = entries.map(|z| Complex32::new(z.re as f32, z.im as f32)).collect();
    plan.upload(bytemuck::cast_slice(&rounded), table)
}

/// A table as an operand of a launch over this box.
pub(super) fn access(table: &Region, extents: &[usize]) -> Access {
    window_access(table, &(0..table.layout.size()), extents, false)
}

/// The roots of unity of one order. Each digit of a power picks an entry, and the root is their product.
pub(super) struct Roots {
    pub table: Region,
    pub digits: u32,
    digit_bits: u32,
}

impl Roots {
    pub fn new(plan: &mut Plan, numbers: Numbers, order: usize) -> Result<Self> {
        let most = MAX_ROOTS.min(numbers.capacity(plan.device()));
        let bits = |digits: u32| (order as u64).next_power_of_two().ilog2().div_ceil(digits);
        let entries = |digits: u32| if digits == 1 { order } else { (digits as usize) << bits(digits) };
        let digits = (1..32).find(|&digits| entries(digits) <= most).unwrap_or(32);
        let digit_bits = bits(digits);
        let table = Table::Roots { order }.of(plan, numbers.dtype, entries(digits), |entry| {
            let (place, digit) = (entry as u64 >> digit_bits, entry as u64 % (1 << digit_bits));
            root(digit << (place * u64::from(digit_bits)), order as u64)
        })?;
        Ok(Self { table, digits, digit_bits })
    }

    /// The parameter that [`declare`](Self::declare) needs.
    pub fn word(&self) -> (&'static str, u32) {
        ("digit_bits", self.digit_bits)
    }

    /// Declares `root(power)`, for powers below the order, over the operand `name`.
    pub fn declare(name: &str, digits: u32) -> String {
        let entry = |place: u32| match digits {
            1 => format!("read_{name}(power)"),
            _ => format!(
                "read_{name}(({place}u << params.digit_bits) + \
                 extractBits(power, {place}u * params.digit_bits, params.digit_bits))"
            ),
        };
        let product = (1..digits).fold(entry(0), |product, place| format!("times({product}, {})", entry(place)));
        format!("fn root(power: u32) -> Z {{\nreturn {product};\n}}\n\n")
    }
}

/// Butterflies of `radix` points, each from a transform of `done` points.
#[derive(Clone, Copy, Hash)]
pub(super) struct Stage {
    pub radix: usize,
    pub done: usize,
}

impl Stage {
    /// Its entries in [`of_stages`].
    pub fn twiddles(&self) -> usize {
        if self.done == 1 { 0 } else { (self.radix - 1) * self.done }
    }
}

/// The twiddle factors of each stage in turn, so arranged that neighbouring butterflies read neighbouring ones.
pub(super) fn of_stages(plan: &mut Plan, dtype: DType, stages: &[Stage]) -> Result<Region> {
    Table::Stages(stages).get(plan, dtype, stages.iter().map(Stage::twiddles).sum(), &|plan, table| {
        let of_stage = |stage: &Stage| {
            let Stage { radix, done } = *stage;
            (0..stage.twiddles()).map(move |at| root(((at / done + 1) * (at % done)) as u64, (radix * done) as u64))
        };
        let entries: Vec<_> = stages.iter().flat_map(of_stage).collect();
        upload(plan, table, &|at| entries[at])
    })
}
