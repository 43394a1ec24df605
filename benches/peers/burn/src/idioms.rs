//! The ways to write each row in Burn. The driver times the fastest that is right.

use burn::tensor::module::conv2d;
use burn::tensor::ops::ConvOptions;
use burn::tensor::{Device, Tensor, TensorData};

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

pub fn of(op: &str, inputs: &[TensorData], device: &Device) -> Option<Vec<Idiom>> {
    let vector = |index: usize| Tensor::<1>::from_data(inputs[index].clone(), device);
    let matrix = |index: usize| Tensor::<2>::from_data(inputs[index].clone(), device);
    Some(match op {
        "matmul" => vec![idiom("matmul", &(matrix(0), matrix(1)), |(a, b)| a.matmul(b).into())],
        "five_point" => {
            let u = matrix(0);
            let weights = Tensor::<4>::from_data([[[[0.0, 0.1, 0.0], [0.1, 0.6, 0.1], [0.0, 0.1, 0.0]]]], device);
            vec![
                idiom("slices", &u, |u| {
                    let [rows, columns] = u.dims();
                    let at = |i: usize, j: usize| u.clone().slice([i..rows - 2 + i, j..columns - 2 + j]);
                    // Sliced first, so that the arithmetic is one run of fusible operations.
                    let (centre, north, south, west, east) = (at(1, 1), at(0, 1), at(2, 1), at(1, 0), at(1, 2));
                    (centre * 0.6 + (north + south + west + east) * 0.1).into()
                }),
                // Contiguous slices are cheaper. The first and last columns of the result mean nothing.
                idiom("flat slices", &u, |u| {
                    let [rows, columns] = u.dims();
                    let flat = u.reshape([rows * columns]);
                    let at = |start: usize| flat.clone().slice(start..start + (rows - 2) * columns);
                    let (centre, north, south) = (at(columns), at(0), at(2 * columns));
                    let (west, east) = (at(columns - 1), at(columns + 1));
                    let result = centre * 0.6 + (north + south + west + east) * 0.1;
                    Output::OnDevice(Box::new(move || {
                        result.reshape([rows - 2, columns]).slice([0..rows - 2, 1..columns - 1]).into_data()
                    }))
                }),
                idiom("conv2d", &(u.unsqueeze::<4>(), weights), |(u, weights)| {
                    conv2d(u, weights, None, ConvOptions::new([1, 1], [0, 0], [1, 1], 1)).into()
                }),
            ]
        }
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
        "add_and_read" => vec![idiom("+", &(vector(0), vector(1)), |(a, b)| Output::OnHost((a + b).into_data()))],
        // Burn's clone shares the buffer, and it has no other copy.
        "copy" => vec![idiom("+ 0", &vector(0), |x| (x + 0.0).into())],
        _ => return None,
    })
}
