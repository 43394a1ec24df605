//! Estimates of what a program costs to compile and to run.

use std::iter::Sum;
use std::ops::Add;

use super::op::{Effort, Op};
use super::program::{Program, Step};
use crate::dtype::DType;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Cost {
    /// About how many instructions it inlines to, which decides compile time.
    pub instructions: usize,
    /// About how many it runs, which decides how much fits one submission. Loops make this the larger.
    pub work: usize,
    /// At most this many loop iterations. The shader library keeps to these bounds.
    pub iterations: usize,
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            instructions: self.instructions + other.instructions,
            work: self.work + other.work,
            iterations: self.iterations + other.iterations,
        }
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), Add::add)
    }
}

/// The instructions that the dearest operation of a kind runs in software. In Direct3D's bytecode an emulated sum runs
/// 139, `exp` 3,568 and `log` 5,931. The others are scaled from those, by their counts when compiled for x86.
fn call_work(effort: Effort, dtype: DType, emulated: bool) -> usize {
    let (real, complex_factor) = match (effort, emulated) {
        // A correctly rounded quotient is made in integers at any precision.
        (Effort::Division, false) => (140, 4),
        (_, false) => (0, 0),
        (Effort::Bitwise | Effort::Basic, true) if dtype.is_integer() => (0, 0),
        (Effort::Bitwise, true) => (40, 4),
        (Effort::Basic, true) => (190, 6),
        (Effort::Division, true) => (300, 6),
        (Effort::Function, true) => (8000, 2),
        (Effort::Special, true) => (22_000, 1),
    };
    if dtype.is_complex() { real * complex_factor } else { real }
}

fn call_cost(effort: Effort, dtype: DType, native_wide: bool) -> Cost {
    let emulated = dtype.is_emulated(native_wide);
    let instructions = match (effort, emulated) {
        (Effort::Bitwise, false) => 2,
        (Effort::Bitwise, true) => 8,
        (Effort::Basic, false) => 2,
        (Effort::Basic, true) if dtype.is_integer() => 10,
        (Effort::Basic, true) => 80,
        (Effort::Division, false) => 20,
        (Effort::Division, true) => 150,
        (Effort::Function, false) => 80,
        (Effort::Function, true) => 1000,
        (Effort::Special, false) => 200,
        (Effort::Special, true) => 2000,
    };
    let iterations = match effort {
        Effort::Bitwise | Effort::Basic => 0,
        _ if dtype.is_complex() => 2048,
        _ if dtype.is_wide() => 512,
        _ => 64,
    };
    let factor = match dtype {
        DType::C64 | DType::C128 | DType::F16 => 4,
        _ => 1,
    };
    Cost {
        instructions: instructions * factor,
        work: call_work(effort, dtype, emulated).max(instructions * factor),
        iterations,
    }
}

/// A tight bound for the commonest functions of real numbers, so that a reduction of them can take long runs.
fn known_iterations(op: Op, dtype: DType, native_wide: bool) -> Option<usize> {
    use Op::{Divide, Exp, Exp2, Expm1, Log, Log1p, Log2, Log10, Reciprocal, Sqrt};
    match op {
        // Only emulated integers are divided bit by bit.
        Op::FloorDivide | Op::Remainder | Op::Fmod if dtype.is_integer() && !dtype.is_emulated(native_wide) => Some(0),
        _ if !dtype.is_float() => None,
        Op::Pow | Op::Atan2 | Op::Hypot | Op::Logaddexp if native_wide => Some(0),
        Divide | Reciprocal | Sqrt => Some(0),
        // Only emulated polynomials loop, over at most 19 terms.
        Exp | Exp2 | Expm1 | Log | Log2 | Log10 | Log1p => Some(if dtype.is_emulated(native_wide) { 24 } else { 0 }),
        _ => None,
    }
}

impl Program {
    pub fn cost(&self, native_wide: bool) -> Cost {
        let costs = self.nodes.iter().map(|node| match node.step {
            Step::Input(_) | Step::Scalar(_) | Step::Constant(_) => Cost::default(),
            Step::GradualSum(_) => {
                let sum = call_cost(Effort::Basic, node.dtype, native_wide);
                Cost { instructions: sum.instructions + 4, ..sum }
            }
            Step::Routine { routine, .. } => {
                let call = call_cost(Effort::Function, node.dtype, native_wide);
                let terms = known_iterations(Op::Log, DType::F64, !node.dtype.is_emulated(native_wide)).unwrap_or(0);
                Cost {
                    instructions: routine.length * call.instructions,
                    work: routine.calls * call.work,
                    iterations: routine.rounds + routine.polynomials * terms,
                }
            }
            Step::Load { .. } => Cost { instructions: 4, work: 16, iterations: 0 },
            Step::Require { .. } => call_cost(Effort::Bitwise, DType::U32, native_wide),
            Step::Cast(from) => {
                let dtypes = [self.dtype(from), node.dtype];
                let rounds = dtypes.iter().any(|dtype| dtype.is_inexact());
                let widest = if dtypes[0].is_wide() { dtypes[0] } else { dtypes[1] };
                call_cost(if rounds { Effort::Basic } else { Effort::Bitwise }, widest.real(), native_wide)
            }
            Step::Call(op, operands) => {
                let dtype = self.dtype(operands[op.arity() - 1]);
                let takes_root = dtype.is_complex() && matches!(op, Op::Abs | Op::Sign | Op::Sqrt);
                // The size of a complex number is a `hypot` of its parts.
                let dtype = if op == Op::Abs { dtype.real() } else { dtype };
                let cost = call_cost(if takes_root { Effort::Function } else { op.effort() }, dtype, native_wide);
                Cost { iterations: known_iterations(op, dtype, native_wide).unwrap_or(cost.iterations), ..cost }
            }
        });
        costs.sum()
    }
}
