// What follows the line, in a reduction's work space.

fn products() -> u32 { return params.line + params.stride; }
// The terms of the quadratic form of the line's tail.
fn quadratics() -> u32 { return params.line + 2u * params.stride; }
// The products with the panel's right factors, then the tail's squared length, then the line's head.
fn coefficients() -> u32 { return params.line + 3u * params.stride; }
