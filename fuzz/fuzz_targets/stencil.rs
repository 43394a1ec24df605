//! The text form of stencils and of boundaries.
#![no_main]

use std::sync::LazyLock;

use ndgpu::stencil::{Boundary, parse_updates};
use ndgpu::{Array, DType};

static ARRAYS: LazyLock<[(&str, Array); 3]> = LazyLock::new(|| {
    let ones = |shape: &[usize]| ndgpu::default_device().unwrap().ones(shape, DType::F32).unwrap();
    [("u", ones(&[9, 8])), ("v", ones(&[9, 8])), ("c", ones(&[]))]
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = text.parse::<Boundary>();
    for (_, description) in parse_updates(text, &*ARRAYS).unwrap_or_default() {
        assert!(!description.to_string().is_empty());
    }
});
