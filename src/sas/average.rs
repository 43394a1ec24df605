//! Sums a form factor over its mesh and its orientations.
//!
//! The mesh goes to the device in blocks. An invocation sums a short part of one for a tile of q points, and a
//! reduction adds up the parts. So every loop is short, memory is bounded, and the order of the sums is fixed.

use super::composition::Form;
use super::definition::Symmetry;
use super::input::{Piece, room};
use super::ladder::{self, LAST_RUNG, points_needed, rung_size};
use super::mesh::{Layout, Mesh, Sampling};
use super::shader::{Variant, quadrants};
use super::shares::{Loops, Tuning};
use super::{Precision, Values};
use crate::error::{ensure, error};
use crate::{Array, DType, Device, Op, Operand, RawKernel, Result, s};

/// Roughly the operations in one evaluation of a model, and of one that has loops.
const WORK: u64 = 200;
const WORK_WITH_LOOPS: u64 = 100_000;

/// What a kernel keeps on the device from call to call.
#[derive(Default)]
pub(super) struct Workspace {
    /// The number of rungs, and the table.
    rules: Option<(usize, Array)>,
    partials: Option<Array>,
}

/// Sums over the mesh, each term times its weight. They have a row for each set, and a column for each q or just one.
pub(super) struct Sums {
    pub squares: Array,
    /// The squares again, if they were not asked for.
    pub amplitudes: Array,
    pub weight: Array,
    pub form: Array,
    pub shell: Array,
    pub radii: Array,
}

impl Sums {
    /// The shader writes the padded squares, any padded amplitudes, and the four sums that don't depend on q.
    pub fn columns(piece: &Piece, with_amplitudes: bool) -> usize {
        piece.padded_count() * (1 + usize::from(with_amplitudes)) + 4
    }

    fn split(totals: &Array, piece: &Piece) -> Result<Self> {
        let (end, count) = (totals.shape()[1] - 4, piece.count);
        let columns = |first: usize, count: usize| totals.slice(s![.., first..first + count]);
        Ok(Self {
            squares: columns(0, count)?,
            amplitudes: columns(end - piece.padded_count(), count)?,
            weight: columns(end, 1)?,
            form: columns(end + 1, 1)?,
            shell: columns(end + 2, 1)?,
            radii: columns(end + 3, 1)?,
        })
    }
}

/// The arguments of the kernel in `shaders/sas/mesh.wgsl`.
pub(super) struct Launch<'a> {
    arrays: [&'a Array; 4],
    counts: [usize; 8],
    extents: [f64; 2],
}

impl Launch<'_> {
    const ARRAYS: [&'static str; 4] = ["sas_q", "sas_mesh", "sas_gauss_rules", "sas_partials"];
    const COUNTS: [&'static str; 8] = [
        "sas_headers",
        "sas_columns",
        "sas_rungs",
        "sas_mesh_parts",
        "sas_polar_parts",
        "sas_azimuth_parts",
        "sas_first_part",
        "sas_slots",
    ];
    const EXTENTS: [&'static str; 2] = ["sas_diameter", "sas_width"];

    pub fn declare(kernel: RawKernel) -> RawKernel {
        let [inputs @ .., output] = Self::ARRAYS;
        let kernel = inputs.into_iter().fold(kernel, RawKernel::input).output(output).contiguous(true);
        let kernel = Self::COUNTS.iter().fold(kernel, |kernel, name| kernel.parameter(name, DType::U32));
        Self::EXTENTS.iter().fold(kernel, |kernel, name| kernel.parameter(name, DType::F32))
    }

    /// A launch of no invocations compiles the kernel.
    pub fn compile(kernel: &RawKernel, device: &Device, precision: Precision) -> Result<()> {
        let (input, output) = (precision.upload(device, &[0.0], &[1])?, precision.upload(device, &[0.0], &[1])?);
        let arrays = [&input.reshape(&[1, 1])?, &input, &input, &output];
        Launch { arrays, counts: [0; 8], extents: [0.0; 2] }.run(kernel, &[0])
    }

    fn run(&self, kernel: &RawKernel, size: &[usize]) -> Result<()> {
        let arrays = Self::ARRAYS.into_iter().zip(self.arrays.map(Operand::from));
        let counts = Self::COUNTS.into_iter().zip(self.counts.map(|count| Operand::from(count as u64)));
        let extents = Self::EXTENTS.into_iter().zip(self.extents.map(Operand::from));
        kernel.launch(size, &arrays.chain(counts).chain(extents).collect::<Vec<_>>())
    }
}

/// As much of the meshes of consecutive sets as one upload holds.
#[derive(Default)]
struct Block {
    first_set: usize,
    rows: Vec<f64>,
    headers: Vec<f64>,
    extents: [f64; 2],
}

pub(super) struct Averager<'a> {
    form: &'a Form,
    piece: &'a Piece,
    workspace: &'a mut Workspace,
    sets: &'a [Values],
    variant: Variant,
    layout: Layout,
    columns: usize,
    block: Block,
    totals: Option<Array>,
}

impl<'a> Averager<'a> {
    pub fn new(
        form: &'a Form,
        piece: &'a Piece,
        workspace: &'a mut Workspace,
        sets: &'a [Values],
        with_amplitudes: bool,
    ) -> Self {
        let variant = form.program.variant(piece.q.device(), piece.is_2d);
        let layout = Layout::new(form.program.table(), form.program.form_factor(), variant.is_2d);
        let columns = Sums::columns(piece, with_amplitudes);
        Self { form, piece, workspace, sets, variant, layout, columns, block: Block::default(), totals: None }
    }

    fn device(&self) -> &'a Device {
        self.piece.q.device()
    }

    pub fn run(mut self, sampling: Sampling, fineness: &[f64]) -> Result<Sums> {
        let (Layout { row, header }, room) = (self.layout, room(self.device()));
        let is_isotropic = self.form.program.form_factor().symmetry == Symmetry::Isotropic;
        for (set, values) in self.sets.iter().enumerate() {
            let mesh = Mesh::new(self.form, values, self.variant.is_2d, sampling, fineness)?;
            let extents = if self.variant.is_2d || is_isotropic { [0.0; 2] } else { mesh.extents()? };
            if self.block.rows.len() + self.block.headers.len() + header + row > room && set > 0 {
                self.flush(false)?;
            }
            self.open(set, &mesh, extents);
            mesh.for_each_row(self.layout, &mut |numbers| {
                if self.block.rows.len() + self.block.headers.len() + row > room {
                    self.flush(false)?;
                    self.open(set, &mesh, extents);
                }
                let Block { rows, headers, .. } = &mut self.block;
                rows.extend_from_slice(numbers);
                let last = headers.len() - header;
                headers[last + 1] += 1.0;
                Ok(())
            })?;
        }
        self.flush(true)?;
        let (totals, dtype) = (self.totals.expect("a flush leaves totals"), self.form.program.precision().dtype());
        Sums::split(&if totals.dtype() == dtype { totals } else { totals.astype(dtype)?.eval()?.clone() }, self.piece)
    }

    fn open(&mut self, set: usize, mesh: &Mesh, extents: [f64; 2]) {
        let block = &mut self.block;
        if block.headers.is_empty() {
            block.first_set = set;
        }
        block.headers.extend([(block.rows.len() / self.layout.row) as f64, 0.0].into_iter().chain(mesh.fixed()));
        block.extents = [0, 1].map(|index| block.extents[index].max(extents[index]));
    }

    /// The longest loops that any invocation would have if it worked alone, and the rungs that they need.
    fn loops(&self, block: &Block) -> Result<(Loops, usize)> {
        let program = &self.form.program;
        let mesh = block.headers.chunks(self.layout.header).map(|header| header[1] as usize).max().unwrap_or(0);
        let symmetry = program.form_factor().symmetry;
        if symmetry == Symmetry::Isotropic || self.variant.is_2d {
            return Ok((Loops { mesh, polar: 1, azimuth: 1 }, 0));
        }
        let phases = block.extents.map(|extent| extent * self.piece.largest_q);
        let [polar, azimuth] = phases.map(|phase| points_needed(phase, program.precision()));
        let rung = (0..=LAST_RUNG).find(|&rung| rung_size(rung) as f64 >= polar).ok_or_else(|| {
            let (name, phase) = (program.name(), phases[0]);
            error!(Limit, "{name}: q times the diameter is {phase:.3e}, and orientations can be averaged only to 5e5")
        })?;
        let azimuth = match symmetry {
            Symmetry::Triaxial => (azimuth.ceil() as usize).saturating_mul(quadrants(program.table())),
            _ => 1,
        };
        Ok((Loops { mesh, polar: rung_size(rung), azimuth }, rung + 1))
    }

    fn rules(&mut self, rungs: usize) -> Result<Array> {
        if let Some((held, rules)) = &self.workspace.rules
            && *held >= rungs
        {
            return Ok(rules.clone());
        }
        // A fit's sizes drift, so leave room for a doubling.
        let (program, rungs) = (&self.form.program, if rungs == 0 { 0 } else { (rungs + 4).min(LAST_RUNG + 1) });
        let mut table = ladder::table(&program.form_factor().outline.gauss_rules, rungs);
        table.resize(table.len().max(1), 0.0);
        let rules = program.precision().upload(self.device(), &table, &[table.len()])?;
        Ok(self.workspace.rules.insert((rungs, rules)).1.clone())
    }

    fn partials(&mut self, size: usize) -> Result<Array> {
        if self.workspace.partials.as_ref().is_none_or(|partials| partials.size() < size) {
            let length = size.next_power_of_two().min(room(self.device())).max(size);
            self.workspace.partials = Some(self.device().empty(&[length], self.form.program.precision().dtype())?);
        }
        self.workspace.partials.as_ref().expect("it has just been made").slice(s![..size])
    }

    fn flush(&mut self, is_last: bool) -> Result<()> {
        let (mut block, device, program) = (std::mem::take(&mut self.block), self.device(), &self.form.program);
        let (sets, tiles) = (block.headers.len() / self.layout.header, self.piece.padded_count() / self.variant.tile);
        let ((loops, rungs), has_loops) = (self.loops(&block)?, program.form_factor().outline.has_loops);
        let (parts, steps) = loops.cut(sets * tiles, device, has_loops);
        let total = parts.product();
        ensure!(total < 1 << 31, Limit, "{}: the average has {:e} terms for each q", program.name(), loops.product());

        let headers = block.rows.len();
        block.rows.append(&mut block.headers);
        let mesh = program.precision().upload(device, &block.rows, &[block.rows.len()])?;
        let rules = self.rules(rungs)?;
        let work = (steps * self.variant.tile) as u64 * if has_loops { WORK_WITH_LOOPS } else { WORK };
        let kernel = RawKernel::clone(&program.kernel(self.variant)).work_per_invocation(work);
        let most = (room(device) / (sets * self.columns)).max(1);
        for first in (0..total).step_by(most) {
            let slots = most.min(total - first);
            // A rule's length depends on q, so invocations that run in step had better share their q.
            let lanes = if rungs > 0 { Tuning::of(device).lanes.min(1 << slots.ilog2()) } else { 1 };
            let partials = self.partials(sets * slots * self.columns)?;
            let counts = [headers, self.columns, rungs, parts.mesh, parts.polar, parts.azimuth, first, slots];
            let launch = Launch { arrays: [&self.piece.q, &mesh, &rules, &partials], counts, extents: block.extents };
            launch.run(&kernel, &[lanes, tiles, sets * slots.div_ceil(lanes)])?;
            let sums = match slots {
                1 => partials.reshape(&[sets, self.columns])?,
                _ => partials.reshape(&[sets, slots, self.columns])?.sum(1)?,
            };
            let is_all = sets == self.sets.len() && slots == total && is_last;
            self.add(block.first_set, sums, is_all)?;
        }
        Ok(())
    }

    /// Many passes add up in float64.
    fn add(&mut self, first_set: usize, sums: Array, is_all: bool) -> Result<()> {
        let totals = match &self.totals {
            Some(totals) => totals,
            None if is_all => {
                self.totals = Some(sums);
                return Ok(());
            }
            None => self.totals.insert(self.piece.q.device().zeros(&[self.sets.len(), self.columns], DType::F64)?),
        };
        totals.slice(s![first_set..first_set + sums.shape()[0]])?.update(Op::Add, sums)
    }
}
