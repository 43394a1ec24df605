//! Stable sorts of rows, and the selection and binary search that share their order.
//!
//! With the feature `radix`, one kernel sorts short rows and a radix sort long ones. Merging finishes whatever those
//! leave, and without the feature it does all.
//!
//! A pass merges neighbouring sorted runs. Each invocation finds by bisection where its few outputs start in the two
//! runs, and merges from there. A row too long for a binding is cut into blocks of half a binding, and neighbouring
//! blocks are merged in alternate pairings, as in odd-even transposition sort, which keeps it stable.

#[cfg(feature = "radix")]
mod key;
#[cfg(feature = "radix")]
mod radix;
mod search;
#[cfg(feature = "radix")]
mod select;
#[cfg(feature = "radix")]
mod stage;

#[cfg(feature = "radix")]
pub(super) use radix::partition;
pub(super) use search::search;
#[cfg(feature = "radix")]
pub(crate) use select::can_select;
#[cfg(feature = "radix")]
pub(super) use select::select;
use smallvec::smallvec;

use super::map::ACCESS_WORK;
use super::window::{Walk, capacity};
use super::{Access, Interface, Kernel, Launch, Region};
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Cost, value_type};
use crate::kernel::Plan;
use crate::layout::Layout;
use crate::wgsl::emit;

/// Declares `precedes(a, b)`, NumPy's order: zeros are equal, NaNs are equal and last, and complex numbers go by which
/// parts are NaN, then by real part, then by imaginary part. Floats are compared by their bits, so that no driver
/// takes a subnormal for zero.
fn declare_order(dtype: DType) -> String {
    let (value, suffix, real) = (value_type(dtype), dtype.suffix(), dtype.real().suffix());
    let mut code = String::new();
    let less = match dtype.real() {
        DType::F64 => {
            code += "fn sort_key(x: F64) -> vec2u {\n\
                     let bits = to_bits_f64(x);\n\
                     let signed = pair_negate_if(binary64_magnitude(bits), bits.y >= SIGN_BIT);\n\
                     return select(vec2u(signed.x, signed.y ^ SIGN_BIT), vec2u(~0u), isnan_f64(x));\n}\n\n";
            "pair_less"
        }
        DType::F16 | DType::F32 => {
            code += "fn sort_key(x: f32) -> u32 {\n\
                     let size = binary32_magnitude(x);\n\
                     let key = select(SIGN_BIT + size, SIGN_BIT - size, signbit_f32(x));\n\
                     return select(key, ~0u, size > BINARY32_INF);\n}\n\n";
            "less_u32"
        }
        _ => "",
    };
    emit!(code, "fn precedes(a: {value}, b: {value}) -> bool {{");
    if dtype.is_complex() {
        for z in ["a", "b"] {
            let (re, im) = (format!("real_{suffix}({z})"), format!("imag_{suffix}({z})"));
            emit!(code, "let {z}_nans = 2u * u32(isnan_{real}({re})) + u32(isnan_{real}({im}));");
            emit!(code, "let {z}_re = sort_key({re});\nlet {z}_im = sort_key({im});");
        }
        emit!(code, "let by_parts = {less}(a_re, b_re) | (!{less}(b_re, a_re) & {less}(a_im, b_im));");
        emit!(code, "return select(by_parts, (a_nans < b_nans), a_nans != b_nans);");
    } else if dtype.is_float() {
        emit!(code, "return {less}(sort_key(a), sort_key(b));");
    } else {
        emit!(code, "return less_{suffix}(a, b);");
    }
    code + "}\n\n"
}

/// Its box is rows, segments of a row, and chunks of a segment. It reads `in0` and writes `out0`, and any payload
/// moves likewise from `in1` to `out1`.
#[derive(Hash)]
struct Merge {
    descending: bool,
    chunk: usize,
    walk: Walk,
}

impl Kernel for Merge {
    const NAME: &'static str = "merge";

    fn source(&self, io: &Interface) -> String {
        let (chunk, value) = (self.chunk, value_type(io.dtype(0)));
        let mut code = declare_order(io.dtype(0));
        let (first, second) = if self.descending { ("left", "right") } else { ("right", "left") };
        emit!(
            code,
            "fn overtakes(right: {value}, left: {value}) -> bool {{\nreturn precedes({first}, {second});\n}}\n"
        );
        let mut body = String::new();
        (0..io.accesses.len())
            .for_each(|access| emit!(body, "let at_{} = {};", io.name(access), io.position(access, 0..2)));
        let payload = match io.accesses.len() {
            2 => "",
            _ => "store_out1(at_out1 + place, load_in1(at_in1 + select(left, right, takes_right)));\n",
        };
        emit!(
            body,
            "let first = (params.origin2 + i2) * {chunk}u;
             let last = params.length - 1u;
             let start = first - first % (2u * params.width);
             var middle = min(start + params.width, params.length);
             var end = min(middle + params.width, params.length);
             // Bisect for the first element of the left run that is not among the outputs before `first`.
             var left = max(first, start + end - middle) - (end - middle);
             var bound = min(first, middle);
             while left < bound {{
             let probe = (left + bound) / 2u;
             let rival = load_in0(at_in0 + middle + first - probe - 1u);
             if overtakes(rival, load_in0(at_in0 + probe)) {{ bound = probe; }} else {{ left = probe + 1u; }}
             }}
             var right = middle + first - left;
             var left_value = load_in0(at_in0 + min(left, last));
             var right_value = load_in0(at_in0 + min(right, last));
             for (var place = first; place < min(first + {chunk}u, params.length); place++) {{
             if place == end {{
             left = end;
             middle = min(left + params.width, params.length);
             end = min(middle + params.width, params.length);
             right = middle;
             left_value = right_value;
             right_value = load_in0(at_in0 + min(right, last));
             }}
             let takes_right = (left == middle) | ((right != end) & overtakes(right_value, left_value));
             store_out0(at_out0 + place, where_{suffix}(takes_right, right_value, left_value));
             {payload}left += u32(!takes_right);
             right += u32(takes_right);
             let next = load_in0(at_in0 + min(select(left, right, takes_right), last));
             left_value = where_{suffix}(takes_right, left_value, next);
             right_value = where_{suffix}(takes_right, next, right_value);
             }}",
            suffix = io.dtype(0).suffix()
        );
        code + &self.walk.source(io, body.trim_end())
    }
}

/// Rows on their way to being sorted: the keys and then any payload, and spare buffers like them.
struct Sorter {
    current: Vec<Region>,
    spare: Vec<Region>,
    rows: usize,
    length: usize,
    descending: bool,
}

impl Sorter {
    /// Merges neighbouring runs of `width` within each segment. The first segment has `head` elements.
    fn pass(&mut self, plan: &mut Plan, head: usize, segment: usize, width: usize) -> Result<()> {
        let device = plan.device();
        let chunk = device.tuning().merge_chunk.min(device.limits().max_loop_iterations as usize / 2);
        let (whole, rest) = ((self.length - head) / segment, (self.length - head) % segment);
        for (start, count, length) in [(0, 1, head), (head, whole, segment), (self.length - rest, 1, rest)] {
            let shape = smallvec![self.rows, count, length.div_ceil(chunk)];
            let strides = smallvec![self.length as isize, length as isize, 0];
            let layout = Layout { offset: start as isize, shape, strides };
            let accesses = self.current.iter().chain(&self.spare).enumerate().map(|(number, region)| Access {
                writes: number >= self.current.len(),
                halo: (0, length as isize - 1),
                ..Access::read(region.with_layout(layout.clone()))
            });
            let iterations = chunk + width.ilog2() as usize + 1;
            let cost = Cost { work: 4 * ACCESS_WORK * iterations, iterations, ..Cost::default() };
            let kernel = Merge { descending: self.descending, chunk, walk: Walk::new(layout.size(), cost, device) };
            let mut launch = Launch::new(accesses.collect());
            launch.words.extend([("length", length as u32), ("width", width as u32)]);
            kernel.walk.plan(plan, launch, &kernel)?;
        }
        std::mem::swap(&mut self.current, &mut self.spare);
        Ok(())
    }
}

/// See [`Kind::Sort`](crate::work::Kind::Sort).
pub(super) fn plan(plan: &mut Plan, input: &Region, outputs: &[Region], descending: bool) -> Result<()> {
    let (device, layout) = (plan.device(), &input.layout);
    if layout.size() == 0 {
        return Ok(());
    }
    let length = layout.shape[layout.rank() - 1];
    let widest = outputs.iter().map(|output| output.dtype.itemsize()).max().unwrap_or(1);
    let are_whole = outputs.iter().all(|output| output.binds_whole(device));
    let block = if are_whole { length } else { capacity(widest, device) / 2 };
    let segment = length.min(2 * block);
    let spare = outputs.iter().map(|output| Region::temporary(device, output.dtype, &layout.shape));
    let (current, spare) = (outputs.to_vec(), spare.collect::<Result<_>>()?);
    let mut sorter = Sorter { current, spare, rows: layout.size() / length, length, descending };

    #[cfg(feature = "radix")]
    let presort = radix::Presort::choose(&sorter, input.dtype, segment, device);
    #[cfg(feature = "radix")]
    let width = presort.width();
    #[cfg(not(feature = "radix"))]
    let width = 1;
    let doublings = (0..segment.div_ceil(width).next_power_of_two().ilog2()).map(|doublings| (0, width << doublings));
    let rounds = if length > segment { length.div_ceil(block) } else { 0 };
    let passes: Vec<_> = doublings.chain((1..rounds).map(|round| (round % 2 * block, block))).collect();
    // The last pass must end in the outputs.
    if passes.len() % 2 == 1 {
        std::mem::swap(&mut sorter.current, &mut sorter.spare);
    }
    #[cfg(feature = "radix")]
    presort.plan(plan, input, &sorter)?;
    #[cfg(not(feature = "radix"))]
    {
        let indices = Region::positions(Layout::dense(&layout.shape, &[layout.rank() - 1]));
        [input, &indices]
            .into_iter()
            .zip(&sorter.current)
            .try_for_each(|(from, to)| super::map::copy(plan, from, to))?;
    }
    passes.into_iter().try_for_each(|(head, width)| sorter.pass(plan, head, segment, width))
}
