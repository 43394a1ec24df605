//! The ways to write a stencil row in Burn. cli/src/bench/cross.rs defines the work.

use std::array;
use std::ops::Range;

use burn::tensor::module::{conv2d, conv3d};
use burn::tensor::ops::ConvOptions;
use burn::tensor::{Bool, Device, Tensor, TensorData};
use serde_json::Value;

use crate::idioms::{Idiom, Output};

#[derive(Clone, Copy)]
struct Cross<const RANK: usize> {
    shape: [usize; RANK],
    radius: usize,
    centre: f32,
    weight: f32,
    steps: usize,
}

pub fn idioms<const RANK: usize>(work: &Value, input: &TensorData, device: &Device) -> Option<Vec<Idiom>> {
    let u = Tensor::<RANK>::from_data(input.clone(), device);
    let cross = Cross {
        shape: u.dims(),
        radius: work["radius"].as_u64()? as usize,
        centre: work["centre"].as_f64()? as f32,
        weight: work["weight"].as_f64()? as f32,
        steps: work["steps"].as_u64()? as usize,
    };
    let convolution = if cross.radius == 1 {
        let weights = cross.weights(device);
        cross.idiom("conv", &u, move |u| cross.convolve(u, weights.clone()))
    } else {
        let ones = Tensor::<4>::ones([1, 1, 2 * cross.radius + 1, 1], device);
        cross.idiom("conv2d along each axis", &u, move |u| cross.convolve_each_axis(u, &ones))
    };
    Some(vec![cross.idiom("slices", &u, move |u| cross.slices(u)), cross.flat_idiom(u, device), convolution])
}

impl<const RANK: usize> Cross<RANK> {
    fn interior(self) -> [Range<usize>; RANK] {
        self.shape.map(|extent| self.radius..extent - self.radius)
    }

    fn stride(self, axis: usize) -> usize {
        self.shape[axis + 1..].iter().product()
    }

    /// The axis and the signed distance of each neighbour.
    fn neighbours(self) -> impl Iterator<Item = (usize, isize)> {
        let radius = self.radius as isize;
        (0..RANK).flat_map(move |axis| (-radius..=radius).filter(|&at| at != 0).map(move |at| (axis, at)))
    }

    /// The taps are all sliced first, so that the arithmetic is one run of fusible operations.
    fn combine<const D: usize>(self, tap: impl Fn(usize, isize) -> Tensor<D>) -> Tensor<D> {
        let (centre, taps): (_, Vec<_>) = (tap(0, 0), self.neighbours().map(|(axis, at)| tap(axis, at)).collect());
        centre * self.centre + taps.into_iter().reduce(|sum, tap| sum + tap).expect("a neighbour") * self.weight
    }

    /// All the steps, by a function that returns the new interior.
    fn idiom(
        self,
        name: &'static str,
        u: &Tensor<RANK>,
        step: impl Fn(Tensor<RANK>) -> Tensor<RANK> + 'static,
    ) -> Idiom {
        let u = u.clone();
        let advance_all = move || {
            let last = (1..self.steps).fold(u.clone(), |u, _| {
                let interior = step(u.clone());
                u.slice_assign(self.interior(), interior)
            });
            step(last).into()
        };
        Idiom { name, call: Box::new(advance_all) }
    }

    fn slices(self, u: Tensor<RANK>) -> Tensor<RANK> {
        self.combine(|axis, distance| {
            let mut ranges = self.interior();
            ranges[axis] = shifted(&ranges[axis], distance);
            u.clone().slice(ranges)
        })
    }

    /// Contiguous slices are cheaper. What they give on the rim of the later axes means nothing.
    fn flat_idiom(self, u: Tensor<RANK>, device: &Device) -> Idiom {
        let (cells, reach) = (self.shape.iter().product::<usize>(), self.radius * self.stride(0));
        let is_on_rim = |cell: usize| {
            (self.interior().iter().enumerate())
                .any(|(axis, range)| !range.contains(&(cell / self.stride(axis) % self.shape[axis])))
        };
        let rim = TensorData::new((reach..cells - reach).map(is_on_rim).collect(), [cells - 2 * reach]);
        let (flat, rim) = (u.reshape([cells]), Tensor::<1, Bool>::from_data(rim, device));
        let step = move |flat: &Tensor<1>| {
            let middle = reach..cells - reach;
            self.combine(|axis, distance| flat.clone().slice(shifted(&middle, distance * self.stride(axis) as isize)))
        };
        let advance_all = move || {
            let last = (1..self.steps).fold(flat.clone(), |flat, _| {
                let old = flat.clone().slice(reach..cells - reach);
                let new = step(&flat).mask_where(rim.clone(), old);
                flat.slice_assign(reach..cells - reach, new)
            });
            let result = step(&last);
            let (mut shape, mut interior) = (self.shape, self.interior());
            shape[0] -= 2 * self.radius;
            interior[0] = 0..shape[0];
            Output::OnDevice(Box::new(move || result.reshape(shape).slice(interior).into_data()))
        };
        Idiom { name: "flat slices", call: Box::new(advance_all) }
    }

    /// The weights of a dense convolution of radius 1, in C order.
    fn weights(self, device: &Device) -> Tensor<1> {
        let mut weights = vec![0.0; 3usize.pow(RANK as u32)];
        let middle = weights.len() / 2;
        weights[middle] = self.centre;
        for (axis, distance) in self.neighbours() {
            weights[middle.wrapping_add_signed(distance * 3isize.pow(axis as u32))] = self.weight;
        }
        Tensor::from_data(&weights[..], device)
    }

    fn convolve(self, u: Tensor<RANK>, weights: Tensor<1>) -> Tensor<RANK> {
        let interior = self.interior().map(|range| range.len());
        if RANK == 2 {
            let options = ConvOptions::new([1; 2], [0; 2], [1; 2], 1);
            conv2d(u.unsqueeze(), weights.reshape([1, 1, 3, 3]), None, options).reshape(interior)
        } else {
            let options = ConvOptions::new([1; 3], [0; 3], [1; 3], 1);
            conv3d(u.unsqueeze(), weights.reshape([1, 1, 3, 3, 3]), None, options).reshape(interior)
        }
    }

    /// A dense kernel of a large radius is nearly all zeros. Each axis's sum holds the centre.
    fn convolve_each_axis(self, u: Tensor<RANK>, ones: &Tensor<4>) -> Tensor<RANK> {
        let sums: [Tensor<RANK>; RANK] = array::from_fn(|axis| {
            let lines = [self.shape[..axis].iter().product(), 1, self.shape[axis], self.stride(axis)];
            let options = ConvOptions::new([1; 2], [0; 2], [1; 2], 1);
            let (mut shape, mut interior) = (self.shape, self.interior());
            shape[axis] -= 2 * self.radius;
            interior[axis] = 0..shape[axis];
            conv2d(u.clone().reshape(lines), ones.clone(), None, options).reshape(shape).slice(interior)
        });
        let centre = u.slice(self.interior()) * (self.centre - RANK as f32 * self.weight);
        centre + sums.into_iter().reduce(|sum, next| sum + next).expect("an axis") * self.weight
    }
}

fn shifted(range: &Range<usize>, distance: isize) -> Range<usize> {
    range.start.wrapping_add_signed(distance)..range.end.wrapping_add_signed(distance)
}
