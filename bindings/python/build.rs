//! Hands maturin the C headers for the wheel, and lets plain `cargo build` link the extension, as maturin does.

use std::path::{Path, PathBuf};

fn main() -> std::io::Result<()> {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    for header in ["ndgpu.h", "ndgpu_api.h"] {
        let source = Path::new("../c/include").join(header);
        println!("cargo::rerun-if-changed={}", source.display());
        std::fs::copy(source, out.join(header))?;
    }
    // Python's symbols come from the interpreter that loads the extension, and macOS has to be told so.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "macos") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-undefined,dynamic_lookup");
    }
    Ok(())
}
