// Written by scripts/scattering_coefficients.py.

// sin x = x + x^3 P(x^2), with P fitted on [0, 2.56].
fn sas_sin_poly(x: f32) -> f32 {
    var sum = 2.6030732e-06;
    sum = sum * x - 0.0001980859;
    sum = sum * x + 0.008333055;
    sum = sum * x - 0.1666666;
    return sum;
}

// cos x = 1 + x^2 P(x^2), with P fitted on [0, 2.56].
fn sas_cos_poly(x: f32) -> f32 {
    var sum = -2.6019254e-07;
    sum = sum * x + 2.4758658e-05;
    sum = sum * x - 0.0013888342;
    sum = sum * x + 0.041666634;
    sum = sum * x - 0.5;
    return sum;
}

// 2 J1(x) / x = 1 + x^2 P(x^2), with P fitted on [0, 16.0].
fn sas_disc_poly(x: f32) -> f32 {
    var sum = 5.2467815e-11;
    sum = sum * x - 1.0994591e-08;
    sum = sum * x + 1.3531153e-06;
    sum = sum * x - 0.00010848976;
    sum = sum * x + 0.005208291;
    sum = sum * x - 0.12499996;
    return sum;
}

// 2 |H1(x)| = P(1/x^2) / sqrt(x), with P fitted on [0, 0.0625].
fn sas_disc_height_poly(x: f32) -> f32 {
    var sum = 20.328186;
    sum = sum * x - 6.0916867;
    sum = sum * x + 1.1445973;
    sum = sum * x - 0.30686986;
    sum = sum * x + 0.2991987;
    sum = sum * x + 1.5957692;
    return sum;
}

// arg H1(x) = x - 3 pi/4 + P(1/x^2) / x, with P fitted on [0, 0.0625].
fn sas_disc_phase_poly(x: f32) -> f32 {
    var sum = 4.793497;
    sum = sum * x - 1.5010275;
    sum = sum * x + 0.3531694;
    sum = sum * x - 0.16389365;
    sum = sum * x + 0.37499952;
    return sum;
}
