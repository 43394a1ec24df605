//! Scattering data: canSAS XML and column text.
#![no_main]

use ndgpu::sas::{DataFile, ReadOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for skip_bad_rows in [false, true] {
        let mut options = ReadOptions::default();
        options.skip_bad_rows = skip_bad_rows;
        let Ok(file) = DataFile::from_bytes(bytes, &options) else { continue };
        let _ = (file.warnings(), file.contents());
        for set in &file.sets {
            assert!(set.q.len() == set.intensity.len() && set.q.iter().chain(&set.intensity).all(|x| x.is_finite()));
        }
    }
});
