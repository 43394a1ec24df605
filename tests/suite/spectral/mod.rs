//! Eigenvalues and singular values: residuals and orthogonality on awkward matrices, computed on the host.

use std::f64::consts::PI;

use fastrand::Rng;
use ndgpu::linalg::{self, Cutoff, Structure, SvdMode, Triangle};
use ndgpu::{Array, Complex64, DType, Device, ErrorKind, Limits, s};

use crate::factor::host::{Matrix, download, upload};
use crate::support::{self, assert_close, assert_error, device, is_full_run, own_device, shrunk_device, values};

struct Case {
    device: Device,
    dtype: DType,
    rows: usize,
    columns: usize,
    /// How many times each awkward matrix is in the stack.
    copies: usize,
}

/// A product of a few random reflections.
fn unitary(rng: &mut Rng, side: usize, dtype: DType) -> Matrix {
    (0..3).fold(Matrix::identity(side), |so_far, _| {
        let v = Matrix::random(rng, side, 1, dtype);
        let (image, length) = (so_far.times(&v), v.adjoint().times(&v).at(0, 0));
        so_far.map(|i, j, z| z - 2.0 * image.at(i, 0) * v.at(j, 0).conj() / length)
    })
}

impl Case {
    fn awkward(&self, is_hermitian: bool) -> Vec<(&'static str, Matrix)> {
        let (&Self { rows, columns, dtype, .. }, mut rng) = (self, Rng::with_seed(self.rows as u64));
        let (info, side) = (dtype.finfo().unwrap(), rows.max(columns) as f64);
        let (random, left) = (Matrix::random(&mut rng, rows, columns, dtype), unitary(&mut rng, rows, dtype));
        let right = if is_hermitian { left.clone() } else { unitary(&mut rng, columns, dtype) }.adjoint();
        let real = |element: &dyn Fn(usize, usize) -> f64| Matrix::new(rows, columns, |i, j| element(i, j).into());
        let with_values =
            |value: &dyn Fn(f64) -> f64| left.times(&real(&|i, j| f64::from(i == j) * value(i as f64))).times(&right);
        let wilkinson = |i: usize, j: usize| match i.abs_diff(j) {
            0 => (i % 11).abs_diff(5) as f64,
            1 if i.max(j).is_multiple_of(11) => info.eps.sqrt(),
            apart => f64::from(apart == 1),
        };
        let mut stack = vec![
            ("tiny", random.map(|_, _, z| z * info.smallest_normal / info.eps)),
            ("huge", random.map(|_, _, z| z * (info.max / side))),
            ("graded", random.map(|i, j, z| z * info.eps.powf((i + j) as f64 / side))),
            ("graded upward", random.map(|i, j, z| z * info.eps.powf(2.0 - (i + j) as f64 / side))),
            ("zero", real(&|_, _| 0.0)),
            ("identity", real(&|i, j| f64::from(i == j))),
            ("ones", real(&|_, _| 1.0)),
            ("shift", real(&|i, j| f64::from(i == j + 1))),
            ("glued Wilkinson", real(&wilkinson)),
            ("Hilbert", real(&|i, j| 1.0 / (i + j + 1) as f64)),
            ("low rank", with_values(&|k| f64::from(k < side / 3.0))),
            ("two values", with_values(&|k| (PI * k).cos())),
            ("tight cluster", with_values(&|k| 1.0 + 4.0 * k * info.eps)),
            ("loose cluster", with_values(&|k| 1.0 + k * info.eps.sqrt())),
            ("random", random),
        ];
        for (_, a) in stack.iter_mut().filter(|_| is_hermitian) {
            *a = a.map(|i, j, z| {
                if i == j {
                    z.re.into()
                } else if i > j {
                    z
                } else {
                    a.at(j, i).conj()
                }
            });
        }
        stack
    }

    /// The stack on the device, and each matrix's name and rounded elements.
    fn upload(&self, is_hermitian: bool) -> (Array, Vec<(String, Matrix)>) {
        let (names, stack): (Vec<_>, Vec<_>) = self.awkward(is_hermitian).into_iter().unzip();
        let array = upload(&self.device, &vec![stack; self.copies].concat(), self.dtype);
        let names =
            names.iter().cycle().map(|name| format!("{name}, {} by {} in {}", self.rows, self.columns, self.dtype));
        let rounded = names.zip(download(&array)).collect();
        (array, rounded)
    }

    #[track_caller]
    fn assert_orthonormal(&self, columns: &Matrix, name: &str) {
        columns.adjoint().times(columns).assert_near(&Matrix::identity(columns.columns), 1.0, self.dtype, name);
    }
}

/// Bindings that hold two or three matrices, and loops too short for a root to be found in one dispatch.
fn cramped_device(side: usize, dtype: DType) -> Device {
    let mut limits = Limits::UNLIMITED;
    limits.max_binding_size = (3 * side * side * dtype.itemsize()) as u64;
    limits.max_bindings = 6;
    limits.max_workgroups = 24;
    limits.max_loop_iterations = 3 * side as u32;
    Device::options().cap_limits(limits).open().unwrap()
}

/// One invocation, one workgroup, and the blocked path with ragged merges. Each dtype compiles its own shaders, so
/// only a full run takes all of them every way.
fn cases(is_square: bool) -> Vec<Case> {
    let mut cases = Vec::new();
    for dtype in [DType::F32, DType::F64, DType::C64, DType::C128] {
        let case = |rows, columns| Case { device: device(), dtype, rows, columns, copies: 1 };
        cases.push(case(7, 7));
        if dtype == DType::F32 || is_full_run() {
            cases.extend([case(1, 1), case(3, 6), case(40, 4), Case { copies: 18, ..case(3, 3) }]);
            cases.push(Case { device: cramped_device(35, dtype), ..case(35, 35) });
        }
        if dtype == DType::C64 || is_full_run() {
            cases.push(case(33, 33));
        }
        if is_full_run() {
            cases.extend([
                case(32, 32),
                case(117, 117),
                case(50, 70),
                case(128, 128),
                Case { copies: 18, ..case(16, 16) },
            ]);
        }
    }
    cases.retain(|case| !is_square || case.rows == case.columns);
    cases
}

#[test]
fn eigenvectors_are_orthonormal_and_leave_no_residual() {
    for case in cases(true) {
        let (a, stack) = case.upload(true);
        let (found, vectors) = linalg::eigh(&a, Triangle::Lower).unwrap();
        let found = values(&found);
        for (((name, a), found), vectors) in stack.iter().zip(found.chunks(case.rows)).zip(download(&vectors)) {
            assert!(found.is_sorted(), "{name}");
            case.assert_orthonormal(&vectors, name);
            let norm = found[0].abs().max(found[case.rows - 1].abs());
            a.times(&vectors).assert_near(&vectors.map(|_, j, z| z * found[j]), norm, case.dtype, name);
        }
    }
}

#[test]
fn singular_vectors_are_orthonormal_and_multiply_back() {
    for case in cases(false) {
        let (a, stack) = case.upload(false);
        let (u, found, vh) = linalg::svd(&a, SvdMode::Full).unwrap();
        let (found, factors) = (values(&found), download(&u).into_iter().zip(download(&vh)));
        for (((name, a), found), (u, vh)) in stack.iter().zip(found.chunks(case.rows.min(case.columns))).zip(factors) {
            assert!(found.iter().chain(&[0.0]).is_sorted_by(|a, b| a >= b), "{name}");
            case.assert_orthonormal(&u, name);
            case.assert_orthonormal(&vh, name);
            let middle = a.map(|i, j, _| if i == j { found[i].into() } else { Complex64::ZERO });
            u.times(&middle).times(&vh).assert_near(a, found[0], case.dtype, name);
        }
    }
}

fn square(side: usize, dtype: DType, element: impl Fn(usize, usize) -> f64) -> Array {
    upload(&device(), &[Matrix::new(side, side, |i, j| element(i, j).into())], dtype)
}

#[test]
fn values_alone_are_those_of_the_second_difference() {
    for (side, dtype) in [(6, DType::F32), (35, DType::F32), (35, DType::F64)] {
        let exact: Vec<_> = (1..=side).map(|k| 2.0 - 2.0 * (PI * k as f64 / (side + 1) as f64).cos()).collect();
        let tolerance = 16.0 * dtype.finfo().unwrap().eps;
        // Rows and columns are shuffled alike, so that it is not tridiagonal already.
        let element = |i: usize, j: usize| *[2.0, -1.0].get((i * 11 % side).abs_diff(j * 11 % side)).unwrap_or(&0.0);
        let upper = square(side, dtype, |i, j| if i <= j { element(i, j) } else { f64::NAN });
        assert_close(&values(&linalg::eigvalsh(&upper, Triangle::Upper).unwrap()), &exact, tolerance, "eigvalsh");
        let singular = linalg::svdvals(&square(side, dtype, element)).unwrap();
        assert_close(&values(&singular.flip(-1).unwrap()), &exact, tolerance, "svdvals");
    }
}

#[test]
fn a_diagonal_matrix_keeps_its_small_values() {
    for side in [6, 35] {
        let exact: Vec<_> = (0..side).map(|k| if k == 0 { 0.0 } else { 2f64.powi((k - side) * 90 / side) }).collect();
        let a = square(side as usize, DType::F32, |i, j| f64::from(i == j) * exact[i * 11 % exact.len()]);
        assert_eq!(values(&linalg::eigvalsh(&a, Triangle::Lower).unwrap()), exact);
        for (found, exact) in values(&linalg::svdvals(&a).unwrap()).iter().rev().zip(&exact) {
            assert!((found - exact).abs() <= 1e-6 * exact, "{found} is not {exact}");
        }
    }
}

#[test]
fn what_is_not_finite_is_an_error_in_every_result() {
    for (side, bad) in [(6, f64::NAN), (6, f64::INFINITY), (35, f64::NAN), (35, f64::NEG_INFINITY)] {
        let a = square(side, DType::F32, |i, j| if (i, j) == (4, 2) { bad } else { 1.0 });
        let ((w, v), (u, s, vh)) =
            (linalg::eigh(&a, Triangle::Lower).unwrap(), linalg::svd(&a, SvdMode::Full).unwrap());
        for result in [w, v, u, s, vh] {
            assert_error(result.to_vec::<f32>(), ErrorKind::LinAlg, &["NaN or infinity"]);
        }
    }
}

#[test]
fn a_square_matrix_must_fit_a_binding_but_a_tall_one_need_not() {
    let a = shrunk_device().ones(&[40, 40], DType::F32).unwrap();
    assert_error(linalg::eigh(&a, Triangle::Lower), ErrorKind::Limit, &["eigh", "one binding", "1024 bytes"]);
    assert_error(linalg::svdvals(&a), ErrorKind::Limit, &["svdvals", "one binding"]);

    let mut limits = Limits::UNLIMITED;
    limits.max_binding_size = 2048;
    let device = Device::options().cap_limits(limits).open().unwrap();
    let line: Vec<_> = (0..600).flat_map(|k| [1.0, f64::from(k) / 600.0, 3.0 - f64::from(k) / 300.0]).collect();
    let line = support::upload(&device, &line, &[600, 3], DType::F32);
    let fit =
        linalg::lstsq(&line.slice(s![.., ..2]).unwrap(), &line.slice(s![.., 2]).unwrap(), &Cutoff::Default).unwrap();
    assert_close(&values(&fit.solution), &[3.0, -2.0], 1e-5, "the line");
    assert_eq!(values(&linalg::matrix_rank(&line, &Cutoff::Default, Structure::General).unwrap()), [2.0]);
}

#[test]
fn a_stack_of_small_matrices_takes_one_dispatch() {
    let device = own_device();
    let a = support::upload(&device, &[2.0, 1.0, 1.0, 2.0].repeat(50), &[5, 10, 2, 2], DType::F32);
    let before = device.stats().dispatches;
    let (found, _) = linalg::eigh(&a, Triangle::Lower).unwrap();
    assert_eq!(device.stats().dispatches - before, 1);
    assert_close(&values(&found), &[1.0, 3.0].repeat(50), 1e-6, "eigenvalues");
}
