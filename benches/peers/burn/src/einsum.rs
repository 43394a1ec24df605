//! The ways to write a contraction in Burn, with its result in C order.

use burn::tensor::{Device, EinsumOperand, Tensor, TensorData};

use crate::idioms::{Idiom, Output};

/// Evaluates `$body` with the constant `RANK`, since a tensor's rank is part of its type.
macro_rules! with_rank {
    ($rank:expr, $name:ident => $body:expr) => { with_rank!($rank, $name => $body, 1 2 3 4 5 6) };
    ($rank:expr, $name:ident => $body:expr, $($each:literal)*) => {
        match $rank {
            $($each => { const $name: usize = $each; $body })*
            rank => panic!("no idiom for rank {rank}"),
        }
    };
}

/// Burn's einsum may return a permuted view. Flattening that moves the values.
fn in_c_order<const RANK: usize>(tensor: Tensor<RANK>) -> Output {
    let shape = tensor.dims();
    let flat = tensor.reshape([shape.iter().product::<usize>()]);
    Output::OnDevice(Box::new(move || flat.reshape(shape).into_data()))
}

pub fn idioms(subscripts: &str, inputs: &[TensorData], device: &Device) -> Option<Vec<Idiom>> {
    let (terms, output) = subscripts.split_once("->")?;
    let terms: [&str; 2] = terms.split_once(',')?.into();
    let operand = |data: &TensorData| -> EinsumOperand {
        with_rank!(data.shape().len(), RANK => Tensor::<RANK>::from_data(data.clone(), device).into())
    };
    let operands = [operand(&inputs[0]), operand(&inputs[1])];
    let einsum = |name, order: [usize; 2]| {
        let equation = format!("{},{}->{output}", terms[order[0]], terms[order[1]]);
        let (operands, rank) = (order.map(|index| operands[index].clone()), output.len());
        let call = move || with_rank!(rank, RANK => in_c_order(Tensor::<RANK>::einsum(&equation, operands.clone())));
        Idiom { name, call: Box::new(call) }
    };
    let mut idioms = vec![einsum("einsum", [0, 1])];
    // The second operand gives the product's columns, so this order may save the last transposition.
    if terms[0].contains(output.chars().last()?) {
        idioms.push(einsum("einsum, swapped", [1, 0]));
    }
    idioms.extend([[0, 1], [1, 0]].into_iter().find_map(|[matrix, tensor]| {
        along_one_axis((terms[matrix], &inputs[matrix]), (terms[tensor], &inputs[tensor]), output, device)
    }));
    Some(idioms)
}

/// A matrix applied along an inner axis of a tensor is a batched matmul, with nothing to transpose.
fn along_one_axis(
    (matrix_labels, matrix): (&str, &TensorData),
    (labels, tensor): (&str, &TensorData),
    output: &str,
    device: &Device,
) -> Option<Idiom> {
    let (axis, summed) = labels.char_indices().find(|(_, label)| !output.contains(*label))?;
    let is_inner = 0 < axis && axis + 1 < labels.len();
    if matrix_labels.len() != 2 || !is_inner || labels.replace(summed, &matrix_labels.replace(summed, "")) != output {
        return None;
    }
    let mut shape = tensor.shape().to_vec();
    let stacked = [shape[..axis].iter().product(), shape[axis], shape[axis + 1..].iter().product()];
    let stack =
        Tensor::<3>::from_data(TensorData::from_bytes_vec(tensor.as_bytes().to_vec(), stacked, tensor.dtype()), device);
    let matrix = Tensor::<2>::from_data(matrix.clone(), device);
    let matrix = if matrix_labels.starts_with(summed) { matrix.transpose() } else { matrix };
    shape[axis] = matrix.dims()[0];
    let call = move || {
        let (product, shape) = (matrix.clone().unsqueeze::<3>().matmul(stack.clone()), shape.clone());
        Output::OnDevice(Box::new(move || {
            let data = product.into_data();
            TensorData::from_bytes_vec(data.as_bytes().to_vec(), shape, data.dtype())
        }))
    };
    Some(Idiom { name: "batched matmul", call: Box::new(call) })
}
