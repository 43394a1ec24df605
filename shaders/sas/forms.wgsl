// What a model can call besides the maths library, under these names without their `sas_`.

// A point of a Gauss-Legendre rule on [-1, 1].
struct Node {
    x: real,
    weight: real,
}

// An index past the rule's end goes past the array's too, which is reported.
fn sas_gauss(first: u32, count: u32, i: u32) -> Node {
    let at = select(0xfffffff0u, 3u * (first + i), i < count);
    return Node(sas_gauss_rules_get_flat(at), sas_gauss_rules[at + 2u]);
}

fn sas_real(x: real) -> real { return x; }
fn sas_square(x: real) -> real { return x * x; }
fn sas_cube(x: real) -> real { return x * x * x; }

fn sas_sinc(x: real) -> real {
    return select(sas_sin(x) / x, 1.0, abs(x) < 1e-10);
}

// 3 (sin x - x cos x) / x^3, which cancels near zero.
fn sas_sphere_form(x: real) -> real {
    let z = x * x;
    let tail = 1.0 / 1330560.0 + z * (-1.0 / 172972800.0 + z * (1.0 / 31135104000.0));
    let series = 1.0 + z * (-1.0 / 10.0 + z * (1.0 / 280.0 + z * (-1.0 / 15120.0 + z * tail)));
    let wave = sas_sin_cos(x);
    return select(3.0 * (wave.x - x * wave.y) / (x * z), series, abs(x) < SAS_SERIES_REACH);
}
