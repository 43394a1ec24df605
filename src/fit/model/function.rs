//! Functions of an event's values that only the host can compute, such as the normalisation for its own width.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::curve::{Curve, Tabulated};
use crate::fit::Interval;
use crate::{Array, Result};

/// Tabulating takes about this many evaluations at least.
const FEWEST_TO_TABULATE: usize = 64;
/// Enough for the combinations of a few categories, such as charges and tags.
const MOST_REMEMBERED: usize = 4096;

type Compute = dyn Fn(&[f64]) -> Result<Vec<f64>> + Send + Sync;

pub struct Function {
    /// Gives the value and its derivatives.
    compute: Box<Compute>,
    columns: usize,
    /// Whether polynomials can stand for it.
    is_smooth: bool,
    known: Mutex<HashMap<Vec<u64>, Vec<f64>>>,
}

impl Function {
    pub fn new(columns: usize, is_smooth: bool, compute: Box<Compute>) -> Self {
        Self { compute, columns, is_smooth, known: Mutex::default() }
    }

    /// Each column at the points, for which each axis has one coordinate or as many as the others.
    pub fn at(&self, coordinates: &[&[f64]]) -> Result<Vec<Vec<f64>>> {
        let count = coordinates.iter().map(|points| points.len()).find(|&count| count != 1).unwrap_or(1);
        let mut columns = vec![Vec::with_capacity(count); self.columns];
        for index in 0..count {
            let point: Vec<f64> = coordinates.iter().map(|points| points[index.min(points.len() - 1)]).collect();
            let key: Vec<u64> = point.iter().map(|x| x.to_bits()).collect();
            let known = self.known.lock().get(&key).cloned();
            let row = known.map_or_else(|| (self.compute)(&point), Ok)?;
            columns.iter_mut().zip(&row).for_each(|(column, &entry)| column.push(entry));
            let mut known = self.known.lock();
            if known.len() < MOST_REMEMBERED {
                known.insert(key, row);
            }
        }
        Ok(columns)
    }

    /// Polynomials for a smooth function of one axis. It need not be defined between the events' values, and then
    /// there are none.
    pub fn tabulated(&self, (low, high): Interval) -> Option<Curve> {
        let tabulate = || Curve::tabulate(&[low, high], Tabulated::Smooth, |x| (self.compute)(&[x])).ok();
        (self.is_smooth && (high - low).is_normal()).then(tabulate).flatten()
    }

    /// Each column at float64 points on a device. Of one smooth axis it makes a table, which the device looks up.
    pub fn on_device(&self, coordinates: &[&Array]) -> Result<Vec<Array>> {
        if let [points] = coordinates
            && self.is_smooth
            && points.size() > FEWEST_TO_TABULATE
            && let Some(curve) = self.tabulated((points.min(..)?.item()?, points.max(..)?.item()?))
        {
            return curve.on_device(points);
        }
        let spread = crate::broadcast_arrays(coordinates)?;
        let points: Vec<Vec<f64>> = spread.iter().map(Array::to_vec).collect::<Result<_>>()?;
        let columns = self.at(&points.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
        columns.iter().map(|column| spread[0].device().array(column, spread[0].shape())).collect()
    }
}
