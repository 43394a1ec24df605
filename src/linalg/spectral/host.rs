//! Non-symmetric eigenproblems on the host, by faer, with the balancing and the conventions of LAPACK's `geev`.

use faer::linalg::solvers::{Eigen, PartialPivLu, Solve};
use faer::{Col, ColRef, Mat, MatRef, Scale};
use num_complex::Complex64;

use super::general::Found;
use crate::error::{Result, ensure, error};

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
        let matrix = MatRef::from_row_major_slice(matrix, side, side);
        let (values, mut vectors) = decompose(matrix, with_vectors)
            .filter(|(values, _)| have_its_traces(values, matrix))
            .ok_or_else(|| error!(LinAlg, "the eigenvalues did not converge"))?;
        vectors.iter_mut().try_for_each(|vectors| repair(vectors, &values, matrix))?;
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

/// Rounding errors stay well below this, for a matrix of this norm.
fn tolerance(side: usize, norm: f64) -> f64 {
    64.0 * side as f64 * f64::EPSILON * norm
}

/// faer does not report an iteration that gives up, so the values are checked against the traces of `A` and `A²`.
fn have_its_traces(values: &[Complex64], matrix: MatRef<Complex64>) -> bool {
    let (side, norm) = (values.len(), matrix.norm_l2());
    let first: Complex64 = (0..side).map(|i| matrix[(i, i)] - values[i]).sum();
    let squared = |i: usize| (0..side).map(|j| matrix[(i, j)] * matrix[(j, i)]).sum::<Complex64>();
    let second: Complex64 = (0..side).map(|i| squared(i) - values[i] * values[i]).sum();
    first.norm() <= tolerance(side, norm) && second.norm() <= tolerance(side, norm * norm)
}

/// faer's back substitution divides by zero at a repeated complex pair, and overflows in a long Jordan chain. Each
/// vector that leaves a residual is found again by inverse iteration. Noise at the level of rounding keeps that from
/// overflowing too, and makes the vectors of a repeated value independent.
fn repair(vectors: &mut Mat<Complex64>, values: &[Complex64], matrix: MatRef<Complex64>) -> Result<()> {
    let (side, norm) = (values.len(), matrix.norm_l2());
    let is_good = |vector: &mut [Complex64], value: Complex64| {
        if !vector.iter().all(|z| z.is_finite()) || vector.iter().all(|z| *z == Complex64::ZERO) {
            return false;
        }
        normalise(vector, 0);
        let vector = ColRef::from_slice(vector);
        (matrix * vector - vector * Scale(value)).norm_l2() <= tolerance(side, norm) * vector.norm_l2()
    };
    let mut count = 0.0;
    let mut noise = || {
        count += 1.0;
        Complex64::from(libm::sin(count * count))
    };
    let mut factored: Option<(Complex64, PartialPivLu<Complex64>)> = None;
    for (column, &value) in values.iter().enumerate() {
        if is_good(vectors.col_as_slice_mut(column), value) {
            continue;
        }
        if column > 0 && value.im != 0.0 && value == values[column - 1].conj() {
            (0..side).for_each(|row| vectors[(row, column)] = vectors[(row, column - 1)].conj());
        }
        // A start may by chance be nearly orthogonal to what it should grow along.
        for attempt in 0.. {
            if is_good(vectors.col_as_slice_mut(column), value) {
                break;
            }
            ensure!(attempt < 8, LinAlg, "an eigenvector did not converge");
            let (_, factors) = match &mut factored {
                Some(known) if known.0 == value && attempt == 0 => known,
                stale => {
                    let shifted = |i, j| matrix[(i, j)] - value * f64::from(i == j) + noise() * f64::EPSILON * norm;
                    stale.insert((value, Mat::from_fn(side, side, shifted).partial_piv_lu()))
                }
            };
            vectors.col_mut(column).copy_from(factors.solve(Col::from_fn(side, |_| noise())));
        }
    }
    Ok(())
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

/// Parlett and Reinsch's balancing: a similarity by powers of two, whose exponents it returns, that gives each row
/// about the size of its column. The diagonal counts, as James, Langou and Lowery advise, for the vectors' accuracy.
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
