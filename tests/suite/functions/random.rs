//! Random numbers.

use ndgpu::{DType, ErrorKind};

use crate::support::*;

/// Philox4x32-10, as the paper gives it.
fn philox(counter: u128, seed: u64) -> u128 {
    let (mut x, mut key) = ([0, 32, 64, 96].map(|shift| (counter >> shift) as u32), [seed as u32, (seed >> 32) as u32]);
    for _ in 0..10 {
        let (p, q) = (u64::from(x[0]) * 0xd251_1f53, u64::from(x[2]) * 0xcd9e_8d57);
        x = [(q >> 32) as u32 ^ x[1] ^ key[0], q as u32, (p >> 32) as u32 ^ x[3] ^ key[1], p as u32];
        key = [key[0].wrapping_add(0x9e37_79b9), key[1].wrapping_add(0xbb67_ae85)];
    }
    x.iter().rev().fold(0, |block, &word| block << 32 | u128::from(word))
}

#[test]
fn blocks_are_the_published_ones() {
    let known: [(u128, u64, u128); 3] = [
        (0, 0, 0x9b00dbd8_bc57ac4c_e169c58d_6627e8d5),
        (u128::MAX, u64::MAX, 0x6d5451fd_a20bc7c6_41c83b0e_408f276d),
        (0x03707344_13198a2e_85a308d3_243f6a88, 0x299f31d0_a4093822, 0x24126ea1_5001e420_94fdcceb_d16cfe09),
    ];
    for (counter, seed, block) in known {
        let mut generator = device().generator(seed).with_stream((counter >> 64) as u64);
        generator.seek(counter as u64);
        let low: u64 = generator.clone().bits(&[]).unwrap().item().unwrap();
        let high: u64 = generator.integers(0, 1 << 64, &[], DType::U64).unwrap().item().unwrap();
        assert_eq!([u128::from(high) << 64 | u128::from(low), philox(counter, seed)], [block; 2]);
    }
}

#[test]
fn the_stream_is_the_same_however_it_is_split() {
    const START: u64 = (1 << 32) - 500;
    let blocks = |draw: u64| (0..1001).map(move |at| philox((START + 1001 * draw + at).into(), 7));
    for device in both_devices() {
        let mut generator = device.generator(7);
        generator.seek(START);
        let singles = generator.random(&[7, 143], DType::F32).unwrap().to_vec::<f32>().unwrap();
        assert!(singles.into_iter().eq(blocks(0).map(|block| (block as u64 >> 40) as f32 / 2f32.powi(24))));
        let doubles = generator.random(&[1001], DType::F64).unwrap().to_vec::<f64>().unwrap();
        assert!(doubles.into_iter().eq(blocks(1).map(|block| (block as u64 >> 11) as f64 / 2f64.powi(53))));
        let span: u128 = 3 << 62;
        let scaled = |block: u128| ((block >> 64) * span + ((u128::from(block as u64) * span) >> 64)) >> 64;
        let integers = generator.integers(-1 << 62, 1 << 63, &[1001], DType::I64).unwrap().to_vec::<i64>().unwrap();
        assert!(integers.into_iter().eq(blocks(2).map(|block| (scaled(block) as i128 - (1 << 62)) as i64)));
    }
}

#[test]
fn samples_follow_their_distributions() {
    const COUNT: usize = 40_000;
    // Each share is held to five times the greatest standard error that it can have.
    let assert_shares = |sample: ndgpu::Result<ndgpu::Array>, limits: [f64; 3], expected: [f64; 3]| {
        let sample = values(&sample.unwrap());
        let shares = limits.map(|limit| sample.iter().filter(|&&x| x < limit).count() as f64 / COUNT as f64);
        assert_close(&shares, &expected, 2.5 / (COUNT as f64).sqrt(), "shares below the limits");
    };
    let mut generator = device().generator(1);
    for dtype in [DType::F32, DType::F64] {
        assert_shares(generator.normal(3.0, 2.0, &[COUNT], dtype), [1.0, 3.0, 7.0], [0.158655, 0.5, 0.977250]);
    }
    assert_shares(generator.uniform(-1.0, 3.0, &[COUNT], DType::F16), [-1.0, 0.0, 2.0], [0.0, 0.25, 0.75]);
    assert_shares(generator.integers(-2, 3, &[COUNT], DType::I8), [-2.0, -1.0, 2.0], [0.0, 0.2, 0.8]);
}

#[test]
fn bad_requests_are_refused_and_draw_nothing() {
    let mut generator = device().generator(1);
    assert_error(generator.random(&[2], DType::I32), ErrorKind::DType, &["random", "int32"]);
    assert_error(generator.integers(0, 257, &[2], DType::U8), ErrorKind::Overflow, &["integers", "257"]);
    assert_error(generator.integers(3, 3, &[2], DType::U8), ErrorKind::Value, &["integers"]);
    assert_error(generator.normal(0.0, -1.0, &[2], DType::F32), ErrorKind::Value, &["normal"]);
    assert_error(generator.uniform(0.0, 1e5, &[2], DType::F16), ErrorKind::Overflow, &["uniform"]);
    assert_eq!(generator.position(), 0);
}
