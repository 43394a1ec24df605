//! The ways to write each row in Burn. The driver times the fastest that is right.

use burn::tensor::{Device, Tensor, TensorData};
use serde_json::Value;

use crate::{cross, einsum};

pub struct Idiom {
    pub name: &'static str,
    pub call: Box<dyn Fn() -> Output>,
}

pub enum Output {
    /// Keeps the tensor alive, so that fusion cannot drop the work, and downloads it when called.
    OnDevice(Box<dyn FnOnce() -> TensorData>),
    OnHost(TensorData),
}

impl<const RANK: usize> From<Tensor<RANK>> for Output {
    fn from(tensor: Tensor<RANK>) -> Self {
        Output::OnDevice(Box::new(move || tensor.into_data()))
    }
}

fn idiom<Inputs: Clone + 'static>(name: &'static str, inputs: &Inputs, call: fn(Inputs) -> Output) -> Idiom {
    let inputs = inputs.clone();
    Idiom { name, call: Box::new(move || call(inputs.clone())) }
}

pub fn of(work: &Value, inputs: &[TensorData], device: &Device) -> Option<Vec<Idiom>> {
    let vector = |index: usize| Tensor::<1>::from_data(inputs[index].clone(), device);
    let matrix = |index: usize| Tensor::<2>::from_data(inputs[index].clone(), device);
    let stack = |index: usize| Tensor::<3>::from_data(inputs[index].clone(), device);
    let rank = inputs.last()?.shape().len();
    Some(match work["op"].as_str()? {
        "matmul" if rank == 1 => {
            let operands = (matrix(0), vector(1));
            vec![
                idiom("matmul", &operands, |(a, x)| a.matmul(x.unsqueeze_dim(1)).into()),
                idiom("row times transpose", &operands, |(a, x)| x.unsqueeze().matmul(a.transpose()).into()),
                idiom("multiply and sum_dim", &operands, |(a, x)| (a * x.unsqueeze()).sum_dim(1).into()),
            ]
        }
        "matmul" if rank == 2 => vec![idiom("matmul", &(matrix(0), matrix(1)), |(a, b)| a.matmul(b).into())],
        "matmul" => vec![idiom("matmul", &(stack(0), stack(1)), |(a, b)| a.matmul(b).into())],
        "einsum" => einsum::idioms(work["subscripts"].as_str()?, inputs, device)?,
        "cross" if rank == 2 => cross::idioms::<2>(work, &inputs[0], device)?,
        "cross" => cross::idioms::<3>(work, &inputs[0], device)?,
        "chain" => vec![idiom("operators", &(vector(0), vector(1), vector(2)), |(a, b, c)| (a * b + c.sin()).into())],
        "sum" => {
            let x = vector(0);
            vec![
                idiom("sum", &x, |x| x.sum().into()),
                idiom("sum_dim twice", &x, |x| x.reshape([-1, 4096]).sum_dim(1).sum_dim(0).into()),
            ]
        }
        "sum_axis_0" => vec![idiom("sum_dim", &matrix(0), |x| x.sum_dim(0).into())],
        "sum_axis_1" => vec![idiom("sum_dim", &matrix(0), |x| x.sum_dim(1).into())],
        "transpose" => {
            // Burn's transpose is a view. Flattening it moves the values.
            let x = matrix(0);
            vec![idiom("flatten", &x, |x| {
                let [rows, columns] = x.dims();
                let flat = x.transpose().reshape([rows * columns]);
                Output::OnDevice(Box::new(move || flat.reshape([columns, rows]).into_data()))
            })]
        }
        "add_and_read" => vec![idiom("+", &(vector(0), vector(1)), |(a, b)| {
            // `into_data` is lazy: the values come to the host when they are first looked at.
            let data = (a + b).into_data();
            std::hint::black_box(data.as_bytes().first());
            Output::OnHost(data)
        })],
        // Burn's clone shares the buffer, and it has no other copy.
        "copy" => vec![idiom("+ 0", &vector(0), |x| (x + 0.0).into())],
        _ => return None,
    })
}
