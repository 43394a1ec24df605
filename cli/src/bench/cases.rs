//! The benchmark's rows. benches/run.py takes them from here too.

use ndgpu::{Array, DType, Order, Result};
use serde::{Deserialize, Serialize};

use super::contraction::Contraction;
use super::cross::Cross;
use super::tccg;

/// The row whose rate the TCCG rows are compared with.
pub const MATMUL: &str = "matmul 1024^3";
pub const LARGE_MATMUL: &str = "matmul 4096^3";
pub const LARGE_WIDE_MATMUL: &str = "f64 matmul 4096^3";
/// The check of a contraction takes as many outputs as have this many products between them, within `SAMPLES`.
const SAMPLED_PRODUCTS: usize = 1 << 24;
const SAMPLES: (usize, usize) = (1 << 10, 1 << 18);

/// The peers and benches/harness/cases.py know each of these by its name in snake case.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Work {
    /// Of two matrices, two stacks of matrices, or a matrix and a vector.
    Matmul,
    /// Into a new array in C order.
    Einsum {
        subscripts: String,
    },
    Cross(Cross),
    Chain,
    Sum,
    #[serde(rename = "sum_axis_0")]
    SumAxis0,
    #[serde(rename = "sum_axis_1")]
    SumAxis1,
    Transpose,
    AddAndRead,
    Copy,
}

pub struct Case {
    pub name: String,
    pub work: Work,
    pub dtype: DType,
    pub shapes: Vec<Vec<usize>>,
}

/// The most telling come first, since a run may be short of time: the ceilings, and one row for each target.
pub fn all(tccg_mib: u16) -> Vec<Case> {
    use DType::{F32, F64};
    const MEBI: usize = 1 << 20;
    let case = |name: &str, work, dtype, operands, shape: &[usize]| Case {
        name: name.into(),
        work,
        dtype,
        shapes: vec![shape.into(); operands],
    };
    let cross = |radius, centre, weight, steps| Work::Cross(Cross { radius, centre, weight, steps });
    let mut cases = vec![
        case("copy 16M", Work::Copy, F32, 1, &[16 * MEBI]),
        case(MATMUL, Work::Matmul, F32, 2, &[1024, 1024]),
        case(LARGE_MATMUL, Work::Matmul, F32, 2, &[4096, 4096]),
        case("chain a*b+sin(c) 16M", Work::Chain, F32, 3, &[16 * MEBI]),
        case("sum 16M", Work::Sum, F32, 1, &[16 * MEBI]),
        case("transpose 4096^2", Work::Transpose, F32, 1, &[4096, 4096]),
        case("stencil 5-point 2048^2", cross(1, 0.6, 0.1, 1), F32, 1, &[2048; 2]),
        case(LARGE_WIDE_MATMUL, Work::Matmul, F64, 2, &[4096, 4096]),
        case("tiny add, read back", Work::AddAndRead, F32, 2, &[4]),
        case("stencil 100 steps 2048^2", cross(1, 0.6, 0.1, 100), F32, 1, &[2048; 2]),
        case("sum axis 0 4096^2", Work::SumAxis0, F32, 1, &[4096, 4096]),
        case("batched matmul 64 x 128^3", Work::Matmul, F32, 2, &[64, 128, 128]),
        Case { name: "matvec 4096^2".into(), work: Work::Matmul, dtype: F32, shapes: vec![vec![4096; 2], vec![4096]] },
        case("stencil 7-point 192^3", cross(1, 0.4, 0.1, 1), F32, 1, &[192; 3]),
        case("stencil radius 6 1024^2", cross(6, 0.01, 0.01, 1), F32, 1, &[1024; 2]),
        case("stencil radius 6 128^3", cross(6, 0.01, 0.01, 1), F32, 1, &[128; 3]),
        case("sum axis 1 4096^2", Work::SumAxis1, F32, 1, &[4096, 4096]),
        case("f64 chain a*b+sin(c) 4M", Work::Chain, F64, 3, &[4 * MEBI]),
        case("f64 sum 4M", Work::Sum, F64, 1, &[4 * MEBI]),
        case("f64 matmul 512^3", Work::Matmul, F64, 2, &[512, 512]),
    ];
    cases.extend(tccg::CONTRACTIONS.iter().zip(1..).map(|(&(subscripts, fixed), rank)| Case {
        name: format!("tccg {rank:02} {subscripts}"),
        work: Work::Einsum { subscripts: subscripts.into() },
        dtype: F32,
        shapes: tccg::shapes(subscripts, fixed, tccg_mib),
    }));
    cases
}

impl Case {
    /// The most that a value may be off, as a fraction of the largest one.
    pub fn tolerance(&self) -> f64 {
        match (&self.work, self.dtype) {
            (Work::Transpose | Work::Copy, _) => 0.0,
            (_, DType::F64) => 1e-12,
            _ => 1e-4,
        }
    }

    /// A software adapter takes many seconds over these, and so runs them only when they are named in full.
    pub fn is_for_gpus(&self) -> bool {
        [LARGE_MATMUL, LARGE_WIDE_MATMUL].contains(&self.name.as_str())
    }

    pub fn is_tccg(&self) -> bool {
        matches!(self.work, Work::Einsum { .. })
    }

    fn contraction(&self) -> Option<Contraction> {
        let subscripts = match &self.work {
            Work::Matmul => ["ik,k->i", "ik,kj->ij", "bik,bkj->bij"][self.shapes[1].len() - 1],
            Work::Einsum { subscripts } => subscripts,
            _ => return None,
        };
        Some(Contraction::new(subscripts, &self.shapes))
    }

    /// Of a contraction: two for each product.
    pub fn flops(&self) -> Option<f64> {
        self.contraction().map(|contraction| 2.0 * contraction.outputs() as f64 * contraction.terms() as f64)
    }

    /// A result in C order and the right answer, by plain loops. Of a large contraction, the same sample of each.
    pub fn with_expected(&self, result: Vec<f64>, x: &[Vec<f64>]) -> (Vec<f64>, Vec<f64>) {
        let Some(contraction) = self.contraction() else {
            return (result, self.work.expected(x, &self.shapes[0]));
        };
        let outputs = contraction.outputs();
        let samples = (SAMPLED_PRODUCTS / contraction.terms()).clamp(SAMPLES.0, SAMPLES.1);
        let places: Vec<usize> = if outputs <= samples {
            (0..outputs).collect()
        } else {
            let mut random = fastrand::Rng::with_seed(0);
            (0..samples).map(|_| random.usize(..outputs)).chain([0, outputs - 1]).collect()
        };
        let sample =
            if result.len() == outputs { places.iter().map(|&place| result[place]).collect() } else { Vec::new() };
        (sample, contraction.values(&x[0], &x[1], &places))
    }
}

/// One call of a row's work. It returns when the work is done.
pub type Call = Box<dyn Fn() -> Result<Outcome>>;

pub enum Outcome {
    OnDevice(Array),
    OnHost(Vec<f32>),
}

fn on_device(compute: impl Fn() -> Result<Array> + 'static) -> Call {
    Box::new(move || {
        let result = compute()?;
        result.eval()?.device().synchronize()?;
        Ok(Outcome::OnDevice(result))
    })
}

impl Work {
    pub fn prepare(self, x: Vec<Array>) -> Result<Call> {
        Ok(match self {
            Self::Matmul => on_device(move || ndgpu::matmul(&x[0], &x[1])),
            Self::Einsum { subscripts } => {
                on_device(move || ndgpu::einsum(&subscripts, &[&x[0], &x[1]])?.as_contiguous(Order::C))
            }
            Self::Cross(cross) => on_device(cross.prepare(&x[0])?),
            Self::Chain => on_device(move || ndgpu::add(ndgpu::multiply(&x[0], &x[1])?, ndgpu::sin(&x[2])?)),
            Self::Sum => on_device(move || x[0].sum(..)),
            Self::SumAxis0 => on_device(move || x[0].sum(0)),
            Self::SumAxis1 => on_device(move || x[0].sum(1)),
            Self::Transpose => on_device(move || x[0].t().copy_in(Order::C)),
            Self::AddAndRead => Box::new(move || ndgpu::add(&x[0], &x[1])?.to_vec().map(Outcome::OnHost)),
            Self::Copy => on_device(move || x[0].copy()),
        })
    }

    /// The right answer in C order, for inputs that all have this shape.
    fn expected(&self, x: &[Vec<f64>], shape: &[usize]) -> Vec<f64> {
        let (a, columns) = (&x[0], shape[shape.len() - 1]);
        let column = |j: usize| a[j..].iter().step_by(columns).copied();
        match self {
            Self::Matmul | Self::Einsum { .. } => unreachable!("contractions are sampled"),
            Self::Cross(cross) => cross.expected(a, shape),
            Self::Chain => (0..a.len()).map(|i| a[i] * x[1][i] + x[2][i].sin()).collect(),
            // In two levels, so that the loop's own rounding stays far below the tolerance.
            Self::Sum => vec![a.chunks(4096).map(|run| run.iter().sum::<f64>()).sum()],
            Self::SumAxis0 => (0..columns).map(|j| column(j).sum()).collect(),
            Self::SumAxis1 => a.chunks(columns).map(|row| row.iter().sum()).collect(),
            Self::Transpose => (0..columns).flat_map(column).collect(),
            Self::AddAndRead => a.iter().zip(&x[1]).map(|(a, b)| a + b).collect(),
            Self::Copy => a.clone(),
        }
    }
}
