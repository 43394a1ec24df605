//! Samples a B-spline from coefficients whose margins are already filled.

use super::reaching;
use crate::error::Result;
use crate::expr::{Cost, literal};
use crate::kernel::factor::arithmetic;
use crate::kernel::map::ACCESS_WORK;
use crate::kernel::window::Walk;
use crate::kernel::{Access, Interface, Kernel, Launch, Plan, Region};
use crate::layout::{Dims, reach};
use crate::wgsl::{emit, list};
use crate::work::image::MAX_SPLINE_AXES;

/// The parameters for the last index at which a sample may start along each axis, and for the stride there.
const AXES: [(&str, &str); MAX_SPLINE_AXES] = [
    ("last0", "pitch0"),
    ("last1", "pitch1"),
    ("last2", "pitch2"),
    ("last3", "pitch3"),
    ("last4", "pitch4"),
    ("last5", "pitch5"),
];
/// The instructions of an emulated float64 operation.
const EMULATED_WORK: usize = 190;

#[derive(Hash)]
struct Spline {
    order: usize,
    axes: usize,
    /// The sums along the axes before this one are loops, and the others are written out.
    looped: usize,
    walk: Walk,
}

impl Spline {
    /// A function from a fraction to the weights of the coefficients around it, by the recurrence of Cox and de Boor.
    fn weights(&self, io: &Interface) -> String {
        let (mut code, order, dtype) = (String::new(), self.order, io.dtype(0));
        let number = |value: f64| literal(dtype, crate::Scalar::from(value).to_bits(dtype).unwrap_or_default());
        let suffix = dtype.suffix();
        emit!(code, "fn spline_weights(t: Real) -> array<Real, {}> {{", order + 1);
        // The divisions of all the levels are made at the start.
        emit!(code, "let w0_0 = {};", number(1.0 / (1..=order).product::<usize>() as f64));
        for level in 1..=order {
            for n in 0..=level {
                let rising = || format!("add_{suffix}(t, {}), w{}_{}", number((level - n) as f64), level - 1, n - 1);
                let falling = || format!("subtract_{suffix}({}, t), w{}_{n}", number(n as f64 + 1.0), level - 1);
                match n {
                    0 => emit!(code, "let w{level}_{n} = times({});", falling()),
                    _ if n == level => emit!(code, "let w{level}_{n} = times({});", rising()),
                    _ => emit!(code, "let w{level}_{n} = plus_product(times({}), {});", rising(), falling()),
                }
            }
        }
        emit!(code, "return array<Real, {}>({});\n}}\n", order + 1, list(0..=order, |n| format!("w{order}_{n}")));
        code
    }

    /// Declares `sum{axis}`, the weighted sum along this axis and the later ones, from the position `at{axis}`.
    fn sum(&self, axis: usize) -> String {
        if axis == self.axes {
            return format!("let sum{axis} = load_in0(at{axis});\n");
        }
        let (next, inner) = (axis + 1, self.sum(axis + 1));
        let term = |n: &str| {
            format!(
                "{{\nlet at{next} = at{axis} + {n} * params.pitch{axis};\n{inner}\
                 sum{axis} = plus_product(sum{axis}, weights{axis}[{n}], sum{next});\n}}\n"
            )
        };
        let terms = match axis < self.looped {
            true => {
                format!("for (var n{axis} = 0u; n{axis} <= {}u; n{axis}++) {}", self.order, term(&format!("n{axis}")))
            }
            false => (0..=self.order).map(|n| term(&format!("{n}u"))).collect(),
        };
        format!("var sum{axis} = zero();\n{terms}")
    }
}

impl Kernel for Spline {
    const NAME: &'static str = "spline";

    fn source(&self, io: &Interface) -> String {
        let (mut code, suffix) = (String::new(), io.dtype(0).suffix());
        emit!(code, "var at0 = {};", io.position(0, 0..io.rank));
        for axis in 0..self.axes {
            emit!(code, "let place{axis} = load_in{}({});", axis + 1, io.position(axis + 1, 0..io.rank));
            emit!(code, "let whole{axis} = floor_f64(place{axis});");
            emit!(
                code,
                "let first{axis} = clamp(cast_f64_to_i32(whole{axis}) + i32(params.lead), 0, i32(params.last{axis}));"
            );
            emit!(code, "at0 += u32(first{axis}) * params.pitch{axis};");
            if self.order > 0 {
                emit!(
                    code,
                    "var weights{axis} = spline_weights(cast_f64_to_{suffix}(subtract_f64(place{axis}, whole{axis})));"
                );
            }
        }
        code += &if self.order > 0 { self.sum(0) } else { "let sum0 = load_in0(at0);\n".into() };
        emit!(code, "store_out0({}, sum0);", io.position(self.axes + 1, 0..io.rank));
        arithmetic(io.dtype(0), io) + &self.weights(io) + &self.walk.source(io, &code)
    }
}

/// See [`Image::Spline`](crate::work::image::Image::Spline).
pub(super) fn plan(plan: &mut Plan, order: usize, lead: usize, inputs: &[Region], output: &Region) -> Result<()> {
    let (device, coefficients, rank) = (plan.device(), &inputs[0], output.layout.rank());
    let (lengths, pitches) = (&coefficients.layout.shape[rank..], &coefficients.layout.strides[rank..]);
    let starts = coefficients.layout.select_axes(&(0..rank).collect::<Dims>()).broadcast_to(&output.layout.shape)?;
    let mut accesses = vec![reaching(coefficients, starts, reach(lengths, pitches).1)];
    accesses.extend(inputs[1..].iter().cloned().map(Access::read).chain([Access::write(output.clone())]));
    let mut launch = Launch::new(accesses);
    launch.words.push(("lead", lead as u32));
    for ((&(last, pitch), &length), &stride) in AXES.iter().zip(lengths).zip(pitches) {
        launch.words.extend([(last, (length - order - 1) as u32), (pitch, stride as u32)]);
    }
    let (axes, is_emulated) = (lengths.len(), output.dtype.is_emulated(device.has_native_f64()));
    let looped = axes.saturating_sub(if is_emulated { 1 } else { 2 });
    let (terms, operation) = ((order + 1).pow(axes as u32), if is_emulated { EMULATED_WORK } else { 2 });
    let coordinate = 4 * if device.has_native_f64() { 2 } else { EMULATED_WORK };
    let work = terms * (ACCESS_WORK + 2 * operation) + axes * (coordinate + 2 * (order + 1).pow(2) * operation);
    let cost = Cost { instructions: 0, work, iterations: 2 * ((order + 1).pow(looped as u32) - 1) };
    let walk = Walk::new(output.layout.size(), cost, device);
    walk.plan(plan, launch, &Spline { order, axes, looped, walk })
}
