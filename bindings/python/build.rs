//! Lets plain `cargo build` link the extension, as maturin does.

fn main() {
    // Python's symbols come from the interpreter that loads the extension, and macOS has to be told so.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "macos") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-undefined,dynamic_lookup");
    }
}
