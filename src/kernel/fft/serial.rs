//! The body of a pass on a software adapter: each invocation does a run of large butterflies, with no barrier.
//!
//! Its neighbours then work in other cache lines, whose misses a processor waits for together. Loads and stores take
//! nearly all the time, so to untangle, it does a butterfly and its mirror image at once.

use super::butterfly;
use super::ends::Form;
use super::numbers::Numbers;
use super::pass::{Operand, Pass, Twiddles};
use super::tables::root;
use crate::device::Device;
use crate::kernel::indexing::begin_main;
use crate::wgsl::{emit, list};

/// A run this long fills a cache line or two, and fits any limit on loops.
const LONGEST_RUN: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Job {
    Transform,
    Convolve,
    UntangleInput,
    UntangleOutput,
}

#[derive(Hash)]
pub(super) struct Serial {
    radix: usize,
    terms: usize,
    twiddles: Twiddles,
    job: Job,
    pub workgroup_size: usize,
}

/// The parameter `run`, for a launch of this many butterflies.
pub(super) fn run(butterflies: usize, device: &Device) -> usize {
    (butterflies / device.tuning().busy_invocations).clamp(1, LONGEST_RUN)
}

impl Serial {
    pub fn new(pass: &Pass, input: &Operand, output: &Operand, device: &Device) -> Self {
        let job = match (input.form, output.form) {
            _ if pass.convolves() => Job::Convolve,
            (_, Form::Untangled) => Job::UntangleOutput,
            (Form::Untangled, _) if pass.gap > 1 && !input.is_chirped => Job::UntangleInput,
            _ => Job::Transform,
        };
        let workgroup_size = device.tuning().workgroup_size;
        Self { radix: pass.radices[0], terms: pass.terms, twiddles: pass.twiddles(), job, workgroup_size }
    }

    /// Whether the butterfly `b` comes with `gap - b`, so that only the first half are launched.
    pub fn does_mirrors(&self) -> bool {
        matches!(self.job, Job::UntangleInput | Job::UntangleOutput)
    }

    pub fn source(&self, numbers: Numbers) -> String {
        let radix = self.radix;
        let mut code = butterfly::declare(radix, numbers);
        if self.job != Job::UntangleInput {
            self.declare_transformed(&mut code);
        }
        if self.job != Job::UntangleOutput {
            self.declare_put_all(&mut code);
        }
        code += &begin_main(self.workgroup_size);
        emit!(
            code,
            "for (var turn = 0u; turn < params.run; turn++) {{
             let place = locate((group * {}u + local) * params.run + turn);
             if !place.is_inside {{ return; }}",
            self.workgroup_size
        );
        match self.job {
            Job::Transform => emit!(code, "put_all(place, transformed(place));"),
            Job::Convolve => {
                let product = |q: usize| format!("swapped(times(y[{q}], spectrum({})))", in_line(q));
                emit!(code, "let y = transformed(place);\nput_all(place, {});", butterfly::call(radix, product));
            }
            Job::UntangleInput => self.untangle_input(&mut code, numbers),
            Job::UntangleOutput => self.untangle_output(&mut code, numbers),
        }
        code + "}\n}\n"
    }

    fn declare_transformed(&self, code: &mut String) {
        emit!(code, "fn transformed(place: Place) -> array<Z, {}> {{", self.radix);
        // The roots for untangling are twice as fine.
        let k = if self.job == Job::UntangleOutput { "2u * place.k" } else { "place.k" };
        let power = |j: usize, _| (j > 0 && self.twiddles != Twiddles::None).then(|| format!("{k} * {j}u"));
        let factors = butterfly::twiddles(code, "w", self.radix, power);
        let turned =
            |z: String, j: usize, when| butterfly::times(z, factors[j].clone().filter(|_| self.twiddles == when));
        let point = |j: usize| turned(format!("fetch(place, {})", in_line(j)), j, Twiddles::Points);
        emit!(code, "let y = {};", butterfly::call(self.radix, point));
        let terms = list(0..self.radix, |q| turned(format!("y[{q}]"), q, Twiddles::Terms));
        emit!(code, "return array<Z, {}>({terms});\n}}\n", self.radix);
    }

    fn declare_put_all(&self, code: &mut String) {
        emit!(code, "fn put_all(place: Place, y: array<Z, {}>) {{", self.radix);
        (0..self.terms).for_each(|q| emit!(code, "put(place, place.first_term + {q}u * params.done, y[{q}]);"));
        emit!(code, "}}\n");
    }

    /// The root that untangles the butterfly's `j`th point or term, from `w`, that of its first.
    fn untangling_root(&self, j: usize, numbers: Numbers) -> String {
        let step = root(j as u64, 2 * self.radix as u64);
        butterfly::times(
            "w".into(),
            (j > 0).then(|| format!("Z({}, {})", numbers.literal(step.re), numbers.literal(step.im))),
        )
    }

    fn untangle_input(&self, code: &mut String, numbers: Numbers) {
        let radix = self.radix;
        emit!(code, "let w = root(place.b);");
        for j in 0..radix {
            emit!(code, "let x{j} = fetch_mirrored(place, {}, {});", in_line(j), self.untangling_root(j, numbers));
        }
        emit!(
            code,
            "put_all(place, {});
             var mirror = place;
             mirror.first_term = (params.gap - place.b) * {radix}u;
             if place.b != 0u && 2u * place.b != params.gap {{\nput_all(mirror, {});\n}}",
            butterfly::call(radix, |j| format!("swapped(x{j}.low)")),
            butterfly::call(radix, |j| format!("swapped(x{}.high)", radix - 1 - j))
        );
    }

    fn untangle_output(&self, code: &mut String, numbers: Numbers) {
        let radix = self.radix;
        let is_only_pass = self.twiddles == Twiddles::None;
        emit!(code, "let w = root(place.b);\nlet y = transformed(place);");
        if !is_only_pass {
            emit!(
                code,
                "// The first butterfly is its own mirror image. With these twiddle factors its terms move one place.
                 var mirror = place;
                 mirror.k = params.gap - place.b;
                 mirror.first_point = select(mirror.k, 0u, place.b == 0u);
                 let z = transformed(mirror);"
            );
        }
        for q in 0..if is_only_pass { radix / 2 + 1 } else { radix } {
            let high = match q {
                _ if is_only_pass => format!("y[{}]", (radix - q) % radix),
                0 => format!("chosen(z[{}], y[0], place.b == 0u)", radix - 1),
                _ => format!("z[{}]", radix - 1 - q),
            };
            let (n, w) = (in_line(q), self.untangling_root(q, numbers));
            emit!(code, "put_mirrored(place, {n}, finished(0u, y[{q}]), finished(0u, {high}), {w});");
        }
    }
}

/// Where a butterfly's `j`th point lies, and in a last pass its `j`th term.
fn in_line(j: usize) -> String {
    format!("place.first_point + {j}u * params.apart")
}
