//! Stencil descriptions, kernels and steppers.

mod accelerator;
mod boundaries;
mod dtypes;
mod kernels;
mod steppers;
mod text;
mod weights;

use ndgpu::stencil::{Description, create_descriptor, create_kernel};
use ndgpu::{Array, DType};

use crate::support::*;

fn ramp(shape: &[usize]) -> Array {
    let data: Vec<_> = (0..shape.iter().product::<usize>()).map(|n| n as f64).collect();
    upload(&device(), &data, shape, DType::F32)
}

fn at(array: &Array, offset: &[isize]) -> Description {
    create_descriptor(array).unwrap().at(offset).unwrap()
}

fn run(description: &Description, output: Option<&Description>) -> Vec<f64> {
    values(&create_kernel(description, output).unwrap().execute().unwrap())
}

fn floats<const N: usize>(whole: [i32; N]) -> [f64; N] {
    whole.map(f64::from)
}
