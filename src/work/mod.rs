//! Units of work, as plain data.
//!
//! Every function ends in a [`Work`]: a kind, and the operands that it reads and writes. Code above `array/` makes one
//! over arrays, and so needs to know nothing of locks, deferral or aliasing. The write guard turns it into units over
//! regions of buffers, and `kernel::run` is the one place that runs those. Nothing here needs a device.

mod explain;
#[cfg(feature = "linalg")]
pub(crate) mod factor;
#[cfg(feature = "fft")]
pub(crate) mod fft;
#[cfg(feature = "scipy")]
pub(crate) mod image;
mod print;
mod raw;
#[cfg(feature = "linalg")]
pub(crate) mod spectral;

use smallvec::{SmallVec, smallvec};

pub use explain::explain;
pub(crate) use explain::note;
pub(crate) use raw::{RawCall, Role, Signature};

use crate::dtype::{Bits, DType, Scalar};
use crate::error::Result;
use crate::expr::{Formula, Op, Value};

/// The elements in one word of a packed mask.
pub(crate) const MASK_WORD: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Work<'a, Operand> {
    pub kind: Kind<'a>,
    pub inputs: SmallVec<[Operand; 3]>,
    pub outputs: SmallVec<[Operand; 1]>,
}

/// What is done with the operands. A formula reads the inputs in order, and they all have one shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind<'a> {
    /// Fills the one output, which spans its buffer, with the host's bytes.
    Upload(&'a [u8]),
    /// Copies the one input to the one output, and casts it if their dtypes differ.
    Copy,
    /// The formula's tables, of any shape, follow its inputs.
    Map(&'a Formula),
    /// Folds a formula over the box `shape`. Its first axes are those of the outputs, and the rest are reduced.
    /// Outputs past the combiner's have the box's shape, and are stored as a map's are. Tables follow the inputs.
    Reduce { formula: &'a Formula, combiner: &'a Combiner, shape: &'a [usize] },
    /// Running totals of a formula of at least one input, along the last axis. `combine` takes an earlier set of
    /// accumulators and then a later one, and must be associative. The outputs receive the first accumulators.
    Scan { formula: &'a Formula, combine: &'a Formula },
    /// A stable sort of the one input along its last axis. A second output receives the uint32 indices that the
    /// elements came from. The outputs are C-ordered and fill their buffers.
    Sort { descending: bool },
    /// From each row of a matrix, the elements that a sort would put at the ranks in the second input. That and the
    /// C-ordered output have a row for each. `kernel::sort` says which shapes it takes.
    #[cfg(feature = "radix")]
    Select,
    /// Like [`Sort`](Self::Sort), except that elements which lie between the same two pivots may stay as they are. The
    /// second input is what [`Select`](Self::Select) gave for the rows.
    #[cfg(feature = "radix")]
    Partition { descending: bool },
    /// Where each element of the second input belongs in the first, which is sorted, contiguous and not empty.
    Search { after_equals: bool },
    /// The formula of all inputs but the last gives int64 positions in the last one's buffer, which are read.
    /// Where a position lies outside that input's span, the output is left as it is.
    Gather(&'a Formula),
    /// The formula of at least one input gives int64 positions in the output's buffer, and what goes there.
    /// Positions outside the output's span are skipped.
    Scatter { formula: &'a Formula, deposit: Deposit },
    /// Like a scatter, but `step` gets the element that is there and the formula's second output. It goes along the
    /// inputs' first axis in order. Positions may be equal only along that axis.
    #[cfg(feature = "ufuncs")]
    Update { formula: &'a Formula, step: &'a Formula },
    /// Merges into bins. The formula of at least one vector gives what `binning` takes, and then any terms. Without
    /// those it counts, in uint32. The output has the layout that `kernel::tally` asks for, and its columns merge to
    /// the totals.
    Tally { formula: &'a Formula, binning: Binning, combiner: &'a Combiner },
    /// Takes ranges of the first input's first axis into the rows of the first output: `step` gets the row and then an
    /// element. Two more inputs hold each row's uint32 start and end, which are below 2³¹. A second output has the
    /// first input's shape, and receives the row after each step in order.
    #[cfg(feature = "ufuncs")]
    Fold { step: &'a Formula, how: Folding<'a> },
    /// Packs a vector of bools into uint32 words, lowest bit first. The second output counts each word's set bits.
    Pack,
    /// The inputs are a [packed](Self::Pack) mask, its uint64 running counts, and an array along whose first axis it
    /// selects. With no array, the int64 indices are selected.
    Compact,
    /// The reverse of [`Compact`](Self::Compact): the third input goes where the mask is true.
    Expand,
    /// Sums of products of one or two inputs, of any dtypes. They have the output's axes and then those that are
    /// summed, with a stride of zero along any that they lack.
    Contract(Update),
    /// A formula of taps. Each input is a field, seen from the centres, so that it has the outputs' shape.
    #[cfg(feature = "stencil")]
    Stencil { formula: &'a Formula, taps: &'a [Tap], steps: Steps<'a> },
    /// A step of a Fourier transform.
    #[cfg(feature = "fft")]
    Fft(&'a fft::Fft),
    /// A step of a factorisation, or of a triangular solve.
    #[cfg(feature = "linalg")]
    Factor(&'a factor::Factor),
    /// A step of an eigenvalue or singular value decomposition.
    #[cfg(feature = "linalg")]
    Spectral(&'a spectral::Spectral),
    /// A step of a filter, or of other work on images and points.
    #[cfg(feature = "scipy")]
    Image(&'a image::Image<'a>),
    /// A user's WGSL. The inputs and the outputs are each in the order that it declares them.
    #[cfg(feature = "kernels")]
    Raw(RawCall<'a>),
}

/// Which inputs a kind of work can read from the buffer that it writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Aliasing {
    None,
    /// The very elements that it writes, or none of them.
    Elementwise,
    /// Any, since it copies them itself.
    Any,
}

impl Kind<'_> {
    /// Whether it stores every element of its outputs, and reads none except as a declared input.
    pub fn overwrites(&self) -> bool {
        match self {
            Self::Gather(_) | Self::Scatter { .. } | Self::Expand => false,
            #[cfg(feature = "ufuncs")]
            Self::Fold { .. } | Self::Update { .. } => false,
            #[cfg(feature = "kernels")]
            Self::Raw(_) => false,
            Self::Contract(update) => update.c_factor.is_zero(),
            #[cfg(feature = "fft")]
            Self::Fft(step) => step.overwrites(),
            #[cfg(feature = "linalg")]
            Self::Factor(step) => step.overwrites(),
            #[cfg(feature = "linalg")]
            Self::Spectral(step) => step.overwrites(),
            #[cfg(feature = "scipy")]
            Self::Image(step) => step.overwrites(),
            _ => true,
        }
    }

    pub fn aliasing(&self) -> Aliasing {
        match self {
            Self::Copy | Self::Map(_) => Aliasing::Elementwise,
            // Its positions hold only in the output's own buffer, so it can't write to a temporary.
            Self::Scatter { .. } => Aliasing::Any,
            #[cfg(feature = "ufuncs")]
            Self::Update { .. } => Aliasing::Any,
            // It updates one block of a matrix from others.
            #[cfg(feature = "linalg")]
            Self::Factor(_) => Aliasing::Any,
            _ => Aliasing::None,
        }
    }
}

impl<'a, Operand> Work<'a, Operand> {
    pub fn new(
        kind: Kind<'a>,
        inputs: impl IntoIterator<Item = Operand>,
        outputs: impl IntoIterator<Item = Operand>,
    ) -> Self {
        Self { kind, inputs: inputs.into_iter().collect(), outputs: outputs.into_iter().collect() }
    }
}

/// How partial results are merged. It must be associative and commutative, up to rounding.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Combiner {
    /// Takes one set of accumulators and then another, and gives the merged set.
    pub formula: Formula,
    /// For each accumulator, the value that merging leaves the other side unchanged by.
    pub identities: SmallVec<[Bits; 2]>,
}

impl Combiner {
    /// One accumulator, merged by a binary operation.
    pub fn new(op: Op, dtype: DType, identity: Bits) -> Result<Self> {
        let mut formula = Formula::default();
        let operands = [0, 1].map(|number| Value::Node(formula.input(number, dtype)));
        let merged = formula.apply(op, &operands)?;
        formula.program.outputs.push(merged);
        Ok(Self { formula, identities: smallvec![identity] })
    }

    /// Its formula as a reduction's kernel has it, for inlining in another.
    pub fn keeping_subnormals(&self) -> Formula {
        Formula { program: self.formula.program.keeping_subnormals(), ..self.formula.clone() }
    }
}

/// What a scatter does at a position, which is the first output of its formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Deposit {
    /// The second output is stored. No position comes twice.
    Store,
    /// The second output is stored by whichever index has the greatest third, a uint32.
    StoreLast,
    /// The second output is merged in by an operation that [is atomic](Self::is_atomic) for the target's dtype.
    Atomic(Op),
}

impl Deposit {
    /// Whether WGSL's atomics on 32-bit words can do it, with one result in any order.
    pub fn is_atomic(op: Op, dtype: DType) -> bool {
        match op {
            Op::Add | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor => dtype.is_integer() && dtype.itemsize() >= 4,
            Op::Maximum | Op::Minimum => dtype == DType::U32,
            _ => false,
        }
    }
}

/// How a tally finds an element's bin. An element outside all bins is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binning {
    /// It is the bin's uint32 number.
    Numbers,
    /// Two more inputs hold each bin's lower and upper edge, in the element's dtype.
    Edges,
    /// The same, and the edges are evenly spaced but for rounding.
    EvenEdges,
}

/// In what order a fold takes the elements of a range.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg(feature = "ufuncs")]
pub(crate) enum Folding<'a> {
    /// Any, since its step is this combiner's.
    Tree(&'a Combiner),
    /// From the first to the last. No range is longer than `longest`, and the mean length is an estimate.
    InOrder { longest: usize, mean: usize },
}

/// A contraction stores `c_factor * c + ab_factor * sum(a * b)` in `c`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Update {
    /// Zero overwrites the output, so that a NaN there is lost.
    pub c_factor: Scalar,
    pub ab_factor: Scalar,
    /// What packed operands and partial sums may take. A few kilobytes are used even if it is less.
    pub scratch_bytes: u64,
}

/// One input of a stencil's formula: a cell of one field, at an offset from the centre.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg(feature = "stencil")]
pub(crate) struct Tap {
    pub field: usize,
    pub offset: crate::layout::Strides,
}

/// The time steps that a stencil takes in one pass over memory.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg(feature = "stencil")]
pub(crate) struct Steps<'a> {
    pub count: usize,
    /// After each step, output `n` replaces the field `feeds[n]`.
    pub feeds: &'a [usize],
    /// Whether cells outside the box keep their values through the steps between. If not the formula holds
    /// everywhere, and the fields must be valid as far around the box as that many steps reach.
    pub keeps_rim: bool,
}

#[cfg(feature = "stencil")]
impl Steps<'_> {
    pub const ONE: Self = Self { count: 1, feeds: &[], keeps_rim: false };
}
