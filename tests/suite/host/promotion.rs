//! Result dtypes, against a table that NumPy wrote.

use ndgpu::{Complex64, DType, Device, ErrorKind, Op, Operand};

use crate::support::*;

#[test]
fn every_operation_promotes_as_numpy_does() {
    // Fused, so that nothing needs to be computed.
    let device = Device::options().fusion(true).open().unwrap();
    let arrays: Vec<Operand> = DType::ALL.iter().map(|&dtype| device.ones(&[1], dtype).unwrap().into()).collect();
    let scalars: [Operand; 4] = [true.into(), 3.into(), 1.5.into(), Complex64::I.into()];
    let singles: Vec<_> = arrays.iter().map(|x| vec![x.clone()]).collect();
    let array_first = arrays.iter().flat_map(|a| arrays.iter().chain(&scalars).map(|b| vec![a.clone(), b.clone()]));
    let pairs: Vec<_> =
        array_first.chain(scalars.iter().flat_map(|a| arrays.iter().map(|b| vec![a.clone(), b.clone()]))).collect();

    let mut wrong = Vec::new();
    for line in include_str!("../../data/promotion.txt").lines().skip(1) {
        let (name, codes) = line.split_once(' ').unwrap();
        let op: Op = name.parse().unwrap();
        let cases = if op.arity() == 1 { &singles } else { &pairs };
        assert_eq!(cases.len(), codes.len());
        for (operands, code) in cases.iter().zip(codes.chars()) {
            let expected = code.to_digit(16).map(|place| DType::ALL[place as usize]).ok_or(ErrorKind::DType);
            let actual = ndgpu::apply(op, operands.clone()).map(|array| array.dtype()).map_err(|error| error.kind());
            if actual != expected {
                wrong.push(format!("{op} of {operands:?} is {actual:?}, not {expected:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{} differ, such as {:#?}", wrong.len(), &wrong[..wrong.len().min(8)]);
}

#[test]
fn dtypes_are_spelled_as_in_numpy() {
    for (text, dtype) in [("f4", DType::F32), ("<i2", DType::I16), ("double", DType::F64), ("?", DType::Bool)] {
        assert_eq!(text.parse(), Ok(dtype));
    }
    assert!(DType::ALL.iter().all(|dtype| dtype.name().parse() == Ok(*dtype)));
    assert_error("f16".parse::<DType>(), ErrorKind::DType, &["f16", "float16"]);
}
