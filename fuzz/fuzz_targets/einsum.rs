//! Subscripts, planned for shapes that fit them wherever they are well formed.
#![no_main]

use ndgpu::{Einsum, Optimize};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&[style, limit], Ok(text))) = bytes.split_first_chunk().map(|(head, rest)| (head, str::from_utf8(rest)))
    else {
        return;
    };
    let extents = [2, 3, 1, 5, 0, 7, 1 << 20, usize::MAX];
    let extent = |label: char| extents[label as usize % (1 + usize::from(style) % extents.len())];
    let shape = |term: &str| term.replace("...", "..").chars().filter(|c| *c != ' ').map(extent).collect::<Vec<_>>();
    let shapes: Vec<_> = text.split("->").next().unwrap_or_default().split(',').map(shape).collect();
    let mut einsum = Einsum::new(text).optimize(if style & 8 == 0 { Optimize::Auto } else { Optimize::Greedy });
    if limit > 0 {
        einsum = einsum.memory_limit(limit.into());
    }
    if let Ok(plan) = einsum.plan_shapes(&shapes.iter().map(Vec::as_slice).collect::<Vec<_>>()) {
        assert!(plan.flops() >= 0.0 && !plan.to_string().is_empty());
    }
});
