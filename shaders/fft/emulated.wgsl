// Complex arithmetic on emulated float64.

struct Z { x: Real, y: Real }

fn plus(a: Z, b: Z) -> Z { return Z(add_f64(a.x, b.x), add_f64(a.y, b.y)); }
fn minus(a: Z, b: Z) -> Z { return Z(subtract_f64(a.x, b.x), subtract_f64(a.y, b.y)); }

fn times(a: Z, b: Z) -> Z {
    return Z(
        subtract_f64(multiply_f64(a.x, b.x), multiply_f64(a.y, b.y)),
        add_f64(multiply_f64(a.x, b.y), multiply_f64(a.y, b.x)),
    );
}

fn times_real(z: Z, factor: Real) -> Z { return Z(multiply_f64(z.x, factor), multiply_f64(z.y, factor)); }
fn negated(x: Real) -> Real { return negative_f64(x); }
