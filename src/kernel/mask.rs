//! Moves the elements that a mask selects, with no array of their indices.
//!
//! The mask is packed into words of 32 bits, whose counts are scanned. An element's place among the selected ones is
//! then its word's running count, less the bits from its own on. So no invocation waits for another.

use std::cmp::Reverse;

use super::gather::as_bits;
use super::map::{self, ACCESS_WORK};
use super::window::{Walk, rows_that_fit};
use super::{Access, Interface, Kernel, Launch, Plan, Region};
use crate::device::BUFFER_PADDING;
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::Cost;
use crate::layout::{Dims, Layout, Order, merge_axes, reach, sort_axes};
use crate::work::MASK_WORD;

/// Any byte but zero is true. The product brings the four bits of a word together.
const FLAGS: &str = "fn flags(bytes: vec4u) -> u32 {
let low = vec4u(0x7f7f7f7fu);
let ones = ((bytes | ((bytes & low) + low)) & ~low) >> vec4u(7u);
let nibbles = (ones * 0x10204080u) >> vec4u(28u);
return nibbles.x | (nibbles.y << 4u) | (nibbles.z << 8u) | (nibbles.w << 12u);
}

";

#[derive(Hash)]
struct Pack(Walk);

impl Kernel for Pack {
    const NAME: &'static str = "pack";

    fn source(&self, io: &Interface) -> String {
        let [bytes, bits, count] = [0, 1, 2].map(|access| io.position(access, 0..1));
        let body = format!(
            "let at = {bytes};\n\
             var bits = flags(load4_in0(at)) | (flags(load4_in0(at + 4u)) << 16u);\n\
             if params.origin0 + i0 == params.last_word {{ bits &= params.last_bits; }}\n\
             store_out0({bits}, bits);\n\
             store_out1({count}, countOneBits(bits));"
        );
        FLAGS.to_owned() + &self.0.source(io, &body)
    }
}

/// A word whose lowest `count` bits are set, from 1 to all.
fn low_bits(count: usize) -> u32 {
    u32::MAX >> (MASK_WORD - count)
}

/// See [`Kind::Pack`](crate::work::Kind::Pack).
pub(super) fn pack(plan: &mut Plan, mask: &Region, outputs: &[Region]) -> Result<()> {
    let (device, size, words) = (plan.device(), mask.layout.size(), outputs[0].layout.size());
    if size == 0 {
        return Ok(());
    }
    // The last word's bytes reach into the padding.
    const { assert!((BUFFER_PADDING as usize).is_multiple_of(MASK_WORD)) };
    let mut bytes = mask.clone();
    if !(mask.spans_buffer() && mask.has_padding() && mask.layout.is_contiguous(Order::C)) {
        bytes = Region::temporary(device, DType::Bool, &[size])?;
        map::copy(plan, mask, &bytes)?;
    }
    let mut layout = Layout::contiguous(&[words], Order::C);
    layout.strides[0] = 8;
    let vectors = Access::read(Region { dtype: DType::U32, ..bytes.with_layout(layout) });
    let mut accesses = vec![Access { vector: true, halo: (0, 7), within: Some(bytes.bytes()), ..vectors }];
    accesses.extend(outputs.iter().cloned().map(Access::write));
    let mut launch = Launch::new(accesses);
    launch.words.extend([("last_word", words as u32 - 1), ("last_bits", low_bits((size - 1) % MASK_WORD + 1))]);
    let kernel = Pack(Walk::new(words, Cost::default(), device));
    kernel.0.plan(plan, launch, &kernel)
}

/// An invocation takes one part of a word of the mask.
#[derive(Hash)]
struct Compaction {
    expands: bool,
    /// The axis of the box that counts the parts of a word.
    part_axis: usize,
    walk: Walk,
}

impl Kernel for Compaction {
    const NAME: &'static str = "compaction";

    fn source(&self, io: &Interface) -> String {
        let [bits, end, source, target] = [0, 1, 2, 3].map(|access| io.position(access, 0..io.rank));
        let (spread, packed) = ("firstTrailingBit(bits) * params.spread_step", "place * params.packed_step");
        let (from, to) = if self.expands { (packed, spread) } else { (spread, packed) };
        let body = format!(
            "let rest = load_in0({bits}) >> ((params.origin{0} + i{0}) * params.part_length);\n\
             let end = pair_subtract(to_bits_u64(load_in1({end})), vec2u(params.start_low, params.start_high));\n\
             let source_at = {source};\n\
             let target_at = {target};\n\
             var place = end.x - countOneBits(rest);\n\
             for (var bits = select(0u, rest & params.part_bits, end.y == 0u); bits != 0u; bits &= bits - 1u) {{\n\
             if place < params.window_length {{ store_out0(target_at + {to}, load_in2(source_at + {from})); }}\n\
             place++;\n\
             }}",
            self.part_axis
        );
        self.walk.source(io, &body)
    }
}

/// See [`Kind::Compact`](crate::work::Kind::Compact) and [`Kind::Expand`](crate::work::Kind::Expand).
pub(super) fn plan(plan: &mut Plan, inputs: &[Region], output: &Region, expands: bool) -> Result<()> {
    let (device, words) = (plan.device(), inputs[0].layout.size());
    let indices = || Region::positions(Layout::contiguous(&[words * MASK_WORD], Order::C));
    let (source, target) = match inputs.get(2) {
        Some(source) => (as_bits(source), as_bits(output)),
        None => (indices(), output.clone()),
    };
    let (spread, packed) = if expands { (target, source) } else { (source, target) };
    if packed.layout.size() == 0 {
        return Ok(());
    }
    let (length, count) = (spread.layout.shape[0], packed.layout.shape[0]);
    let (spread_step, packed_step) = (spread.layout.strides[0], packed.layout.strides[0]);
    let fitting = |region: &Region| rows_that_fit(region, device);
    // A part of one bit puts neighbouring invocations on neighbouring elements.
    let longest = if device.tuning().coalesces { 1 } else { device.limits().max_loop_iterations as usize };
    let part = 1 << longest.min(MASK_WORD).min(fitting(&spread)).ilog2();
    // A piece that lay wholly past the last element would have nothing to bind.
    let whole_words = if spread.binds_whole(device) { words } else { length / MASK_WORD };
    let rest = length.saturating_sub(whole_words * MASK_WORD);

    let mut lines = [&spread, &packed].map(|region| region.layout.narrow(0, 0, 1));
    let rank = merge_axes(&mut lines, 0..spread.layout.rank());
    let cost = Cost { work: 2 * ACCESS_WORK * part, iterations: part, ..Cost::default() };
    let walk = Walk::new(spread.layout.size() / part, cost, device);
    for start in (0..count).step_by(fitting(&packed)) {
        let window = fitting(&packed).min(count - start);
        for (first, taken, parts) in [(0, whole_words, MASK_WORD / part), (whole_words, 1, rest.div_ceil(part))] {
            let over_box = |line: &Layout, word_step: isize, part_step: isize| {
                let mut layout = Layout { offset: line.offset + first as isize * word_step, ..line.clone() };
                layout.insert_axis(0, parts, part_step);
                layout.insert_axis(0, taken, word_step);
                layout
            };
            let spread_layout = over_box(&lines[0], MASK_WORD as isize * spread_step, part as isize * spread_step);
            let mut packed_layout = over_box(&lines[1], 0, 0);
            packed_layout.offset += start as isize * packed_step;
            let mut order: Dims = (0..rank + 2).collect();
            sort_axes(&mut order, |axis| Reverse(spread_layout.strides[axis].unsigned_abs()));
            let access = |region: &Region, layout: Layout, halo: (isize, isize)| Access {
                halo,
                within: Some(region.bytes()),
                ..Access::read(region.with_layout(layout.select_axes(&order)))
            };
            let repeated = Layout::contiguous(&[], Order::C).broadcast_to(&lines[0].shape)?;
            let mut accesses: Vec<_> =
                inputs[..2].iter().map(|input| access(input, over_box(&repeated, 1, 0), (0, 0))).collect();
            accesses.push(access(&spread, spread_layout, reach(&[part], &[spread_step])));
            accesses.push(access(&packed, packed_layout, reach(&[window], &[packed_step])));
            if expands {
                accesses.swap(2, 3);
            }
            accesses[3].writes = true;

            let mut launch = Launch::new(accesses);
            launch.words.extend([
                ("start_low", start as u32),
                ("start_high", (start as u64 >> 32) as u32),
                ("window_length", window as u32),
                ("part_length", part as u32),
                ("part_bits", low_bits(part)),
                ("spread_step", spread_step as u32),
                ("packed_step", packed_step as u32),
            ]);
            let part_axis = order.iter().position(|&axis| axis == 1).unwrap_or(1);
            walk.plan(plan, launch, &Compaction { expands, part_axis, walk })?;
        }
    }
    Ok(())
}
