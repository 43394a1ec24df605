//! Scattering data: canSAS XML and column text.
#![no_main]

use ndgpu::sas::{DataFile, ReadOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for skip_bad_rows in [false, true] {
        let options = ReadOptions { skip_bad_rows, ..ReadOptions::default() };
        let Ok(file) = DataFile::from_bytes(bytes, &options) else { continue };
        let _ = file.warnings();
        for set in &file.sets {
            assert!(set.q.len() == set.intensity.len() && set.q.iter().chain(&set.intensity).all(|x| x.is_finite()));
        }
    }
});
