//! Non-symmetric eigenproblems on the host, by faer, with the balancing and the conventions of LAPACK's `geev`.

use faer::linalg::solvers::Eigen;
use faer::{Mat, MatRef};
use num_complex::Complex64;

use super::general::Found;
use crate::error::{Result, error};

/// The exponent of the largest element while a matrix is balanced. Small elements survive, and sums don't overflow.
const HEADROOM: i32 = 960;

/// Solves each of the finite, C-ordered matrices in `elements`.
pub(super) fn solve(mut elements: Vec<Complex64>, side: usize, with_vectors: bool) -> Result<Found> {
    let mut found = Found::default();
    for matrix in elements.chunks_exact_mut((side * side).max(1)) {
        // Balancing can shrink a matrix a great deal, so it is scaled both before and after.
        let before = normalise(matrix, HEADROOM);
        let scales = balance(matrix, side);
        let exponent = before + normalise(matrix, 0);
        let (values, vectors) = decompose(MatRef::from_row_major_slice(matrix, side, side), with_vectors)
            .ok_or_else(|| error!(LinAlg, "the eigenvalues did not converge"))?;
        found.values.extend(values.into_iter().map(|value| scaled(value, exponent)));
        if let Some(mut vectors) = vectors {
            (0..side).for_each(|column| restore(vectors.col_as_slice_mut(column), &scales));
            found.vectors.extend((0..side * side).map(|place| vectors[(place / side, place % side)]));
        }
    }
    Ok(found)
}

fn decompose(matrix: MatRef<Complex64>, with_vectors: bool) -> Option<(Vec<Complex64>, Option<Mat<Complex64>>)> {
    // Real arithmetic gives real eigenvalues exactly so, and the others in exact pairs.
    let is_real = matrix.row_iter().all(|row| row.iter().all(|z| z.im == 0.0));
    let real = is_real.then(|| Mat::from_fn(matrix.nrows(), matrix.ncols(), |row, column| matrix[(row, column)].re));
    if !with_vectors {
        return Some((real.map_or_else(|| matrix.eigenvalues(), |real| real.eigenvalues()).ok()?, None));
    }
    let pairs = real.map_or_else(|| Eigen::new(matrix), |real| Eigen::new_from_real(real.as_ref())).ok()?;
    Some((pairs.S().column_vector().iter().copied().collect(), Some(pairs.U().to_owned())))
}

fn scaled(z: Complex64, exponent: i32) -> Complex64 {
    Complex64::new(libm::scalbn(z.re, exponent), libm::scalbn(z.im, exponent))
}

fn largest_part(z: &Complex64) -> f64 {
    z.re.abs().max(z.im.abs())
}

/// Divides by the power of two that gives the largest part this exponent, and returns that power's.
fn normalise(numbers: &mut [Complex64], target: i32) -> i32 {
    let largest = numbers.iter().map(largest_part).fold(0.0, f64::max);
    let exponent = if largest == 0.0 { 0 } else { libm::ilogb(largest) - target };
    numbers.iter_mut().for_each(|z| *z = scaled(*z, -exponent));
    exponent
}

/// Parlett and Reinsch's balancing: a similarity by powers of two, whose exponents it returns, that gives each row about
/// the size of its column. The diagonal counts, as James, Langou and Lowery advise, or vectors could lose accuracy.
fn balance(matrix: &mut [Complex64], side: usize) -> Vec<i32> {
    let mut exponents = vec![0; side];
    loop {
        let mut has_changed = false;
        for (place, total) in exponents.iter_mut().enumerate() {
            let row: f64 = matrix[place * side..][..side].iter().map(largest_part).sum();
            let column: f64 = matrix[place..].iter().step_by(side).map(largest_part).sum();
            let exponent = if row == 0.0 || column == 0.0 { 0 } else { (libm::ilogb(row) - libm::ilogb(column)) / 2 };
            // Each change shrinks the sum of all sizes, so this ends.
            if libm::scalbn(column, exponent) + libm::scalbn(row, -exponent) < 0.95 * (column + row) {
                for other in (0..side).filter(|&other| other != place) {
                    matrix[place * side + other] = scaled(matrix[place * side + other], -exponent);
                    matrix[other * side + place] = scaled(matrix[other * side + place], exponent);
                }
                (*total, has_changed) = (*total + exponent, true);
            }
        }
        if !has_changed {
            return exponents;
        }
    }
}

/// Undoes the balancing of a vector, and gives it length 1 and a largest component that is real and positive.
fn restore(vector: &mut [Complex64], exponents: &[i32]) {
    let nonzero = vector.iter().zip(exponents).filter(|(z, _)| largest_part(z) > 0.0);
    let top = nonzero.map(|(z, exponent)| libm::ilogb(largest_part(z)).saturating_add(*exponent)).max().unwrap_or(0);
    vector.iter_mut().zip(exponents).for_each(|(z, exponent)| *z = scaled(*z, exponent.saturating_sub(top)));
    let length = vector.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt();
    let Some(peak) = (0..vector.len()).max_by(|&a, &b| vector[a].norm_sqr().total_cmp(&vector[b].norm_sqr())) else {
        return;
    };
    let factor = vector[peak].conj() / (vector[peak].norm() * length);
    vector.iter_mut().for_each(|z| *z *= factor);
    vector[peak].im = 0.0;
}
