//! Prints a unit of work on one line, for the log.

use std::fmt::{Display, Formatter, Result};

use super::{Kind, Update, Work};
use crate::layout::Tuple;
use crate::wgsl::list;

impl Display for Kind<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Upload(bytes) => write!(f, "upload {} bytes", bytes.len()),
            Self::Copy => write!(f, "copy"),
            Self::Map(formula) => write!(f, "map {{{formula}}}"),
            Self::Reduce { formula, combiner, shape } => {
                write!(f, "reduce {{{formula}}} over {} by {{{}}}", Tuple(shape), combiner.formula)
            }
            Self::Scan { formula, combine } => write!(f, "scan {{{formula}}} by {{{combine}}}"),
            Self::Sort { descending } => write!(f, "sort {}", if *descending { "down" } else { "up" }),
            #[cfg(feature = "radix")]
            Self::Select => write!(f, "select"),
            #[cfg(feature = "radix")]
            Self::Partition { descending } => write!(f, "partition {}", if *descending { "down" } else { "up" }),
            Self::Search { after_equals } => write!(f, "search {}", if *after_equals { "right" } else { "left" }),
            Self::Gather(formula) => write!(f, "gather {{{formula}}}"),
            Self::Scatter { formula, deposit } => write!(f, "scatter {{{formula}}} by {deposit:?}"),
            Self::Tally { formula, .. } => write!(f, "tally {{{formula}}}"),
            #[cfg(feature = "ufuncs")]
            Self::Fold { step, .. } => write!(f, "fold by {{{step}}}"),
            #[cfg(feature = "ufuncs")]
            Self::Update { formula, step } => write!(f, "update {{{formula}}} by {{{step}}}"),
            Self::Pack => write!(f, "pack"),
            Self::Compact => write!(f, "compact"),
            Self::Expand => write!(f, "expand"),
            Self::Contract(Update { c_factor, ab_factor, .. }) => write!(f, "contract {c_factor} c + {ab_factor} ab"),
            #[cfg(feature = "stencil")]
            Self::Stencil { formula, taps, steps } => {
                let taps = list(*taps, |tap| format!("{}{:?}", tap.field, tap.offset));
                write!(f, "stencil {{{formula}}} of {taps}, {} at a time", steps.count)
            }
            #[cfg(feature = "fft")]
            Self::Fft(step) => write!(f, "fft {step:?}"),
            #[cfg(feature = "linalg")]
            Self::Factor(step) => write!(f, "factor {step:?}"),
            #[cfg(feature = "linalg")]
            Self::Spectral(step) => write!(f, "spectral {step:?}"),
            #[cfg(feature = "scipy")]
            Self::Image(step) => write!(f, "{step}"),
            #[cfg(feature = "kernels")]
            Self::Raw(call) => write!(f, "raw over {}", Tuple(call.size)),
        }
    }
}

impl<Operand: Display> Display for Work<'_, Operand> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let (inputs, outputs) = (list(&self.inputs, Operand::to_string), list(&self.outputs, Operand::to_string));
        write!(f, "{}: [{inputs}] -> [{outputs}]", self.kind)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DType;
    use crate::expr::{Formula, Op, Value};
    use crate::work::Combiner;

    fn scaled(factor: f64) -> Formula {
        let mut formula = Formula::default();
        let x = formula.input(0, DType::F32);
        let product = formula.apply(Op::Multiply, &[x.into(), Value::Scalar(factor.into())]).unwrap();
        formula.program.outputs.push(product);
        formula
    }

    #[test]
    fn work_is_printed_and_compared_with_no_device() {
        let adding = Combiner::new(Op::Add, DType::F32, [0; 4]).unwrap();
        let formulas = [2.0, 2.0, 3.0].map(scaled);
        let [first, same, other] = formulas
            .each_ref()
            .map(|formula| Work::new(Kind::Reduce { formula, combiner: &adding, shape: &[5, 7] }, ["x"], ["total"]));
        assert!(first == same && first != other);
        assert_eq!(
            first.to_string(),
            "reduce {v2 = multiply(x0, 2.0); v2} over (5, 7) by {v2 = add(x0, x1); v2}: [x] -> [total]"
        );
    }
}
