//! The benchmark's rows. benches/run.py takes them from here too.

use ndgpu::stencil::{create_kernel, parse};
use ndgpu::{Array, DType, Order, Result, s};
use serde::{Deserialize, Serialize};

/// The peers and benches/harness/cases.py know each of these by its name in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    Matmul,
    FivePoint,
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
    pub name: &'static str,
    pub work: Work,
    pub dtype: DType,
    pub shapes: Vec<Vec<usize>>,
}

pub fn all() -> Vec<Case> {
    use DType::{F32, F64};
    const MEBI: usize = 1 << 20;
    let case =
        |name, work, dtype, operands, shape: &[usize]| Case { name, work, dtype, shapes: vec![shape.into(); operands] };
    vec![
        case("matmul 1024^3", Work::Matmul, F32, 2, &[1024, 1024]),
        case("stencil 5-point 2048^2", Work::FivePoint, F32, 1, &[2048, 2048]),
        case("chain a*b+sin(c) 16M", Work::Chain, F32, 3, &[16 * MEBI]),
        case("sum 16M", Work::Sum, F32, 1, &[16 * MEBI]),
        case("sum axis 0 4096^2", Work::SumAxis0, F32, 1, &[4096, 4096]),
        case("sum axis 1 4096^2", Work::SumAxis1, F32, 1, &[4096, 4096]),
        case("transpose 4096^2", Work::Transpose, F32, 1, &[4096, 4096]),
        case("tiny add, read back", Work::AddAndRead, F32, 2, &[4]),
        case("copy 16M", Work::Copy, F32, 1, &[16 * MEBI]),
        case("f64 chain a*b+sin(c) 4M", Work::Chain, F64, 3, &[4 * MEBI]),
        case("f64 sum 4M", Work::Sum, F64, 1, &[4 * MEBI]),
        case("f64 matmul 512^3", Work::Matmul, F64, 2, &[512, 512]),
    ]
}

impl Case {
    /// The most that a value may be off, as a fraction of the largest one.
    pub fn tolerance(&self) -> f64 {
        match (self.work, self.dtype) {
            (Work::Transpose | Work::Copy, _) => 0.0,
            (_, DType::F64) => 1e-12,
            _ => 1e-4,
        }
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
            Self::Matmul => on_device(move || ndgpu::einsum("ik,kj->ij", &[&x[0], &x[1]])),
            Self::FivePoint => {
                let heat = parse("0.6*u[0,0] + 0.1*(u[-1,0] + u[1,0] + u[0,-1] + u[0,1])", &[("u", &x[0])])?;
                let kernel = create_kernel(&heat, None)?;
                on_device(move || kernel.execute()?.slice(s![1..-1, 1..-1]))
            }
            Self::Chain => on_device(move || ndgpu::add(ndgpu::multiply(&x[0], &x[1])?, ndgpu::sin(&x[2])?)),
            Self::Sum => on_device(move || x[0].sum(..)),
            Self::SumAxis0 => on_device(move || x[0].sum(0)),
            Self::SumAxis1 => on_device(move || x[0].sum(1)),
            Self::Transpose => on_device(move || x[0].t().copy_in(Order::C)),
            Self::AddAndRead => Box::new(move || ndgpu::add(&x[0], &x[1])?.to_vec().map(Outcome::OnHost)),
            Self::Copy => on_device(move || x[0].copy()),
        })
    }

    /// The right answer in C order, by plain loops. The inputs all have this shape.
    pub fn expected(self, x: &[Vec<f64>], shape: &[usize]) -> Vec<f64> {
        let (a, rows, columns) = (&x[0], shape[0], shape[shape.len() - 1]);
        let column = |j: usize| a[j..].iter().step_by(columns).copied();
        match self {
            Self::Matmul => {
                let mut product = vec![0.0; a.len()];
                for (sums, a_row) in product.chunks_mut(columns).zip(a.chunks(columns)) {
                    for (factor, b_row) in a_row.iter().zip(x[1].chunks(columns)) {
                        sums.iter_mut().zip(b_row).for_each(|(sum, b)| *sum += factor * b);
                    }
                }
                product
            }
            Self::FivePoint => (1..rows - 1)
                .flat_map(|i| (1..columns - 1).map(move |j| i * columns + j))
                .map(|at| 0.6 * a[at] + 0.1 * (a[at - columns] + a[at + columns] + a[at - 1] + a[at + 1]))
                .collect(),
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
