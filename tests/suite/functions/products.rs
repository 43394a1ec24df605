//! Products and norms.

use ndgpu::{Axes, DType, ErrorKind, dot, kron, matmul, outer, tensordot, tensordot_along, vecdot};

use super::{check, numpy};
use crate::support::*;

#[test]
fn products_match_numpy() {
    let (a, m, v, z, none) = (numpy("a"), numpy("m"), numpy("v"), numpy("z"), numpy("none"));
    check("a @ m.T", matmul(&a, &m.t()));
    check("v @ v", matmul(&v, &v));
    check("m @ v", matmul(&m, &v));
    check("v @ m.T", matmul(&v, &m.t()));
    check("none.T @ none", matmul(&none.t(), &none));
    check("(a > 5) @ (a > 5).mT", matmul(&numpy("a > 5"), &numpy("a > 5").matrix_transpose().unwrap()));
    check("tensordot(a, a[0])", tensordot(&a, &numpy("a[0]"), 2));
    check("tensordot(a, a, ((2, 0), (-1, 0)))", tensordot_along(&a, &a, &[2, 0], &[-1, 0]));
    check("dot(a, a.mT)", dot(&a, &a.matrix_transpose().unwrap()));
    check("dot(one, v)", dot(&numpy("one"), &v));
    check("vecdot(z, v)", vecdot(&z, &v, -1));
    check("vecdot(a, a[0], axis=-2)", vecdot(&a, &numpy("a[0]"), -2));
    check("outer(m.T, v)", outer(&m.t(), &v));
    check("kron(a, a[0].T)", kron(&a, &numpy("a[0]").t()));
    check("kron(none, v)", kron(&none, &v));
    check("trace(a, 1, 1, 2)", a.trace(1, [1, 2]));
    check("diag(v)", v.diag(0));
    check("diag(v, -2)", v.diag(-2));
    check("diag(m, 2)", m.diag(2));
    assert_error(matmul(&m, &numpy("v[:1]")), ErrorKind::Shape, &["matmul", "(3, 4)", "(1,)"]);
    assert_error(matmul(&numpy("one"), &v), ErrorKind::Shape, &["matmul"]);
    assert_error(tensordot(&m, &v, 2), ErrorKind::Shape, &["tensordot"]);
}

#[test]
fn matmul_takes_many_batches_and_long_sums() {
    let ones = |shape: &[usize]| device().ones(shape, DType::F32).unwrap();
    for (a, b, each) in
        [(ones(&[81920, 2, 2]), ones(&[81920, 2, 2]), 2.0), (ones(&[2, 200_000]), ones(&[200_000, 2]), 2e5)]
    {
        assert!(values(&matmul(&a, &b).unwrap()).iter().all(|&value| value == each));
    }
}

#[test]
fn norms_match_numpy() {
    let (a, m, z) = (numpy("a"), numpy("m"), numpy("z"));
    check("linalg.norm(a)", a.norm(None, ..));
    check("linalg.norm(z, axis=0)", z.norm(None, 0));
    check("linalg.norm(m, 0, 1)", m.norm(0.0, 1));
    check("linalg.norm(m, 3, 1)", m.norm(3.0, 1));
    check("linalg.norm(m, -1, 0, True)", m.norm(-1.0, Axes::from(0).keepdims(true)));
    check("linalg.norm(m, -inf, 0)", m.norm(f64::NEG_INFINITY, 0));
    check("linalg.norm(m, 1)", m.norm(1.0, ..));
    check("linalg.norm(a, inf, (2, 0))", a.norm(f64::INFINITY, [2, 0]));
    check("linalg.vector_norm(m, ord=1)", m.vector_norm(1.0, ..));
    check("linalg.norm(none)", numpy("none").norm(None, ..));
    assert_error(m.norm(3.0, ..), ErrorKind::Value, &["norm", "order 3"]);
    assert_error(a.norm(1.0, ..), ErrorKind::Shape, &["norm"]);
}

#[test]
fn norms_neither_overflow_nor_underflow_needlessly() {
    for (dtype, unit) in [(DType::F32, 1e37), (DType::F32, 1e-37), (DType::F64, 1e307), (DType::F64, 1e-307)] {
        let x = upload(&device(), &[3.0 * unit, -4.0 * unit, 0.0], &[3], dtype);
        let found = [2.0, 3.0].map(|order| values(&x.norm(order, ..).unwrap())[0] / unit);
        assert_close(&found, &[5.0, 91f64.cbrt()], 4.0 * dtype.finfo().unwrap().eps, &format!("{unit:e}"));
    }
}
