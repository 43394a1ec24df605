// Written by scripts/coefficients.py. Edit that script, not this file.

// exp(x) = 1 + x + x^2 P(x), with P fitted on [-0.3476, 0.3476].
fn exp_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(0.0013857986);
    sum = fma_loose_f32(sum, x, lit_f32(0.008366866));
    sum = fma_loose_f32(sum, x, lit_f32(0.041667607));
    sum = fma_loose_f32(sum, x, lit_f32(0.1666654));
    sum = fma_loose_f32(sum, x, lit_f32(0.49999997));
    return sum;
}

// log(1 + x) = x + x^2 P(x), with P fitted on [-0.2939, 0.4152].
fn log_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(-0.074827746);
    sum = fma_loose_f32(sum, x, lit_f32(0.12836967));
    sum = fma_loose_f32(sum, x, lit_f32(-0.13267165));
    sum = fma_loose_f32(sum, x, lit_f32(0.14194588));
    sum = fma_loose_f32(sum, x, lit_f32(-0.16607764));
    sum = fma_loose_f32(sum, x, lit_f32(0.20001242));
    sum = fma_loose_f32(sum, x, lit_f32(-0.2500161));
    sum = fma_loose_f32(sum, x, lit_f32(0.33333337));
    sum = fma_loose_f32(sum, x, lit_f32(-0.49999988));
    return sum;
}

// 3 atanh(x) = x (3 + x^2 + x^4 P(x^2)), with P fitted on [0.0, 0.02958].
fn pow_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(0.35149357);
    sum = fma_loose_f32(sum, x, lit_f32(0.42819738));
    sum = fma_loose_f32(sum, x, lit_f32(0.6000024));
    return sum;
}

// sin(x) = x + x^3 P(x^2), with P fitted on [0.0, 0.6184].
fn sin_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(-0.000195131);
    sum = fma_loose_f32(sum, x, lit_f32(0.008332143));
    sum = fma_loose_f32(sum, x, lit_f32(-0.16666654));
    return sum;
}

// cos(x) = 1 + x^2 P(x^2), with P fitted on [0.0, 0.6184].
fn cos_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(2.4381223e-05);
    sum = fma_loose_f32(sum, x, lit_f32(-0.0013886654));
    sum = fma_loose_f32(sum, x, lit_f32(0.04166662));
    sum = fma_loose_f32(sum, x, lit_f32(-0.5));
    return sum;
}

// sin(pi x) / pi = x + x^3 P(x^2), with P fitted on [0.0, 0.25].
fn sinpi_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(0.024720415);
    sum = fma_loose_f32(sum, x, lit_f32(-0.19044498));
    sum = fma_loose_f32(sum, x, lit_f32(0.811716));
    sum = fma_loose_f32(sum, x, lit_f32(-1.6449333));
    return sum;
}

// asin(x) = x + x^3 P(x^2), with P fitted on [0.0, 0.25].
fn asin_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(0.04209504);
    sum = fma_loose_f32(sum, x, lit_f32(0.02422051));
    sum = fma_loose_f32(sum, x, lit_f32(0.0454625));
    sum = fma_loose_f32(sum, x, lit_f32(0.07495353));
    sum = fma_loose_f32(sum, x, lit_f32(0.16666752));
    return sum;
}

// atan(x) = x + x^3 P(x^2), with P fitted on [0.0, 0.25].
fn atan_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(-0.05114839);
    sum = fma_loose_f32(sum, x, lit_f32(0.10148896));
    sum = fma_loose_f32(sum, x, lit_f32(-0.14172585));
    sum = fma_loose_f32(sum, x, lit_f32(0.19994015));
    sum = fma_loose_f32(sum, x, lit_f32(-0.33333227));
    return sum;
}

// sinh(x) = x + x^3 P(x^2), with P fitted on [0.0, 0.1208].
fn sinh_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(0.00019905495);
    sum = fma_loose_f32(sum, x, lit_f32(0.008333288));
    sum = fma_loose_f32(sum, x, lit_f32(0.16666667));
    return sum;
}

// cosh(x) = 1 + x^2 P(x^2), with P fitted on [0.0, 0.1208].
fn cosh_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(0.0013946575);
    sum = fma_loose_f32(sum, x, lit_f32(0.04166626));
    sum = fma_loose_f32(sum, x, lit_f32(0.5));
    return sum;
}

// tanh(x) = x + x^3 P(x^2), with P fitted on [0.0, 0.3906].
fn tanh_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(-0.0056919856);
    sum = fma_loose_f32(sum, x, lit_f32(0.020626292));
    sum = fma_loose_f32(sum, x, lit_f32(-0.05373532));
    sum = fma_loose_f32(sum, x, lit_f32(0.13331382));
    sum = fma_loose_f32(sum, x, lit_f32(-0.3333328));
    return sum;
}

// erf(x) = x + x P(x^2), with P fitted on [0.0, 1.0].
fn erf_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(7.8824974e-05);
    sum = fma_loose_f32(sum, x, lit_f32(-0.0008018855));
    sum = fma_loose_f32(sum, x, lit_f32(0.005189312));
    sum = fma_loose_f32(sum, x, lit_f32(-0.026854329));
    sum = fma_loose_f32(sum, x, lit_f32(0.11283597));
    sum = fma_loose_f32(sum, x, lit_f32(-0.37612626));
    sum = fma_loose_f32(sum, x, lit_f32(0.12837917));
    return sum;
}

// erfc(1 + x) = exp(P(x)), with P fitted on [0.0, 3.0].
fn erfc_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(0.00016853695);
    sum = fma_loose_f32(sum, x, lit_f32(-0.0017672698));
    sum = fma_loose_f32(sum, x, lit_f32(0.009819301));
    sum = fma_loose_f32(sum, x, lit_f32(-0.04146336));
    sum = fma_loose_f32(sum, x, lit_f32(-0.8431265));
    sum = fma_loose_f32(sum, x, lit_f32(-2.6389663));
    sum = fma_loose_f32(sum, x, lit_f32(-1.8496056));
    return sum;
}

// lgamma(2 + x) = x P(x), with P fitted on [-0.5, 0.5].
fn lgamma_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(-0.00025386186);
    sum = fma_loose_f32(sum, x, lit_f32(0.0005703469));
    sum = fma_loose_f32(sum, x, lit_f32(-0.0011858377));
    sum = fma_loose_f32(sum, x, lit_f32(0.0028788268));
    sum = fma_loose_f32(sum, x, lit_f32(-0.007386178));
    sum = fma_loose_f32(sum, x, lit_f32(0.020581631));
    sum = fma_loose_f32(sum, x, lit_f32(-0.06735228));
    sum = fma_loose_f32(sum, x, lit_f32(0.32246703));
    sum = fma_loose_f32(sum, x, lit_f32(0.42278433));
    return sum;
}

// lgamma(x) = (x - 1/2) log(x) - x + log(2 pi)/2 + P(1/x^2) / x, with P fitted on [0.0, 0.01562].
fn stirling_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(-0.0027624634);
    sum = fma_loose_f32(sum, x, lit_f32(0.083333276));
    return sum;
}

// J0(x) = 1 + x^2 P(x^2), with P fitted on [0.0, 4.0].
fn j0_near_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(-6.2459044e-08);
    sum = fma_loose_f32(sum, x, lit_f32(6.758411e-06));
    sum = fma_loose_f32(sum, x, lit_f32(-0.00043398154));
    sum = fma_loose_f32(sum, x, lit_f32(0.01562496));
    sum = fma_loose_f32(sum, x, lit_f32(-0.24999999));
    return sum;
}

// J0(4 + x) = P(x), with P fitted on [-2.0, 2.0].
fn j0_middle_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(4.705805e-08);
    sum = fma_loose_f32(sum, x, lit_f32(3.897694e-07));
    sum = fma_loose_f32(sum, x, lit_f32(-5.1765182e-06));
    sum = fma_loose_f32(sum, x, lit_f32(-3.219875e-05));
    sum = fma_loose_f32(sum, x, lit_f32(0.00033831949));
    sum = fma_loose_f32(sum, x, lit_f32(0.0013951513));
    sum = fma_loose_f32(sum, x, lit_f32(-0.01232722));
    sum = fma_loose_f32(sum, x, lit_f32(-0.026179038));
    sum = fma_loose_f32(sum, x, lit_f32(0.19031948));
    sum = fma_loose_f32(sum, x, lit_f32(0.06604329));
    sum = fma_loose_f32(sum, x, lit_f32(-0.3971498));
    return sum;
}

// |H0(x)| = P(1/x^2) / sqrt(x), with P fitted on [0.0, 0.02778].
fn j0_modulus_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(-0.27509296);
    sum = fma_loose_f32(sum, x, lit_f32(0.08028031));
    sum = fma_loose_f32(sum, x, lit_f32(-0.049855936));
    sum = fma_loose_f32(sum, x, lit_f32(0.7978845));
    return sum;
}

// arg H0(x) = x - 1 pi/4 + P(1/x^2) / x, with P fitted on [0.0, 0.02778].
fn j0_phase_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(0.8586038);
    sum = fma_loose_f32(sum, x, lit_f32(-0.19660163));
    sum = fma_loose_f32(sum, x, lit_f32(0.065014236));
    sum = fma_loose_f32(sum, x, lit_f32(-0.12499982));
    return sum;
}

// J1(x) = x (1/2 + x^2 P(x^2)), with P fitted on [0.0, 4.0].
fn j1_near_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(-5.266881e-09);
    sum = fma_loose_f32(sum, x, lit_f32(6.764954e-07));
    sum = fma_loose_f32(sum, x, lit_f32(-5.4250144e-05));
    sum = fma_loose_f32(sum, x, lit_f32(0.0026041637));
    sum = fma_loose_f32(sum, x, lit_f32(-0.0625));
    return sum;
}

// J1(4 + x) = P(x), with P fitted on [-2.0, 2.0].
fn j1_middle_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(3.8889354e-09);
    sum = fma_loose_f32(sum, x, lit_f32(3.7379607e-08));
    sum = fma_loose_f32(sum, x, lit_f32(-5.094699e-07));
    sum = fma_loose_f32(sum, x, lit_f32(-3.844341e-06));
    sum = fma_loose_f32(sum, x, lit_f32(4.1552146e-05));
    sum = fma_loose_f32(sum, x, lit_f32(0.00022643789));
    sum = fma_loose_f32(sum, x, lit_f32(-0.0020301347));
    sum = fma_loose_f32(sum, x, lit_f32(-0.006977065));
    sum = fma_loose_f32(sum, x, lit_f32(0.04930902));
    sum = fma_loose_f32(sum, x, lit_f32(0.07853767));
    sum = fma_loose_f32(sum, x, lit_f32(-0.380639));
    sum = fma_loose_f32(sum, x, lit_f32(-0.066043325));
    return sum;
}

// |H1(x)| = P(1/x^2) / sqrt(x), with P fitted on [0.0, 0.02778].
fn j1_modulus_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(0.42766055);
    sum = fma_loose_f32(sum, x, lit_f32(-0.15109964));
    sum = fma_loose_f32(sum, x, lit_f32(0.14958699));
    sum = fma_loose_f32(sum, x, lit_f32(0.7978846));
    return sum;
}

// arg H1(x) = x - 3 pi/4 + P(1/x^2) / x, with P fitted on [0.0, 0.02778].
fn j1_phase_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(-1.3201374);
    sum = fma_loose_f32(sum, x, lit_f32(0.35320634));
    sum = fma_loose_f32(sum, x, lit_f32(-0.16393901));
    sum = fma_loose_f32(sum, x, lit_f32(0.37499976));
    return sum;
}

// cbrt(1 + x) is about P(x), with P fitted on [-0.293, 0.415].
fn cbrt_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(-0.019627763);
    sum = fma_loose_f32(sum, x, lit_f32(0.0332));
    sum = fma_loose_f32(sum, x, lit_f32(-0.041919604));
    sum = fma_loose_f32(sum, x, lit_f32(0.061591573));
    sum = fma_loose_f32(sum, x, lit_f32(-0.11108221));
    sum = fma_loose_f32(sum, x, lit_f32(0.33333504));
    sum = fma_loose_f32(sum, x, lit_f32(0.9999998));
    return sum;
}
