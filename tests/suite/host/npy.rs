//! .npy files, against those that NumPy wrote with scripts/make_npy_fixtures.py.

use std::fmt::Debug;
use std::fs;
use std::time::Instant;

use ndgpu::{Array, Complex32, Complex64, Element, ErrorKind, Order, Result, default_device, f16, s};

macro_rules! fixture {
    ($($name:literal),+) => { &include_bytes!(concat!("../../fixtures/npy/", $($name,)+ ".npy"))[..] };
}

fn load(bytes: &[u8]) -> Result<Array> {
    let folder = temp_dir::TempDir::new().unwrap();
    let path = folder.path().join("given.npy");
    fs::write(&path, bytes).unwrap();
    default_device()?.load(path)
}

fn saved(array: &Array) -> Vec<u8> {
    let folder = temp_dir::TempDir::new().unwrap();
    array.save(folder.path().join("saved.npy")).unwrap();
    fs::read(folder.path().join("saved.npy")).unwrap()
}

#[track_caller]
fn assert_refused(bytes: &[u8], cause: &str) {
    let message = load(bytes).unwrap_err().to_string();
    assert!(message.contains("given.npy") && message.contains(cause), "expected {cause:?} in: {message}");
    assert!(message.len() < 400 && !message.contains(char::is_control), "not one short line: {message}");
}

fn with_header(header: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x02\x00", &(header.len() as u32).to_le_bytes()[..], header.as_bytes(), data].concat()
}

fn with_shape(shape: &str, data: &[u8]) -> Vec<u8> {
    with_header(&format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}"), data)
}

fn check_dtype<T: Element + PartialEq + Debug>(plain: &[u8], big_endian_fortran: &[u8], convert: fn(i8) -> T) {
    let is_unsigned = T::DTYPE.integer_range().is_some_and(|(least, _)| least == 0);
    let values = [0, 1, 2, 3, 100, if is_unsigned { 7 } else { -7 }].map(convert);
    for (bytes, order) in [(plain, Order::C), (big_endian_fortran, Order::F)] {
        let array = load(bytes).unwrap();
        assert_eq!((array.shape(), array.is_contiguous(order)), (&[2, 3][..], true));
        assert_eq!(array.to_vec::<T>().unwrap(), values);
    }
    assert_eq!(saved(&default_device().unwrap().array(&values, &[2, 3]).unwrap()), plain, "{}", T::DTYPE);
}

#[test]
fn every_dtype_is_read_in_both_byte_orders_and_written_as_numpy_writes_it() {
    macro_rules! check {
        ($($name:literal: $convert:expr,)*) => {
            $(check_dtype(fixture!($name), fixture!($name, "-big-endian-fortran"), $convert);)*
        };
    }
    check! {
        "bool": |x| x != 0,
        "int8": |x| x,
        "int16": i16::from,
        "int32": i32::from,
        "int64": i64::from,
        "uint8": |x| x as u8,
        "uint16": |x| x as u16,
        "uint32": |x| x as u32,
        "uint64": |x| x as u64,
        "float16": f16::from,
        "float32": f32::from,
        "float64": f64::from,
        "complex64": |x| Complex32::new(x.into(), (x + 1).into()),
        "complex128": |x| Complex64::new(x.into(), (x + 1).into()),
    }
}

#[test]
fn later_versions_and_older_spellings_are_read() {
    for bytes in [fixture!("version-2"), fixture!("version-3")] {
        assert_eq!(saved(&load(bytes).unwrap()), fixture!("float64"));
    }
    let header = "{\"shape\":(1L,2L),\"fortran_order\":False,\"descr\":\"<i2\"}\n";
    assert_eq!(load(&with_header(header, &[1, 0, 0, 1])).unwrap().to_vec::<i16>().unwrap(), [1, 256]);
}

#[test]
fn shapes_and_orders_survive_a_round_trip() {
    let count = |n: u8| (0..n).map(f64::from).collect::<Vec<_>>();
    for (bytes, shape, values) in [
        (fixture!("fortran"), &[2, 3, 4][..], count(24)),
        (fixture!("vector"), &[10], count(10)),
        (fixture!("scalar"), &[], vec![2.5]),
        (fixture!("empty"), &[3, 0, 2], vec![]),
    ] {
        let array = load(bytes).unwrap();
        assert_eq!((array.shape(), array.to_vec::<f64>().unwrap()), (shape, values));
        assert_eq!(saved(&array), bytes);
    }
}

#[test]
fn a_view_is_saved_as_its_values() {
    let view = load(fixture!("fortran")).unwrap().slice(s![1, ..;-2, 1..3]).unwrap();
    assert_eq!(load(&saved(&view)).unwrap().to_vec::<f64>().unwrap(), [21.0, 22.0, 13.0, 14.0]);
}

#[test]
fn other_contents_are_refused_by_name() {
    assert_refused(fixture!("pickled"), "pickled");
    assert_refused(fixture!("structured"), "structured");
    assert_refused(fixture!("strings"), "strings");
    assert_refused(fixture!("dates"), "dates");
    assert_refused(b"", "empty");
    assert_refused(b"PK\x03\x04 and so on", ".npz");
    assert_refused(b"\x80\x04\x95 and so on", "pickle");
    assert_refused(b"1,2,3\n4,5,6\n", "not a .npy file");
    assert_refused(b"\x93NUMPY\x04\x00\x00\x00\x00\x00", "version 4.0");
}

#[test]
fn a_file_must_hold_what_its_header_says() {
    let whole = fixture!("complex64");
    (1..whole.len()).for_each(|length| assert_refused(&whole[..length], "truncated"));
    assert_refused(&[whole, &[0]].concat(), "more data");
    // NumPy reads the first of several arrays that were saved to one file.
    assert_eq!(saved(&load(&[whole, fixture!("int8")].concat()).unwrap()), whole);
}

#[test]
fn wild_headers_are_refused_quickly() {
    default_device().unwrap();
    let start = Instant::now();
    // No host has these 4 PB, so allocating first would give another error.
    assert_refused(&with_shape("(1000000, 1000000000)", &[0; 8]), "truncated");
    for shape in ["(4294967296, 4294967296)", "(0, 4294967296, 4294967296)", "(99999999999999999999999,)"] {
        assert_refused(&with_shape(shape, &[]), "impossibly large");
    }
    for shape in ["(-1,)", "(1.5,)", "(,)", "3", &"(".repeat(60_000), "(1,), 'shape': (1,)", "(1,), 'x\n': 1"] {
        assert_refused(&with_shape(shape, &[0; 4]), "malformed");
    }
    assert_refused(&with_shape(&format!("({})", "1,".repeat(30_000)), &[0; 4]), "32");
    assert_refused(&with_header(&format!("{{'descr': {}", "[".repeat(60_000)), &[]), "structured");
    assert_refused(&with_header("{}", &[]), "missing");
    assert_refused(b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "over the limit");
    assert!(start.elapsed().as_secs() < 10);
}

#[test]
fn a_damaged_header_gives_an_error_or_an_array_of_the_same_bytes() {
    let whole = fixture!("float32");
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..if std::env::var_os("NDGPU_TEST_FULL").is_some() { 20_000 } else { 500 } {
        let mut damaged = whole.to_vec();
        for _ in 0..random.usize(1..4) {
            let symbol = random.choice(b"0123456789(),'{}[]<>|fiuc \0\xff".iter()).unwrap();
            damaged[random.usize(6..75)] = *symbol;
        }
        match load(&damaged) {
            Ok(array) => assert!(array.nbytes() >= 24, "{}", damaged.escape_ascii()),
            Err(error) => assert_eq!(error.kind(), ErrorKind::Format, "{error}"),
        }
    }
}

#[test]
fn a_path_that_cannot_be_used_is_named_and_nothing_is_left_behind() {
    let folder = temp_dir::TempDir::new().unwrap();
    let array = load(fixture!("vector")).unwrap();
    for path in [folder.path().join("missing/x.npy"), folder.path().to_owned()] {
        for error in [array.save(&path).unwrap_err(), array.device().load(&path).unwrap_err()] {
            assert_eq!(error.kind(), ErrorKind::Io);
            assert!(error.to_string().contains(path.to_str().unwrap()), "{error}");
        }
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}
