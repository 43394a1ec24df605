//! The body of a pass on a GPU: stages of butterflies in registers, with workgroup memory between them.
//!
//! The stages are in Stockham's order too. So the first reads, and the last writes, points that neighbouring
//! invocations find side by side, and neither needs workgroup memory to coalesce.

use std::collections::BTreeSet;

use super::butterfly;
use super::ends::Form;
use super::lines::Lines;
use super::numbers::Numbers;
use super::pass::{Operand, Pass, Twiddles};
use super::tables::Stage;
use crate::device::Device;
use crate::kernel::indexing::begin_main;
use crate::wgsl::emit;

#[derive(Hash)]
pub(super) struct Stages {
    /// Those of a convolution are there twice, the second time backwards, so that the middle two share registers.
    pub stages: Vec<Stage>,
    points: usize,
    terms: usize,
    /// The invocations that share a short transform.
    team: usize,
    /// The short transforms of a workgroup.
    pub abreast: usize,
    /// Whether neighbouring invocations take different short transforms, as they load and as they store.
    loads_across: bool,
    stores_across: bool,
    twiddles: Twiddles,
    untangles: bool,
}

impl Stages {
    pub fn new(pass: &Pass, input: &Operand, output: &Operand, device: &Device) -> Self {
        let Pass { radices, budget, terms, .. } = *pass;
        let in_order = |radices: Vec<usize>| {
            let done = |stage: usize| radices[..stage].iter().product();
            (0..radices.len()).map(|stage| Stage { radix: radices[stage], done: done(stage) }).collect::<Vec<_>>()
        };
        let mut stages = in_order(radices.to_vec());
        if pass.convolves() {
            stages.extend(in_order(radices.iter().rev().copied().collect()));
        }
        let (points, untangles) = (radices.iter().product::<usize>(), output.form == Form::Untangled);
        let are_interleaved = output.lines.are_interleaved();
        let loads_across = pass.apart() > 1 || (are_interleaved && input.lines.are_interleaved());
        let stores_across = are_interleaved || pass.done > 1;

        let fitting = if radices.len() > 1 || untangles { budget.tile / points } else { usize::MAX };
        let least = if loads_across || stores_across { budget.abreast.min(1 << fitting.ilog2()) } else { 1 };
        let butterflies = points / radices.iter().max().unwrap_or(&1);
        let largest_team = (device.limits().max_workgroup_size as usize).min(512) / least;
        let team = butterflies.div_ceil(butterflies.div_ceil(largest_team));
        let abreast = (device.tuning().workgroup_size / team).min(fitting).max(least) / least * least;
        let (loads_across, stores_across) = (loads_across || team == 1, stores_across || team == 1);
        Self { stages, points, terms, team, abreast, loads_across, stores_across, twiddles: pass.twiddles(), untangles }
    }

    pub fn source(&self, numbers: Numbers) -> String {
        let radices: BTreeSet<_> = self.stages.iter().map(|stage| stage.radix).collect();
        let mut code: String = radices.into_iter().map(|radix| butterfly::declare(radix, numbers)).collect();
        if self.untangles || self.stages.iter().any(|stage| stage.done > 1) {
            self.declare_tile(&mut code);
        }
        code += &begin_main(self.team * self.abreast);
        self.take_places(&mut code, self.loads_across, "");
        let (mut twiddles, mut has_written) = (0, false);
        for (number, stage) in self.stages.iter().enumerate() {
            let next = self.stages.get(number + 1);
            emit!(code, "\n// Butterflies of {} points.", stage.radix);
            let side = if next.is_none() && self.stores_across != self.loads_across { "_out" } else { "" };
            if !side.is_empty() {
                self.take_places(&mut code, self.stores_across, side);
            }
            let writer = StageWriter { stages: self, number, stage: *stage, side };
            (0..writer.rounds()).for_each(|round| writer.transform(&mut code, round, twiddles));
            twiddles += stage.twiddles();
            if next.map_or(self.untangles, |next| next.done > 1) {
                code += if std::mem::replace(&mut has_written, true) { "workgroupBarrier();\n" } else { "" };
                (0..writer.rounds()).for_each(|round| writer.share(&mut code, round, next.is_none()));
                code += "workgroupBarrier();\n";
            }
            match next {
                None if self.untangles => self.untangle(&mut code, side),
                None => (0..writer.rounds()).for_each(|round| writer.store(&mut code, round)),
                Some(_) => {}
            }
        }
        code + "}\n"
    }

    fn declare_tile(&self, code: &mut String) {
        let Self { points, abreast, .. } = self;
        let flat = if self.loads_across { format!("n * {abreast}u + row") } else { format!("row * {points}u + n") };
        emit!(
            code,
            "var<workgroup> tile: array<Z, {}>;

             // Shuffles each 16 cells, so that points a power of two apart lie in different banks.
             fn cell(row: u32, n: u32) -> u32 {{\nlet flat = {flat};\nreturn flat ^ ((flat >> 4u) & 15u);\n}}\n",
            (points * abreast).next_multiple_of(16)
        );
    }

    /// Declares the invocation's `row` of the tile, its `place`, and which `member` of its team it is.
    fn take_places(&self, code: &mut String, is_across: bool, side: &str) {
        let Self { team, abreast, .. } = self;
        match is_across {
            _ if *team == 1 => emit!(code, "let row{side} = local;\nlet member{side} = 0u;"),
            true => emit!(code, "let row{side} = local % {abreast}u;\nlet member{side} = local / {abreast}u;"),
            false => emit!(code, "let row{side} = local / {team}u;\nlet member{side} = local % {team}u;"),
        }
        emit!(code, "let place{side} = locate(group * {abreast}u + row{side});");
    }

    fn untangle(&self, code: &mut String, side: &str) {
        emit!(code, "\n// From the spectrum of the pairs to that of the real points.");
        for first in (0..=self.points / 2).step_by(self.team) {
            emit!(
                code,
                "if place{side}.is_inside && 2u * (member{side} + {first}u) <= params.length {{
                 let n = member{side} + {first}u;
                 let mirror = select(params.length - n, 0u, n == 0u);
                 put_mirrored(place{side}, n, tile[cell(row{side}, n)], tile[cell(row{side}, mirror)], root(n));
                 }}"
            );
        }
    }
}

/// In each round an invocation does the butterfly `u{number}_{round}`, whose terms are `y{number}_{round}`.
#[derive(Clone, Copy)]
struct StageWriter<'a> {
    stages: &'a Stages,
    number: usize,
    stage: Stage,
    /// Ends the names that [`Stages::take_places`] declared for it.
    side: &'static str,
}

impl StageWriter<'_> {
    fn butterflies(&self) -> usize {
        self.stages.points / self.stage.radix
    }

    fn rounds(&self) -> usize {
        self.butterflies().div_ceil(self.stages.team)
    }

    /// In the last round some members may have no butterfly. They repeat another's, and store nothing.
    fn has_butterfly(&self, round: usize) -> Option<String> {
        let left = self.butterflies() - round * self.stages.team;
        (left < self.stages.team).then(|| format!("member{} < {left}u", self.side))
    }

    fn transform(&self, code: &mut String, round: usize, twiddles: usize) {
        let (Self { number, stage: Stage { radix, done }, side, .. }, gap) = (*self, self.butterflies());
        let (u, nth) = (format!("u{number}_{round}"), format!("member{side} + {}u", round * self.stages.team));
        match self.has_butterfly(round) {
            Some(_) => emit!(code, "let {u} = min({nth}, {}u);", gap - 1),
            None => emit!(code, "let {u} = {nth};"),
        }
        let in_line = |j: usize| format!("place.first_point + ({u} + {}u) * params.apart", j * gap);
        let factors = self.outer_twiddles(code, round, number == 0 && self.stages.twiddles == Twiddles::Points);
        let point = |j: usize| match (number, done) {
            (0, _) => butterfly::times(format!("fetch(place, {})", in_line(j)), factors[j].clone()),
            (_, 1) => format!("swapped(times(y{}_{round}[{j}], spectrum({})))", number - 1, in_line(j)),
            _ => butterfly::times(
                format!("tile[cell(row{side}, {u} + {}u)]", j * gap),
                (j > 0).then(|| format!("twiddle({}u + {u} % {done}u)", twiddles + (j - 1) * done)),
            ),
        };
        emit!(code, "let y{number}_{round} = {};", butterfly::call(radix, point));
    }

    /// The pass's own twiddle factors, for the points of a first stage or the terms of a last. All are 1 unless it has any.
    fn outer_twiddles(&self, code: &mut String, round: usize, has_any: bool) -> Vec<Option<String>> {
        let (Self { number, side, .. }, gap) = (*self, self.butterflies());
        let power = |j: usize, is_fine: bool| match is_fine {
            _ if !has_any => None,
            true => (j > 0 || gap > 1).then(|| format!("place{side}.k * (u{number}_{round} + {}u)", j * gap)),
            false => Some(format!("place{side}.k * {}u", j * gap)),
        };
        butterfly::twiddles(code, &format!("w{round}_"), self.stage.radix, power)
    }

    /// Writes the terms to workgroup memory.
    fn share(&self, code: &mut String, round: usize, is_last: bool) {
        let Self { number, stage: Stage { radix, done }, side, .. } = *self;
        let u = format!("u{number}_{round}");
        emit!(code, "{}{{", self.has_butterfly(round).map_or(String::new(), |condition| format!("if {condition} ")));
        emit!(code, "let first = {u} / {done}u * {}u + {u} % {done}u;", done * radix);
        for q in 0..radix {
            let (n, term) = (format!("first + {}u", q * done), format!("y{number}_{round}[{q}]"));
            let term = if is_last { format!("finished({n}, {term})") } else { term };
            emit!(code, "tile[cell(row{side}, {n})] = {term};");
        }
        emit!(code, "}}");
    }

    fn store(&self, code: &mut String, round: usize) {
        let Self { number, stage: Stage { done, .. }, side, .. } = *self;
        let has_butterfly = self.has_butterfly(round).map_or(String::new(), |condition| format!(" && {condition}"));
        emit!(code, "if place{side}.is_inside{has_butterfly} {{");
        let factors = self.outer_twiddles(code, round, self.stages.twiddles == Twiddles::Terms);
        for (q, factor) in factors.into_iter().enumerate().filter(|(q, _)| q * done < self.stages.terms) {
            let n = format!("place{side}.first_term + (u{number}_{round} + {}u) * params.done", q * done);
            emit!(code, "put(place{side}, {n}, {});", butterfly::times(format!("y{number}_{round}[{q}]"), factor));
        }
        emit!(code, "}}");
    }
}
