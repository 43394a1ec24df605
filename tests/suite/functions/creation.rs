//! New arrays, and questions about dtypes.

use ndgpu::DType::*;
use ndgpu::{Complex64, Endpoint, ErrorKind, Indexing, Order, ix_, meshgrid, result_type};

use super::{check, numpy};
use crate::support::*;

#[test]
fn ranges_match_numpy() {
    let d = device();
    check("arange(10, -3, -4)", d.arange(10, -3, -4, None));
    check("arange(5, 2)", d.arange(5, 2, 1, None));
    check("arange(1, 1.3, 0.1)", d.arange(1, 1.3, 0.1, None));
    check("arange(-3, 3, 0.5, dtype='i4')", d.arange(-3, 3, 0.5, I32));
    check("arange(200, 0, -70, dtype='u1')", d.arange(200, 0, -70, U8));
    check("arange(0, 100, 1000, dtype='i1')", d.arange(0, 100, 1000, I8));
    check("arange(2**62, 2**62 + 3)", d.arange(1i64 << 62, (1i64 << 62) + 3, 1, None));
    check("arange(0, 2, 0.3, dtype='f2')", d.arange(0, 2, 0.3, F16));
    check("arange(3, dtype='c8')", d.arange(0, 3, 1, C64));
    check("arange(2, dtype=bool)", d.arange(0, 2, 1, Bool));
    check("linspace(0, 1, 7)", d.linspace(0, 1, 7, Endpoint::Included, None));
    check("linspace(2, 3, 1)", d.linspace(2, 3, 1, Endpoint::Included, None));
    check("linspace(2, 3, 0)", d.linspace(2, 3, 0, Endpoint::Included, None));
    check("linspace(-5, 5, 4, endpoint=False, dtype='i2')", d.linspace(-5, 5, 4, Endpoint::Excluded, I16));
    check("linspace(1, 2j, 4, dtype='c8')", d.linspace(1, Complex64::new(0.0, 2.0), 4, Endpoint::Included, C64));
    check("array([-1e308, 0, 1e308])", d.linspace(-1e308, 1e308, 3, Endpoint::Included, None));
    assert_error(d.arange(0, 1, 0, None), ErrorKind::Value, &["arange", "step"]);
    assert_error(d.arange(0, f64::NAN, 1, None), ErrorKind::Value, &["arange", "NaN"]);
    assert_error(d.arange(0, 1e30, 1, None), ErrorKind::Limit, &["arange"]);
}

#[test]
fn a_range_may_outgrow_one_dispatch() {
    for (device, length) in [(device(), 65535 * 256 + 1), (shrunk_device(), 3001)] {
        let numbers = (device.arange(0, length, 1, I32).unwrap() + 1).to_vec::<i32>().unwrap();
        assert!(numbers.into_iter().eq(1..=length));
    }
}

#[test]
fn matrices_and_grids_match_numpy() {
    let (d, a, v) = (device(), numpy("a"), numpy("v"));
    check("eye(3, 4, 1, 'f4')", d.eye(3, 4, 1, F32));
    check("eye(3, 2, -1, bool)", d.eye(3, 2, -1, Bool));
    check("eye(0, 2)", d.eye(0, 2, isize::MIN, F64));
    check("tril(a, -1)", a.tril(-1));
    check("triu(a.T, 1)", a.t().triu(1));
    check("triu(v)", v.triu(0));
    let short = numpy("array([7, 8], 'i1')");
    let grid = meshgrid(&[&v, &short, &short], Indexing::Xy).unwrap();
    check("meshgrid(v, int8([7, 8]), [7, 8])[0]", Ok(grid[0].clone()));
    check("meshgrid(v, int8([7, 8]), [7, 8])[1]", Ok(grid[1].clone()));
    check("meshgrid(v, [7, 8], indexing='ij')[0]", meshgrid(&[&v, &short], Indexing::Ij).map(|all| all[0].clone()));
    check("ix_([1], int8([7, 8]), [1])[1]", ix_(&[&short; 3]).map(|all| all[1].clone()));
    check("ix_(v > 0, [1])[0]", ix_(&[&numpy("v > 0"), &short]).map(|all| all[0].clone()));
    assert_error(numpy("one").tril(0), ErrorKind::Shape, &["tril"]);
}

#[test]
fn filled_arrays_keep_the_order_asked_for() {
    let like = numpy("a").transpose(&[2, 0, 1]).unwrap().full_like(7, U8).unwrap();
    assert_eq!(like.strides(), [1, 12, 4]);
    check("full((4, 2, 3), 7, 'u1')", Ok(like));
    assert_eq!(device().full_in(&[2, 3], 1, F32, Order::F).unwrap().strides(), [1, 2]);
    check("ones_like(one)", numpy("one").ones_like(None));
    check("zeros_like(none)", numpy("none").zeros_like(None));
}

#[test]
fn dtypes_know_their_limits_and_kinds() {
    let (half, single, byte) = (F16.finfo().unwrap(), C64.finfo().unwrap(), I8.iinfo().unwrap());
    assert_eq!((half.eps, half.max, half.smallest_normal), (1.0 / 1024.0, 65504.0, 1.0 / 16384.0));
    assert_eq!((single.dtype, single.bits, byte.min, byte.max), (F32, 32, -128, 127));
    assert_eq!(result_type(&[I8, U8], &[300.into()]), Ok(I16));
    assert_eq!([Bool, U8].map(|dtype| dtype.isdtype("numeric").unwrap()), [false, true]);
    assert_error(I8.finfo(), ErrorKind::Value, &["finfo", "int8"]);
    assert_error(I8.isdtype("whole"), ErrorKind::Value, &["whole", "integral"]);
}

#[test]
fn other_sizes_offsets_and_seeds_compile_nothing_new() {
    let device = own_device();
    let compiled = [1usize, 2].map(|n| {
        let random = device.generator(n as u64).integers(0, 9 * n as i128, &[8 * n], I32);
        for array in [device.arange(n, 17 * n, 2, I32), device.eye(8 * n, 12, n as isize, F32), random] {
            array.unwrap().eval().unwrap();
        }
        device.stats().shaders_compiled
    });
    assert_eq!(compiled[0], compiled[1]);
}
