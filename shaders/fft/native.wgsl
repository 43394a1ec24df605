// Complex arithmetic on the adapter's own floats. The transforms are stable however a driver reorders it.

alias Z = vec2<Real>;

fn plus(a: Z, b: Z) -> Z { return a + b; }
fn minus(a: Z, b: Z) -> Z { return a - b; }
fn times(a: Z, b: Z) -> Z { return Z(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
fn times_real(z: Z, factor: Real) -> Z { return z * factor; }
fn negated(x: Real) -> Real { return -x; }
