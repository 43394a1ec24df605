//! The stencil rows: a cell and its neighbours along each axis.

use std::cell::RefCell;

use ndgpu::stencil::{Boundary, Description, create_descriptor, create_kernel, create_stepper, parse};
use ndgpu::{Array, Index, Result};
use serde::{Deserialize, Serialize};

/// `centre` times a cell plus `weight` times the sum of its neighbours, `steps` times over. The rim keeps its values.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Cross {
    pub radius: usize,
    pub centre: f64,
    pub weight: f64,
    pub steps: usize,
}

/// The cell at `distance` along `axis`, as text.
fn tap(rank: usize, axis: usize, distance: isize) -> String {
    format!("u{:?}", (0..rank).map(|each| if each == axis { distance } else { 0 }).collect::<Vec<_>>())
}

impl Cross {
    fn describe(self, u: &Array) -> Result<Description> {
        let (rank, radius) = (u.ndim(), self.radius as isize);
        let along = |axis| (-radius..=radius).filter(|&distance| distance != 0).map(move |at| tap(rank, axis, at));
        let neighbours = (0..rank).flat_map(along).collect::<Vec<_>>().join(" + ");
        parse(&format!("{}*{} + {}*({neighbours})", self.centre, tap(rank, 0, 0), self.weight), &[("u", u)])
    }

    /// Each call of the result starts from `u`, and returns the interior after the last step.
    pub fn prepare(self, u: &Array) -> Result<Box<dyn Fn() -> Result<Array>>> {
        let radius = self.radius as isize;
        let interior = vec![Index::from(radius..-radius); u.ndim()];
        if self.steps == 1 {
            let kernel = create_kernel(&self.describe(u)?, None)?;
            return Ok(Box::new(move || kernel.execute()?.slice(&interior)));
        }
        let (start, field) = (u.clone(), u.copy()?);
        let update = (&create_descriptor(&field)?, self.describe(&field)?);
        let stepper = RefCell::new(create_stepper([update], Boundary::default())?);
        Ok(Box::new(move || {
            field.assign(&start)?;
            stepper.borrow_mut().run(self.steps as u64)?;
            field.slice(&interior)
        }))
    }

    /// The interior after the last step in C order, by plain loops.
    pub fn expected(self, u: &[f64], shape: &[usize]) -> Vec<f64> {
        let (radius, last) = (self.radius, shape.len() - 1);
        let strides: Vec<usize> = (0..=last).map(|axis| shape[axis + 1..].iter().product()).collect();
        let row_starts = (0..last).fold(vec![radius], |starts, axis| {
            let (stride, end) = (strides[axis], shape[axis] - radius);
            starts.iter().flat_map(|start| (radius..end).map(move |at| start + at * stride)).collect()
        });
        let distances: Vec<usize> = strides.iter().flat_map(|stride| (1..=radius).map(move |n| n * stride)).collect();
        let length = shape[last] - 2 * radius;
        let (mut old, mut new) = (u.to_vec(), u.to_vec());
        for _ in 0..self.steps {
            for &start in &row_starts {
                let row = &mut new[start..start + length];
                row.iter_mut().zip(&old[start..]).for_each(|(cell, centre)| *cell = self.centre * centre);
                for distance in &distances {
                    let pairs = old[start - distance..].iter().zip(&old[start + distance..]);
                    row.iter_mut().zip(pairs).for_each(|(cell, (a, b))| *cell += self.weight * (a + b));
                }
            }
            std::mem::swap(&mut old, &mut new);
        }
        row_starts.iter().flat_map(|&start| &old[start..start + length]).copied().collect()
    }
}
