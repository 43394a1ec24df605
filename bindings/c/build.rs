//! Gives the shared library the name that it is installed under.

fn main() {
    // `rustc-link-arg-cdylib` would also rename the libraries of the packages that depend on this one.
    let target = |key: &str| std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("VENDOR") == "apple" {
        println!("cargo::rustc-link-arg=-Wl,-install_name,@rpath/libndgpu.1.dylib");
    } else if target("FAMILY") == "unix" {
        println!("cargo::rustc-link-arg=-Wl,-soname,libndgpu.so.1");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
