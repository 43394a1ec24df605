//! A window.
fn main() {}
