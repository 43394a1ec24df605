//! The kernels in `shaders/sort/`. Each cuts the rows of a matrix into runs, and gives a run to an invocation or a team.

use smallvec::smallvec;

use super::key::Keys;
use crate::device::Device;
use crate::dtype::DType;
use crate::error::Result;
use crate::kernel::indexing::{begin_main, unravel};
use crate::kernel::map::{self, ACCESS_WORK};
use crate::kernel::subgroups::begin_main_in_subgroups;
use crate::kernel::window::single_steps;
use crate::kernel::{Access, Demand, Interface, Kernel, Launch, Plan, Region};
use crate::layout::{Layout, Order};
use crate::wgsl::{emit, expand, substitute};

/// The values of a digit, and so the invocations in a team that counts them.
pub(super) const BINS: usize = 256;
/// The elements that each member of a team holds at once.
pub(super) const TEAM_SLOTS: usize = 8;
/// Private memory is the quicker on a software adapter, but clearing a long array there takes minutes to compile.
const MAX_PRIVATE_BINS: usize = 2 * BINS;

macro_rules! shaders {
    ($($name:literal),+) => {
        concat!($(include_str!(concat!("../../../shaders/sort/", $name, ".wgsl"))),+)
    };
}

/// What a kernel does with a run. `in0` is always the run itself, but for `Pick`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Step {
    /// Sorts it into `out0`, and its indices into any `out1`. An invocation holds this many elements.
    Sort { slots: usize },
    /// Counts its digits into `out0`. They depend on the pivots `in1`, or else it notes in `out1` which bits vary.
    Count,
    /// Moves it to `out0` by digit, from the places in `in2`, and any indices from `in3` to `out1`. `in1` is the
    /// pivots, or the bits that vary.
    Deal,
    /// Counts into `out1` the digits of those with the prefixes `in1`. It keeps them in `out0`, and how many in `out2`.
    Sift,
    /// From the counts `in0` and the prefixes `in1`, updates a rank `out0`, and gives its prefix `out1` and value `out2`.
    Pick,
}

#[derive(Hash)]
struct Stage {
    step: Step,
    /// How many ranks or pivots a row has.
    ranks: usize,
    workgroup_size: usize,
    has_teams: bool,
    subgroups: bool,
}

impl Stage {
    /// Opens the entry point. It declares `run`, `first`, `count`, `member`, and each operand's position `at_…`.
    fn begin(&self, io: &Interface, has: impl Fn(&str) -> bool) -> String {
        let size = self.workgroup_size;
        let mut code = match self.step {
            Step::Deal => begin_main_in_subgroups(size, self.subgroups),
            _ => begin_main(size),
        };
        code += &match (self.has_teams, self.step) {
            (false, _) => format!(
                "let flat = group * {size}u + local;\nif flat >= params.extent0 * params.extent1 {{ return; }}\n\
                 let member = 0u;\n"
            ),
            // A team with no run can't leave, because of the barriers. It repeats the last, and stores nothing.
            (true, Step::Sort { .. }) => format!(
                "let team = (group * {size}u + local) / params.team;\nlet member = local & (params.team - 1u);\n\
                 let flat = min(team, params.extent0 * params.extent1 - 1u);\nlet has_run = flat == team;\n"
            ),
            (true, _) => "let flat = group;\nlet member = local;\n".into(),
        };
        code += &unravel("flat", &single_steps(2));
        emit!(code, "let run = params.origin1 + i1;\nlet first = run * params.run;");
        emit!(code, "let count = min(params.run, params.length - first);");
        (0..io.accesses.len())
            .for_each(|access| emit!(code, "let at_{} = {};", io.name(access), io.position(access, 0..2)));
        for (role, name) in [("guide", "in1"), ("origins", "in3"), ("indices", "out1")] {
            emit!(code, "let at_{role} = {};", if has(name) { format!("at_{name}") } else { "0u".into() });
        }
        code
    }

    /// What the templates call, and depends on the operands that there are.
    fn helpers(&self, has: impl Fn(&str) -> bool) -> String {
        let mut code = String::new();
        if matches!(self.step, Step::Sort { .. } | Step::Deal) {
            let store = if has("out1") { "store_out1(at, index);" } else { "" };
            emit!(code, "const HAS_INDICES = {};\nfn store_index(at: u32, index: u32) {{ {store} }}", has("out1"));
        }
        if self.step == Step::Deal {
            let load = if has("in3") { "if params.is_first == 0u { return load_in3(at); }\n" } else { "" };
            emit!(code, "fn load_index(at: u32, place: u32) -> u32 {{\n{load}return params.first_index + place;\n}}");
        }
        code += match (self.step, self.ranks) {
            (Step::Deal, 0) => "fn guide(word: u32) -> u32 { return load_in1(params.in1_offset + word); }\n",
            (Step::Count, 0) => {
                "fn guide(word: u32) -> u32 { return atomicLoad(&ATOMICS[params.out1_offset / 4u + word]); }\n\
                 fn report(word: u32, bits: u32) {\n\
                 if params.is_first != 0u && (bits & ~guide(word)) != 0u {\n\
                 atomicOr(&ATOMICS[params.out1_offset / 4u + word], bits);\n}\n}\n"
            }
            (Step::Count, _) => "fn report(word: u32, bits: u32) {}\n",
            (Step::Deal, _) | (Step::Sort { .. } | Step::Sift | Step::Pick, _) => "",
        };
        if self.step == Step::Deal && self.has_teams && !self.subgroups {
            emit!(code, "fn rank_digits(row: u32, local: u32, lanes: u32) {{ rank_by_marks(row, local % 32u); }}");
        }
        code
    }

    fn template(&self) -> String {
        let mut text = String::from(shaders!("key"));
        if matches!(self.step, Step::Count | Step::Deal) {
            text += if self.ranks == 0 { shaders!("by_digit") } else { shaders!("by_pivots") };
        }
        if matches!(self.step, Step::Count | Step::Sift) {
            text += if self.has_teams { shaders!("bins_team") } else { shaders!("bins_solo") };
        }
        text + match (self.step, self.has_teams) {
            (Step::Sort { .. }, false) => shaders!("ranks", "block_solo"),
            (Step::Sort { .. }, true) => shaders!("ranks", "block_team"),
            (Step::Count, _) => shaders!("count"),
            (Step::Deal, false) => shaders!("deal_solo"),
            (Step::Deal, true) if self.subgroups => shaders!("votes", "deal_team"),
            (Step::Deal, true) => shaders!("deal_team"),
            (Step::Sift, _) => shaders!("sift"),
            (Step::Pick, _) => shaders!("pick"),
        }
    }
}

impl Kernel for Stage {
    const NAME: &'static str = "sort";
    // Places and lengths that come from memory are clamped, and ranks within a run are a permutation for any keys.
    const IS_TRUSTED: bool = true;

    fn source(&self, io: &Interface) -> String {
        let find = |name: &str| (0..io.accesses.len()).find(|&access| io.name(access) == name);
        let has = |name: &str| find(name).is_some();
        let dtype = io.dtype(if self.step == Step::Pick { io.accesses.len() - 1 } else { 0 });
        let slots = if let Step::Sort { slots } = self.step { slots } else { TEAM_SLOTS };
        // A GPU needs several loads in flight to hide their latency.
        let loads = if self.has_teams { 4 } else { 1 };
        let bins = BINS * if self.step == Step::Sift { self.ranks } else { 1 };

        let mut code = Keys::declare(dtype);
        let (space, columns) =
            if bins <= MAX_PRIVATE_BINS { ("private", 1) } else { ("workgroup", self.workgroup_size) };
        let sizes = [("SLOT", slots), ("LOAD", loads), ("RANK", self.ranks), ("BIN", bins), ("COLUMN", columns)];
        sizes.iter().for_each(|(name, size)| emit!(code, "const {name}_COUNT = {size}u;"));
        emit!(code, "const GROUP = {}u;\n{}", self.workgroup_size, self.helpers(has));
        let pairs = || (0..slots).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
        let lists: [(&str, Vec<usize>); 7] = [
            ("KEY_WORDS", (0..Keys::words(dtype)).collect()),
            ("VALUE_WORDS", (0..dtype.itemsize().div_ceil(4)).collect()),
            ("SLOTS", (0..slots).collect()),
            ("EARLIER_SLOTS", pairs().map(|pair| pair.0).collect()),
            ("LATER_SLOTS", pairs().map(|pair| pair.1).collect()),
            ("LOADS", (0..loads).collect()),
            ("RANKS", (0..self.ranks).collect()),
        ];
        let template = lists.iter().fold(self.template(), |text, (name, values)| {
            let values: Vec<_> = values.iter().map(usize::to_string).collect();
            text.replace(&format!(" in {name}"), &format!(" in {}", values.join(" ")))
        });
        code += &expand(&template, io.native_wide).expect("the sort's templates are well formed");
        let atomics = format!("buffer{}", find("out1").and_then(|access| io.accesses[access].slot).unwrap_or(0));
        let begin = self.begin(io, has);
        substitute(&code, &[("T", dtype.suffix()), ("SPACE", space), ("ATOMICS", &atomics), ("BEGIN", &begin)])
    }
}

/// How the rows of a matrix are cut up and shared out. The box of a launch is rows, and runs in a row.
#[derive(Clone, Copy)]
pub(super) struct Runs {
    pub rows: usize,
    pub length: usize,
    pub run: usize,
    /// How many invocations share a run in workgroup memory, if they do.
    pub team: Option<usize>,
    pub workgroup_size: usize,
}

impl Runs {
    /// Runs that are long beside their `bins` counts, but enough to keep the device busy.
    pub fn for_counting(rows: usize, length: usize, bins: usize, device: &Device) -> Option<Self> {
        let (tuning, iterations) = (device.tuning(), device.limits().max_loop_iterations as usize);
        let share = (rows * length).div_ceil(tuning.busy_invocations);
        if tuning.coalesces {
            // A tile takes a few turns of short loops.
            let tiles = share.div_ceil(TEAM_SLOTS).clamp(1, (iterations / 16).min(32));
            return Some(Self { rows, length, run: tiles * TEAM_SLOTS * BINS, team: Some(BINS), workgroup_size: BINS });
        }
        let longest = iterations.checked_sub(3 * bins + 32).filter(|&longest| longest >= 4 * bins)?;
        // A workgroup's invocations run in lock step, so their runs are made even. At a power of two, they would
        // compete for the same lines of the cache.
        let run = length.div_ceil(length.div_ceil(share.clamp(4 * bins, longest))) | 16;
        let room = device.limits().max_workgroup_memory as usize / (2 * bins);
        Some(Self { rows, length, run, team: None, workgroup_size: tuning.workgroup_size.min(1 << room.ilog2()) })
    }

    pub fn count(&self) -> usize {
        self.length.div_ceil(self.run)
    }

    /// An operand with a row for each row. A run may touch `reach` elements, from `step` times its number.
    pub fn access(&self, matrix: &Region, step: usize, reach: usize, writes: bool) -> Access {
        let (shape, strides) = (smallvec![self.rows, self.count()], smallvec![matrix.layout.strides[0], step as isize]);
        let region = matrix.with_layout(Layout { offset: matrix.layout.offset, shape, strides });
        Access { writes, halo: (0, reach as isize - 1), within: Some(matrix.bytes()), ..Access::read(region) }
    }

    /// Each run touches its own elements.
    pub fn own(&self, matrix: &Region, writes: bool) -> Access {
        self.access(matrix, self.run, self.run.min(self.length), writes)
    }

    /// Each run may touch all its row.
    pub fn whole(&self, matrix: &Region, writes: bool) -> Access {
        self.access(matrix, 0, matrix.layout.shape[1], writes)
    }

    /// Likewise for uint32 elements that are updated atomically. They are bound as bytes, whose words are atomic.
    pub fn atomic(&self, matrix: &Region) -> Access {
        let Layout { offset, shape, strides } = &matrix.layout;
        let layout = Layout {
            offset: 4 * offset,
            shape: smallvec![shape[0], 4 * shape[1]],
            strides: smallvec![4 * strides[0], 1],
        };
        self.whole(&Region { dtype: DType::U8, ..matrix.with_layout(layout) }, true)
    }

    pub fn launch(
        &self,
        plan: &mut Plan,
        step: Step,
        ranks: usize,
        accesses: Vec<Access>,
        words: impl IntoIterator<Item = (&'static str, u32)>,
    ) -> Result<()> {
        let (Self { length, run, team, workgroup_size, .. }, has_teams) = (*self, self.team.is_some());
        let subgroups = step == Step::Deal && has_teams && plan.device().has_subgroups();
        let mut launch = Launch::new(accesses);
        let sizes = [("length", length), ("run", run), ("runs", self.count()), ("team", team.unwrap_or(1))];
        launch.words.extend(sizes.map(|(name, size)| (name, size as u32)).into_iter().chain(words));
        let touches = match step {
            Step::Sort { .. } => run * 8 * (run.ilog2() as usize + 1),
            Step::Deal => run * if has_teams { 32 } else { 8 },
            Step::Count | Step::Sift => run * (4 + ranks),
            Step::Pick => BINS,
        };
        let demand = Demand::per_step(&single_steps(2), workgroup_size / team.unwrap_or(1), touches * ACCESS_WORK);
        launch.plan(plan, &Stage { step, ranks, workgroup_size, has_teams, subgroups }, demand)
    }
}

/// The rows along the last axis as a matrix like `spare`, each contiguous. They are copied there if they must be.
pub(super) fn contiguous_rows(plan: &mut Plan, input: &Region, spare: &Region) -> Result<Region> {
    match input.layout.reshape(&spare.layout.shape) {
        Some(layout) if layout.strides[1] == 1 && input.dtype == spare.dtype => Ok(input.with_layout(layout)),
        _ => {
            map::copy(plan, input, &spare.with_layout(Layout::contiguous(&input.layout.shape, Order::C)))?;
            Ok(spare.clone())
        }
    }
}

/// A view of some columns of a matrix.
pub(super) fn columns(matrix: &Region, start: usize, length: usize) -> Region {
    matrix.with_layout(matrix.layout.narrow(1, start, length))
}
