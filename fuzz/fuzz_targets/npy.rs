//! .npy files.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = std::env::temp_dir().join(format!("ndgpu-fuzz-{}.npy", std::process::id()));
    std::fs::write(&path, bytes).unwrap();
    if let Ok(array) = ndgpu::default_device().unwrap().load(&path) {
        assert!(array.nbytes() < bytes.len());
    }
    std::fs::remove_file(&path).unwrap();
});
