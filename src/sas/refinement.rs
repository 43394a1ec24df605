//! Checks the points that were chosen for a distribution against finer ones, and refines them until they agree.
//!
//! The first choice takes each size for a radius. A user's model may count one many times over, move a narrow peak with
//! it, or end at an edge.

use super::Values;
use super::average::Sums;
use super::composition::Form;
use super::input::Piece;
use super::mesh::{Mesh, Sampling, unsure_sizes};
use super::precision::download;
use crate::error::ensure;
use crate::{Result, s};

/// A tenth of what is promised. At an edge the error falls only as the step does.
const AGREEMENT: f64 = 5e-4;
/// So far under the curve's envelope lie only the tails that a distribution has cut off, and float32's noise.
const FLOOR: f64 = 1e-7;

/// The two checks have so many times the points. These are no simple ratios, so no two rules alias alike.
const FINER: [f64; 2] = [1.91, 1.38];
/// The finer check takes at least this many samples over all q, with at least and at most so many for each. Few q have
/// few chances to meet a narrow peak, and cost little.
const SAMPLES: f64 = 32_768.0;
const SAMPLES_FOR_EACH_Q: (f64, f64) = (48.0, 4096.0);

/// A size is given up on at this many points, if that is also so many times the first choice.
const MOST_POINTS: f64 = 262_144.0;
const MOST_FINENESS: f64 = 16.0;

/// Sums the mesh with so many times the points in each of the model's own parameters.
pub(super) type Average<'a> = dyn FnMut(&[f64]) -> Result<Sums> + 'a;

pub(super) fn converge(
    form: &Form,
    piece: &Piece,
    sets: &[Values],
    sampling: Sampling,
    average: &mut Average,
) -> Result<Sums> {
    let table = form.program.table();
    let mut fineness = vec![1.0; table.parameters.len()];
    let (mut sums, sizes) = (average(&fineness)?, unsure_sizes(form, sets)?);
    if sizes.is_empty() {
        return Ok(sums);
    }
    let (q, mut best) = (download(&piece.q.slice(s![0, ..piece.count])?)?, intensities(&sums)?);
    let least = (SAMPLES / q.len() as f64).clamp(SAMPLES_FOR_EACH_Q.0, SAMPLES_FOR_EACH_Q.1);
    let (mut turn, mut passed) = (0, 0);
    while passed < sizes.len() {
        let index = sizes[turn % sizes.len()];
        let open = sets.iter().filter(|values| values.has_open_count(form.first + index));
        let counts =
            open.map(|values| Ok(Mesh::size_points(form, values, index, piece.is_2d, sampling, 1.0)?.values.len()));
        // A width that rounding swallows leaves one point, however fine.
        let count = counts.collect::<Result<Vec<_>>>()?.into_iter().filter(|&count| count > 1).min();
        let (count, mut trial) = (count.map_or(least, |count| count as f64), fineness.clone());
        let finest = (fineness[index] * FINER[0]).max(least / count);
        ensure!(
            finest <= MOST_FINENESS.max(MOST_POINTS / count),
            Limit,
            "{}: the average over `{name}` does not converge with {:.0} points: the model is too sharp or too noisy in \
             it; try float64, or set `{name}_pd_n`",
            table.name,
            count * fineness[index],
            name = table.parameters[index].name
        );
        trial[index] = finest;
        let finer = intensities(&average(&trial)?)?;
        if agree(&q, &best, &finer) {
            // At an edge, two rules often agree by chance.
            trial[index] = fineness[index] * FINER[1];
            // Each run may overwrite the sums of the one before, so the result is the last.
            sums = average(&trial)?;
            if agree(&q, &intensities(&sums)?, &finer) {
                (turn, passed) = (turn + 1, passed + 1);
                continue;
            }
        }
        (fineness[index], best, passed) = (finest, finer, 0);
    }
    Ok(sums)
}

/// A row for each set.
fn intensities(sums: &Sums) -> Result<Vec<f64>> {
    let (mut rows, volumes) = (download(&sums.squares)?, download(&sums.shell)?);
    for (row, volume) in rows.chunks_mut(sums.squares.shape()[1]).zip(volumes).filter(|&(_, volume)| volume != 0.0) {
        row.iter_mut().for_each(|value| *value /= volume);
    }
    Ok(rows)
}

/// NaN passes, and so reaches the result.
fn agree(q: &[f64], coarse: &[f64], fine: &[f64]) -> bool {
    coarse.chunks(q.len()).zip(fine.chunks(q.len())).all(|(coarse, fine)| {
        let greatest = |power| q.iter().zip(fine).map(|(q, value)| value.abs() * q.powi(power)).fold(0.0, f64::max);
        // The envelope is flat, and then falls by Porod's law. Float32 has no precision left under 1e-30.
        let (top, porod) = (greatest(0), greatest(4));
        let allowed = |at: usize| AGREEMENT * fine[at].abs() + FLOOR * top.min(porod / q[at].powi(4)) + 1e-30;
        !(0..q.len()).any(|at| (coarse[at] - fine[at]).abs() > allowed(at))
    })
}
