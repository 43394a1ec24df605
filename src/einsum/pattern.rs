//! Reusable two-operand plans, with prefactors.

use std::fmt;

use super::network::Sizes;
use super::pair::{Labelled, Update, contract};
use super::parse::Label;
use crate::array::{Array, Readable, Writable, with_operands};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::layout::Tuple;

/// The textbook operation that a pattern of labels amounts to. The kernel is chosen later, from sizes and strides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PlanKind {
    /// The sum of an elementwise product.
    Dot,
    /// An elementwise product.
    DirectProduct,
    /// An outer product.
    Ger,
    /// A matrix times a vector.
    Gemv,
    /// A matrix times a matrix.
    Gemm,
    /// Products or sums for each index of a label that both operands and the result have. [`Plan::kind`] calls
    /// these generic.
    Batched,
    /// Anything else.
    Generic,
}

impl fmt::Display for PlanKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Dot => "dot",
            Self::DirectProduct => "direct product",
            Self::Ger => "ger",
            Self::Gemv => "gemv",
            Self::Gemm => "gemm",
            Self::Batched => "batched",
            Self::Generic => "generic",
        })
    }
}

/// A pattern of labels for two inputs and an output. It knows no shapes, dtype or device, so it serves any operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Plan {
    c: Vec<Label>,
    a: Vec<Label>,
    b: Vec<Label>,
}

/// Plans `C = c_pre * C + ab_pre * sum(A * B)`. The output's labels come first, and each character names one axis.
///
/// ```
/// let device = ndgpu::default_device()?;
/// let a = device.array(&[1.0, 2.0, 3.0, 4.0], &[2, 2])?;
/// let c = device.ones(&[2, 2], a.dtype())?;
/// ndgpu::compile_plan("ij", "ik", "kj").execute(0.5, &c, 2, &a, &a)?;
/// assert_eq!(c.to_vec::<f64>()?, [14.5, 20.5, 30.5, 44.5]);
/// # Ok::<(), ndgpu::Error>(())
/// ```
pub fn compile_plan(c: &str, a: &str, b: &str) -> Plan {
    let [c, a, b] = [c, a, b].map(|labels| labels.chars().map(Label::Letter).collect());
    Plan { c, a, b }
}

/// Whether `run` stands in `labels` side by side and in order.
fn contains_run(labels: &[Label], run: &[Label]) -> bool {
    run.is_empty() || labels.windows(run.len()).any(|window| window == run)
}

impl Plan {
    /// What the pattern amounts to.
    pub fn kind(&self) -> PlanKind {
        let Self { c, a, b } = self;
        let repeats = |labels: &&Vec<Label>| (1..labels.len()).any(|place| labels[..place].contains(&labels[place]));
        let among = |labels: &[Label], others: &[Label]| -> Vec<Label> {
            labels.iter().copied().filter(|label| others.contains(label)).collect()
        };
        let (links, a_free, b_free) = (among(a, b), among(a, c), among(b, c));
        let is_a_product = among(&links, c).is_empty()
            && a.len() == a_free.len() + links.len()
            && b.len() == b_free.len() + links.len()
            && c.len() == a_free.len() + b_free.len()
            && [(a, &links), (b, &links), (a, &a_free), (c, &a_free), (b, &b_free), (c, &b_free)]
                .iter()
                .all(|(labels, run)| contains_run(labels, run));
        match () {
            () if [c, a, b].iter().any(repeats) => PlanKind::Generic,
            () if c.is_empty() && a == b => PlanKind::Dot,
            () if c == a && a == b => PlanKind::DirectProduct,
            () if !is_a_product => PlanKind::Generic,
            () if links.is_empty() => PlanKind::Ger,
            () if a_free.is_empty() || b_free.is_empty() => PlanKind::Gemv,
            () => PlanKind::Gemm,
        }
    }

    /// Computes `c = c_pre * c + ab_pre * sum(a * b)`, summed over every label that `c` lacks.
    ///
    /// The three share one dtype, and `c` may overlap the inputs. `c_pre = 0` overwrites `c`, NaNs and all. A label
    /// repeated in an input reads its diagonal, and in the output it sends the sums to the diagonal. The result is
    /// broadcast along a label that only the output has. With no output labels, `c` is any array of one element.
    pub fn execute(
        &self,
        c_pre: impl Into<Scalar>,
        c: impl Writable,
        ab_pre: impl Into<Scalar>,
        a: impl Readable,
        b: impl Readable,
    ) -> Result<()> {
        with_operands(c, a, b, |c, a, b| self.run(c_pre.into(), c, ab_pre.into(), a.clone(), b.clone()))
            .map_err(|error| error.during("execute"))
    }

    fn run(&self, c_pre: Scalar, c: &Array, ab_pre: Scalar, a: Array, b: Array) -> Result<()> {
        let dtype = c.dtype();
        ensure!(
            a.dtype() == dtype && b.dtype() == dtype,
            DType,
            "C is {dtype}, A is {} and B is {}, but they must share one dtype",
            a.dtype(),
            b.dtype()
        );
        let mut c = c.clone();
        if self.c.is_empty() {
            ensure!(c.size() == 1, Shape, "a scalar result needs one element, but C has shape {}", Tuple(c.shape()));
            c = c.with_layout(c.layout().select_axes(&[]));
        }
        c.device().ensure_same(a.device())?;
        c.device().ensure_same(b.device())?;
        let mut table = Sizes::default();
        let a_labels = table.learn("A", &self.a, a.shape())?;
        let b_labels = table.learn("B", &self.b, b.shape())?;
        let c_labels = table.learn("C", &self.c, c.shape())?;
        let [a, b, c] =
            [(a, &a_labels), (b, &b_labels), (c, &c_labels)].map(|(array, labels)| Labelled { array, labels });
        let update = Update {
            c_factor: prefactor(c_pre, dtype)?,
            ab_factor: prefactor(ab_pre, dtype)?,
            scratch_bytes: u64::MAX,
        };
        contract(&c, &a, Some(&b), &table.sizes, update)
    }
}

fn prefactor(value: Scalar, dtype: DType) -> Result<Scalar> {
    value.as_factor_for(dtype).map_err(|error| error.during("a prefactor"))
}
