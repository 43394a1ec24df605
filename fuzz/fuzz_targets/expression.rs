//! Expressions, their printed form and their derivatives.
#![no_main]

use ndgpu::{ElementwiseKernel, Expr};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = ElementwiseKernel::parse(text);
    let Ok(expression) = Expr::parse(text) else { return };
    let _ = (expression.derivative("x"), expression.as_constant());
    let printed = expression.to_string();
    // Printing names shared values and adds spaces, which may take a long text over the limit.
    if printed.len() < 1 << 16 {
        Expr::parse(&printed).unwrap_or_else(|error| panic!("{printed:?} does not parse back: {error}"));
    }
});
