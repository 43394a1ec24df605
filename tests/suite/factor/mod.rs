//! Factorisations and solvers: residuals and orthogonality on awkward matrices, computed on the host.

pub mod host;

use fastrand::Rng;
use host::{Matrix, download, upload};
use ndgpu::linalg::{self, QrMode, Transpose, Triangle, Triangular};
use ndgpu::{Array, Complex64, DType, Device, ErrorKind, Limits, s};

use crate::support::{assert_error, device, is_full_run, own_device, shrunk_device};

const DTYPES: [DType; 4] = [DType::F32, DType::F64, DType::C64, DType::C128];

struct Case {
    device: Device,
    dtype: DType,
    rows: usize,
    columns: usize,
}

impl Case {
    fn name(&self, number: usize) -> String {
        format!("matrix {number} of {} by {} in {}", self.rows, self.columns, self.dtype)
    }

    /// Random, tiny, huge, with a zero diagonal, with graded rows, and with graded columns.
    fn regular(&self) -> Vec<Matrix> {
        let mut rng = Rng::with_seed(self.rows as u64);
        let mut random = || Matrix::random(&mut rng, self.rows, self.columns, self.dtype);
        let huge = self.dtype.finfo().unwrap().max.powf(0.7);
        let grade = |place: usize, count: usize| 1e-6f64.powf(place as f64 / count as f64);
        vec![
            random(),
            random().map(|_, _, z| z / huge),
            random().map(|_, _, z| z * huge),
            random().map(|i, j, z| z * f64::from(i != j || self.rows == 1)),
            random().map(|i, _, z| z * grade(self.rows - i, self.rows)),
            random().map(|_, j, z| z * grade(j, self.columns)),
        ]
    }

    /// Those, and zero, of rank one, with zero columns, already triangular, and Hilbert's.
    fn awkward(&self) -> Vec<Matrix> {
        let mut stack = self.regular();
        let random = stack[0].clone();
        stack.extend([
            random.map(|_, _, _| 0.0.into()),
            random.map(|i, j, _| random.at(i, 0) * random.at(0, j)),
            random.map(|_, j, z| z * f64::from(j % 3 != 0)),
            random.map(|i, j, z| z * f64::from(i <= j)),
            random.map(|i, j, _| (1.0 / (i + j + 1) as f64).into()),
        ]);
        stack
    }

    /// The stack on the device, and as it was rounded there.
    fn upload(&self, stack: &[Matrix]) -> (Array, Vec<Matrix>) {
        let array = upload(&self.device, stack, self.dtype);
        let rounded = download(&array);
        (array, rounded)
    }

    fn right_hand_sides(&self, columns: usize) -> (Array, Matrix) {
        let (array, mut host) = self.upload(&[Matrix::random(&mut Rng::with_seed(1), self.rows, columns, self.dtype)]);
        (array, host.remove(0))
    }

    #[track_caller]
    fn assert_solves(&self, a: &[Matrix], x: ndgpu::Result<Array>, b: &Matrix) {
        let x = download(&x.unwrap());
        assert_eq!(x.len(), a.len());
        for (number, (a, x)) in a.iter().zip(&x).enumerate() {
            assert!(x.peak().is_finite(), "{}", self.name(number));
            a.times(x).assert_near(b, 2.0 * a.peak() * x.peak(), self.dtype, &self.name(number));
        }
    }
}

/// One kernel, blocks with ragged edges, and the paths of matrices that exceed the limits. Each shape of a product
/// compiles a shader, so only a full run takes every dtype through all of them.
fn cases(is_square: bool) -> Vec<Case> {
    let mut cases = Vec::new();
    for dtype in DTYPES {
        let mut shapes = vec![(device(), 7, 5)];
        if dtype == DType::F32 || is_full_run() {
            shapes.extend([(device(), 1, 1), (device(), 5, 7), (device(), 37, 70), (shrunk_device(), 19, 3)]);
        }
        if dtype == DType::C64 || is_full_run() {
            shapes.push((device(), 36, 34));
        }
        if is_full_run() {
            shapes.extend([(shrunk_device(), 9, 21)]);
        }
        for (device, rows, columns) in shapes {
            cases.push(Case { device, dtype, rows, columns: if is_square { rows } else { columns } });
        }
    }
    cases
}

#[test]
fn cholesky_factors_multiply_back_and_solve() {
    for case in cases(true) {
        let random = &case.regular()[0];
        let definite = random.times(&random.adjoint()).map(|i, j, z| z + f64::from(i == j));
        let huge = case.dtype.finfo().unwrap().max.powf(0.7);
        let graded = definite.map(|i, j, z| z * 1e-4f64.powf((i + j) as f64 / case.rows as f64));
        let (_, stack) = case.upload(&[definite.map(|_, _, z| z * huge), definite.map(|_, _, z| z / huge), graded]);
        for triangle in [Triangle::Lower, Triangle::Upper] {
            let is_read = |i: usize, j: usize| i == j || (i > j) == (triangle == Triangle::Lower);
            let spoil = |a: &Matrix| a.map(|i, j, z| if is_read(i, j) { z } else { f64::NAN.into() });
            let factors = linalg::cholesky(&case.upload(&stack.iter().map(spoil).collect::<Vec<_>>()).0, triangle);
            let factors = factors.unwrap();
            for (number, (a, factor)) in stack.iter().zip(download(&factors)).enumerate() {
                assert_eq!(factor.map(|i, j, z| z * f64::from(!is_read(i, j))).peak(), 0.0);
                let lower = if triangle == Triangle::Lower { factor } else { factor.adjoint() };
                lower.times(&lower.adjoint()).assert_near(a, a.peak(), case.dtype, &case.name(number));
            }
            let (b, host_b) = case.right_hand_sides(1);
            case.assert_solves(&stack, linalg::cho_solve(&factors, &b, triangle), &host_b);
        }
    }
}

#[test]
fn lu_factors_multiply_back_and_pivot() {
    for case in cases(false) {
        let (array, stack) = case.upload(&case.awkward());
        let (packed, pivots) = linalg::lu_factor(&array).unwrap();
        let (steps, pivots) = (case.rows.min(case.columns), pivots.to_vec::<i32>().unwrap());
        for (number, (a, packed)) in stack.iter().zip(download(&packed)).enumerate() {
            let mut order: Vec<_> = (0..case.rows).collect();
            (0..steps).for_each(|row| order.swap(row, pivots[number * steps + row] as usize));
            let l =
                Matrix::new(case.rows, steps, |i, j| if i > j { packed.at(i, j) } else { f64::from(i == j).into() });
            let u = Matrix::new(steps, case.columns, |i, j| packed.at(i, j) * f64::from(i <= j));
            // Complex pivots are chosen by |re| + |im|.
            assert!(l.peak() <= if case.dtype.is_complex() { 1.415 } else { 1.0 }, "{}", case.name(number));
            l.times(&u).assert_near(&a.map(|i, j, _| a.at(order[i], j)), a.peak(), case.dtype, &case.name(number));
        }
    }
}

#[test]
fn qr_factors_multiply_back_and_are_orthonormal() {
    for case in cases(false) {
        let (array, stack) = case.upload(&case.awkward());
        for mode in [QrMode::Reduced, QrMode::Complete] {
            let (q, r) = linalg::qr(&array, mode).unwrap();
            for (number, (q, r)) in download(&q).iter().zip(download(&r)).enumerate() {
                let (a, name) = (&stack[number], case.name(number));
                assert_eq!(q.columns, if mode == QrMode::Complete { case.rows } else { case.rows.min(case.columns) });
                assert_eq!(r.map(|i, j, z| z * f64::from(i > j)).peak(), 0.0, "{name}");
                q.times(&r).assert_near(a, a.peak(), case.dtype, &name);
                q.adjoint().times(q).assert_near(&Matrix::identity(q.columns), 1.0, case.dtype, &name);
            }
        }
    }
}

#[test]
fn systems_are_solved_with_small_residuals() {
    for case in cases(true) {
        let ((a, stack), (b, host_b)) = (case.upload(&case.regular()), case.right_hand_sides(2));
        case.assert_solves(&stack, linalg::solve(&a, &b), &host_b);
        case.assert_solves(&stack, linalg::inv(&a), &Matrix::identity(case.rows));

        let (packed, pivots) = linalg::lu_factor(&a).unwrap();
        let adjoints: Vec<_> = stack.iter().map(Matrix::adjoint).collect();
        case.assert_solves(&adjoints, linalg::lu_solve(&packed, &pivots, &b, Transpose::Conjugate), &host_b);

        // One matrix against a stack, seen backwards.
        let (turned, many) = (a.slice(s![0, ..;-1, ..;-1]).unwrap(), b.broadcast_to(&[3, case.rows, 2]).unwrap());
        case.assert_solves(&vec![download(&turned).remove(0); 3], linalg::solve(&turned, &many), &host_b);

        let unit = |a: &Matrix| a.map(|i, j, z| if i < j { z } else { f64::from(i == j).into() }).adjoint();
        let how = Triangular::from(Triangle::Upper).transpose(Transpose::Conjugate).unit_diagonal(true);
        case.assert_solves(&[unit(&stack[0])], linalg::solve_triangular(&a.slice(s![0]).unwrap(), &b, how), &host_b);
    }
}

/// Factors are checked by what they do to a vector, since their products would take the host too long.
#[test]
fn matrices_of_several_blocks_are_factored() {
    let (side, dtypes) = if is_full_run() { (301, &DTYPES[..]) } else { (133, &DTYPES[..1]) };
    for &dtype in dtypes {
        let case = Case { device: device(), dtype, rows: side, columns: side };
        let ((a, stack), (b, host_b)) = (case.upload(&case.regular()[..1]), case.right_hand_sides(1));
        let (q, r) = linalg::qr(&a, QrMode::Reduced).unwrap();
        let (q, r) = (&download(&q)[0], &download(&r)[0]);
        q.times(&r.times(&host_b)).assert_near(&stack[0].times(&host_b), 1.0, dtype, "QR");
        q.adjoint().times(&q.times(&host_b)).assert_near(&host_b, 1.0, dtype, "orthogonality");
        if is_full_run() {
            case.assert_solves(&stack, linalg::solve(&a, &b), &host_b);
            let shift = |i: usize, j: usize| f64::from(i == j) * (side as f64).sqrt() * 2.0;
            let (a, stack) = case.upload(&[stack[0].map(|i, j, z| z + stack[0].at(j, i).conj() + shift(i, j))]);
            let factor = linalg::cholesky(&a, Triangle::Upper).unwrap();
            case.assert_solves(&stack, linalg::cho_solve(&factor, &b, Triangle::Upper), &host_b);
        }
    }
}

#[test]
fn large_stacks_of_small_matrices_are_solved_in_a_few_dispatches() {
    let (device, mut rng) = (own_device(), Rng::with_seed(3));
    for (side, dtype) in [(4, DType::F32), (3, DType::C64), (2, DType::F64), (16, DType::F32)] {
        let case = Case { device: device.clone(), dtype, rows: side, columns: side };
        let mut stack = case.regular();
        stack.resize_with(1101, || Matrix::random(&mut rng, side, side, dtype));
        let ((a, host_a), (b, host_b)) = (case.upload(&stack), case.right_hand_sides(2));
        let before = device.stats().dispatches;
        case.assert_solves(&host_a, linalg::solve(&a, &b), &host_b);
        assert!(device.stats().dispatches - before <= 7);

        stack[1100] = stack[0].map(|i, j, _| stack[0].at(i.max(1), j) * f64::from(i > 0));
        assert_error(
            linalg::solve(&case.upload(&stack).0, &b).unwrap().to_bytes(ndgpu::Order::C),
            ErrorKind::LinAlg,
            &[],
        );
    }
}

#[test]
fn the_determinant_of_a_second_difference_counts_its_rows() {
    for side in [2, 3, 37] {
        let stencil = |i: usize, j: usize| Complex64::from([2.0, -1.0, 0.0][i.abs_diff(j).min(2)]);
        let stack = [Matrix::new(side, side, stencil), Matrix::new(side, side, |i, j| stencil(side - 1 - i, j))];
        let a = upload(&device(), &stack, DType::F32);
        let (size, reversal) = (side as f32 + 1.0, if side / 2 % 2 == 0 { 1.0 } else { -1.0 });
        let (sign, logarithm) = linalg::slogdet(&a).unwrap();
        assert_eq!(sign.to_vec::<f32>().unwrap(), [1.0, reversal]);
        assert!(logarithm.to_vec::<f32>().unwrap().iter().all(|found| (found - size.ln()).abs() < 1e-4));
        let found = linalg::det(&a).unwrap().to_vec::<f32>().unwrap();
        assert!((found[0] / size - 1.0).abs() < 1e-4 && (found[1] / size - reversal).abs() < 1e-4);
    }
}

#[test]
fn the_exponential_of_a_generator_is_a_rotation() {
    let angles = [0.0, 0.5, 40.0];
    let stack = angles.map(|angle| Matrix::new(2, 2, |i, j| (angle * (i as f64 - j as f64)).into()));
    for dtype in [DType::F32, DType::F64] {
        for (found, angle) in download(&linalg::expm(&upload(&device(), &stack, dtype)).unwrap()).iter().zip(angles) {
            let (sin, cos) = f64::sin_cos(angle);
            let rotation = Matrix::new(2, 2, |i, j| [[cos, -sin], [sin, cos]][i][j].into());
            found.assert_near(&rotation, angle.max(1.0), dtype, "a rotation");
        }
    }
}

#[test]
fn a_singular_matrix_spoils_the_whole_result_and_nan_spreads() {
    for side in [5, 37] {
        let identity = Matrix::identity(side);
        let with_last = |last: f64| {
            let changed = identity.map(|i, j, z| if i + j == 2 * side - 2 { last.into() } else { z });
            upload(&device(), &[identity.clone(), changed], DType::F32)
        };
        let corner = |x: ndgpu::Result<Array>| x.unwrap().slice(s![0, 0, 0]).unwrap().item::<f32>();
        let (singular, nan) = (with_last(0.0), with_last(f64::NAN));
        assert_error(corner(linalg::inv(&singular)), ErrorKind::LinAlg, &["Singular"]);
        assert_error(corner(linalg::solve_triangular(&singular, &nan, Triangle::Lower)), ErrorKind::LinAlg, &[]);
        assert_error(corner(linalg::cholesky(&with_last(-1.0), Triangle::Upper)), ErrorKind::LinAlg, &["definite"]);
        for result in [linalg::inv(&nan), linalg::cholesky(&nan, Triangle::Lower), linalg::qr_r(&nan)] {
            let found = download(&result.unwrap());
            assert!(found[0].elements == identity.elements && found[1].peak().is_nan());
        }
    }
}

#[test]
fn a_column_longer_than_a_binding_is_reflected_but_not_pivoted() {
    let case = Case { device: shrunk_device(), dtype: DType::F32, rows: 300, columns: 2 };
    let (a, host) = case.upload(&case.regular()[..1]);
    let (q, r) = linalg::qr(&a, QrMode::Reduced).unwrap();
    download(&q)[0].times(&download(&r)[0]).assert_near(&host[0], 0.05, case.dtype, "a long column");
    assert_error(linalg::lu_factor(&a), ErrorKind::Limit, &["lu_factor", "column of 300"]);
}

#[test]
fn panels_of_a_matrix_larger_than_a_binding_are_leaves() {
    let mut limits = Limits::UNLIMITED;
    limits.max_binding_size = 4096;
    let case =
        Case { device: Device::options().cap_limits(limits).open().unwrap(), dtype: DType::F32, rows: 40, columns: 40 };
    let (a, stack) = case.upload(&case.regular()[..2]);
    case.assert_solves(&stack, linalg::inv(&a), &Matrix::identity(case.rows));
}
