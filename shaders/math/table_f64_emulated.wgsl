//! only emulated
// Written by scripts/coefficients.py. Edit that script, not this file.

// exp(x) = 1 + x + x^2 P(x), with P fitted on [-0.3476, 0.3476].
fn exp_term_f64(i: u32) -> F64 {
    var item = lit_f64(2.7626646252224844e-07);
    item = select(item, lit_f64(2.7557395930292613e-06), i == 1u);
    item = select(item, lit_f64(2.480150368469956e-05), i == 2u);
    item = select(item, lit_f64(0.00019841269731560041), i == 3u);
    item = select(item, lit_f64(0.0013888888932977659), i == 4u);
    item = select(item, lit_f64(0.008333333333383812), i == 5u);
    item = select(item, lit_f64(0.04166666666657187), i == 6u);
    item = select(item, lit_f64(0.166666666666666), i == 7u);
    item = select(item, lit_f64(0.5000000000000006), i == 8u);
    return item;
}
fn exp_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(2.50576458179721e-08);
    for (var i = 0u; i < 9u; i++) {
        sum = fma_loose_f64(sum, x, exp_term_f64(i));
    }
    return sum;
}

// log(1 + x) = x + x^2 P(x), with P fitted on [-0.2939, 0.4152].
fn log_term_f64(i: u32) -> F64 {
    var item = lit_f64(-0.05959615020537311);
    item = select(item, lit_f64(0.06537554894046468), i == 1u);
    item = select(item, lit_f64(-0.05698642469572677), i == 2u);
    item = select(item, lit_f64(0.05660862488303787), i == 3u);
    item = select(item, lit_f64(-0.06190612922737231), i == 4u);
    item = select(item, lit_f64(0.06685254492271016), i == 5u);
    item = select(item, lit_f64(-0.07150308929572947), i == 6u);
    item = select(item, lit_f64(0.0769151615484179), i == 7u);
    item = select(item, lit_f64(-0.08332842163729567), i == 8u);
    item = select(item, lit_f64(0.09090922180181328), i == 9u);
    item = select(item, lit_f64(-0.10000018742382913), i == 10u);
    item = select(item, lit_f64(0.11111111284844129), i == 11u);
    item = select(item, lit_f64(-0.12499999585979499), i == 12u);
    item = select(item, lit_f64(0.14285714276077938), i == 13u);
    item = select(item, lit_f64(-0.1666666667161803), i == 14u);
    item = select(item, lit_f64(0.20000000000117218), i == 15u);
    item = select(item, lit_f64(-0.24999999999972874), i == 16u);
    item = select(item, lit_f64(0.3333333333333293), i == 17u);
    item = select(item, lit_f64(-0.5000000000000004), i == 18u);
    return item;
}
fn log_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(0.02570959674801578);
    for (var i = 0u; i < 19u; i++) {
        sum = fma_loose_f64(sum, x, log_term_f64(i));
    }
    return sum;
}

// 3 atanh(x) = x (3 + x^2 + x^4 P(x^2)), with P fitted on [0.0, 0.02958].
fn pow_term_f64(i: u32) -> F64 {
    var item = lit_f64(0.19883256332595975);
    item = select(item, lit_f64(0.23080222309828233), i == 1u);
    item = select(item, lit_f64(0.2727267462548653), i == 2u);
    item = select(item, lit_f64(0.33333333802729237), i == 3u);
    item = select(item, lit_f64(0.4285714285501434), i == 4u);
    item = select(item, lit_f64(0.6000000000000368), i == 5u);
    return item;
}
fn pow_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(0.19812511834887045);
    for (var i = 0u; i < 6u; i++) {
        sum = fma_loose_f64(sum, x, pow_term_f64(i));
    }
    return sum;
}

// sin(x) = x + x^3 P(x^2), with P fitted on [0.0, 0.6184].
fn sin_term_f64(i: u32) -> F64 {
    var item = lit_f64(-2.5050735246345962e-08);
    item = select(item, lit_f64(2.7557313537622007e-06), i == 1u);
    item = select(item, lit_f64(-0.0001984126982933096), i == 2u);
    item = select(item, lit_f64(0.00833333333332176), i == 3u);
    item = select(item, lit_f64(-0.1666666666666663), i == 4u);
    return item;
}
fn sin_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(1.589552795430142e-10);
    for (var i = 0u; i < 5u; i++) {
        sum = fma_loose_f64(sum, x, sin_term_f64(i));
    }
    return sum;
}

// cos(x) = 1 + x^2 P(x^2), with P fitted on [0.0, 0.6184].
fn cos_term_f64(i: u32) -> F64 {
    var item = lit_f64(2.0875572297196474e-09);
    item = select(item, lit_f64(-2.755731303592341e-07), i == 1u);
    item = select(item, lit_f64(2.4801587283759525e-05), i == 2u);
    item = select(item, lit_f64(-0.001388888888886129), i == 3u);
    item = select(item, lit_f64(0.04166666666666646), i == 4u);
    item = select(item, lit_f64(-0.5), i == 5u);
    return item;
}
fn cos_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(-1.1352813608356221e-11);
    for (var i = 0u; i < 6u; i++) {
        sum = fma_loose_f64(sum, x, cos_term_f64(i));
    }
    return sum;
}

// sin(pi x) / pi = x + x^3 P(x^2), with P fitted on [0.0, 0.25].
fn sinpi_term_f64(i: u32) -> F64 {
    var item = lit_f64(-6.972057469521811e-06);
    item = select(item, lit_f64(0.0001484278262022936), i == 1u);
    item = select(item, lit_f64(-0.00234608089281165), i == 2u);
    item = select(item, lit_f64(0.026147847805338208), i == 3u);
    item = select(item, lit_f64(-0.19075182412149266), i == 4u);
    item = select(item, lit_f64(0.8117424252833398), i == 5u);
    item = select(item, lit_f64(-1.6449340668482264), i == 6u);
    return item;
}
fn sinpi_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(2.449836938250255e-07);
    for (var i = 0u; i < 7u; i++) {
        sum = fma_loose_f64(sum, x, sinpi_term_f64(i));
    }
    return sum;
}

// asin(x) = x + x^3 P(x^2), with P fitted on [0.0, 0.25].
fn asin_term_f64(i: u32) -> F64 {
    var item = lit_f64(-0.020827071058849313);
    item = select(item, lit_f64(0.021585730664082457), i == 1u);
    item = select(item, lit_f64(0.003756418384580855), i == 2u);
    item = select(item, lit_f64(0.010767050420932416), i == 3u);
    item = select(item, lit_f64(0.011401252713132394), i == 4u);
    item = select(item, lit_f64(0.013980537778747257), i == 5u);
    item = select(item, lit_f64(0.017351635152949296), i == 6u);
    item = select(item, lit_f64(0.022372213738795926), i == 7u);
    item = select(item, lit_f64(0.030381942749934335), i == 8u);
    item = select(item, lit_f64(0.04464285717380503), i == 9u);
    item = select(item, lit_f64(0.07499999999971521), i == 10u);
    item = select(item, lit_f64(0.16666666666666757), i == 11u);
    return item;
}
fn asin_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(0.03252136677253647);
    for (var i = 0u; i < 12u; i++) {
        sum = fma_loose_f64(sum, x, asin_term_f64(i));
    }
    return sum;
}

// atan(x) = x + x^3 P(x^2), with P fitted on [0.0, 0.25].
fn atan_term_f64(i: u32) -> F64 {
    var item = lit_f64(-0.027382486591658);
    item = select(item, lit_f64(0.04183040593538508), i == 1u);
    item = select(item, lit_f64(-0.0512069109520839), i == 2u);
    item = select(item, lit_f64(0.05857982180262926), i == 3u);
    item = select(item, lit_f64(-0.0666376016293819), i == 4u);
    item = select(item, lit_f64(0.07692068544813202), i == 5u);
    item = select(item, lit_f64(-0.09090895868357828), i == 6u);
    item = select(item, lit_f64(0.11111110642892404), i == 7u);
    item = select(item, lit_f64(-0.14285714275946937), i == 8u);
    item = select(item, lit_f64(0.1999999999989723), i == 9u);
    item = select(item, lit_f64(-0.33333333333332954), i == 10u);
    return item;
}
fn atan_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(0.010082059759526049);
    for (var i = 0u; i < 11u; i++) {
        sum = fma_loose_f64(sum, x, atan_term_f64(i));
    }
    return sum;
}

// sinh(x) = x + x^3 P(x^2), with P fitted on [0.0, 0.1208].
fn sinh_term_f64(i: u32) -> F64 {
    var item = lit_f64(2.7557243082361174e-06);
    item = select(item, lit_f64(0.00019841269887212792), i == 1u);
    item = select(item, lit_f64(0.008333333333321211), i == 2u);
    item = select(item, lit_f64(0.16666666666666677), i == 3u);
    return item;
}
fn sinh_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(2.5109442835187336e-08);
    for (var i = 0u; i < 4u; i++) {
        sum = fma_loose_f64(sum, x, sinh_term_f64(i));
    }
    return sum;
}

// cosh(x) = 1 + x^2 P(x^2), with P fitted on [0.0, 0.1208].
fn cosh_term_f64(i: u32) -> F64 {
    var item = lit_f64(2.480148864847317e-05);
    item = select(item, lit_f64(0.0013888888948270462), i == 1u);
    item = select(item, lit_f64(0.04166666666651047), i == 2u);
    item = select(item, lit_f64(0.5000000000000013), i == 3u);
    return item;
}
fn cosh_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(2.763174672383079e-07);
    for (var i = 0u; i < 4u; i++) {
        sum = fma_loose_f64(sum, x, cosh_term_f64(i));
    }
    return sum;
}

// tanh(x) = x + x^3 P(x^2), with P fitted on [0.0, 0.3906].
fn tanh_term_f64(i: u32) -> F64 {
    var item = lit_f64(7.70764978733634e-05);
    item = select(item, lit_f64(-0.00022850057920795148), i == 1u);
    item = select(item, lit_f64(0.0005862827756886501), i == 2u);
    item = select(item, lit_f64(-0.0014549477330272034), i == 3u);
    item = select(item, lit_f64(0.0035919868055759104), i == 4u);
    item = select(item, lit_f64(-0.008863220678637084), i == 5u);
    item = select(item, lit_f64(0.021869487548390396), i == 6u);
    item = select(item, lit_f64(-0.053968253929884025), i == 7u);
    item = select(item, lit_f64(0.13333333333258574), i == 8u);
    item = select(item, lit_f64(-0.3333333333333282), i == 9u);
    return item;
}
fn tanh_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(-1.604127192289327e-05);
    for (var i = 0u; i < 10u; i++) {
        sum = fma_loose_f64(sum, x, tanh_term_f64(i));
    }
    return sum;
}

// erf(x) = x + x P(x^2), with P fitted on [0.0, 1.0].
fn erf_term_f64(i: u32) -> F64 {
    var item = lit_f64(1.3721520406351094e-08);
    item = select(item, lit_f64(-1.6208829856810202e-07), i == 1u);
    item = select(item, lit_f64(1.6447471190594618e-06), i == 2u);
    item = select(item, lit_f64(-1.4924740785377576e-05), i == 3u);
    item = select(item, lit_f64(0.00012055295112667001), i == 4u);
    item = select(item, lit_f64(-0.0008548325982543225), i == 5u);
    item = select(item, lit_f64(0.005223977607269946), i == 6u);
    item = select(item, lit_f64(-0.026866170643256995), i == 7u);
    item = select(item, lit_f64(0.1128379167094513), i == 8u);
    item = select(item, lit_f64(-0.37612638903183543), i == 9u);
    item = select(item, lit_f64(0.12837916709551256), i == 10u);
    return item;
}
fn erf_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(-7.798543850549947e-10);
    for (var i = 0u; i < 11u; i++) {
        sum = fma_loose_f64(sum, x, erf_term_f64(i));
    }
    return sum;
}

// erfc(1 + x) = exp(P(x)), with P fitted on [0.0, 5.0].
fn erfc_term_f64(i: u32) -> F64 {
    var item = lit_f64(1.1373571387711179e-10);
    item = select(item, lit_f64(-1.2665269851792456e-09), i == 1u);
    item = select(item, lit_f64(8.225580658735815e-09), i == 2u);
    item = select(item, lit_f64(-3.2310151989385054e-08), i == 3u);
    item = select(item, lit_f64(5.522819959851199e-08), i == 4u);
    item = select(item, lit_f64(2.0996266648632126e-07), i == 5u);
    item = select(item, lit_f64(-2.138888781292504e-06), i == 6u);
    item = select(item, lit_f64(9.678238147768993e-06), i == 7u);
    item = select(item, lit_f64(-2.7203907239581475e-05), i == 8u);
    item = select(item, lit_f64(2.6298878162461353e-05), i == 9u);
    item = select(item, lit_f64(0.00023731550794619437), i == 10u);
    item = select(item, lit_f64(-0.0019779009874465055), i == 11u);
    item = select(item, lit_f64(0.0100338251429648), i == 12u);
    item = select(item, lit_f64(-0.041561098021699196), i == 13u);
    item = select(item, lit_f64(-0.8431072563595744), i == 14u);
    item = select(item, lit_f64(-2.6389675142347726), i == 15u);
    item = select(item, lit_f64(-1.8496055099332482), i == 16u);
    return item;
}
fn erfc_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(-4.5986736631480285e-12);
    for (var i = 0u; i < 17u; i++) {
        sum = fma_loose_f64(sum, x, erfc_term_f64(i));
    }
    return sum;
}

// lgamma(2 + x) = x P(x), with P fitted on [-0.5, 0.5].
fn lgamma_term_f64(i: u32) -> F64 {
    var item = lit_f64(-5.812501250599261e-07);
    item = select(item, lit_f64(9.199898075671394e-07), i == 1u);
    item = select(item, lit_f64(-1.9741884532905586e-06), i == 2u);
    item = select(item, lit_f64(4.3847319318293745e-06), i == 3u);
    item = select(item, lit_f64(-9.456338120610123e-06), i == 4u);
    item = select(item, lit_f64(2.0505584372896933e-05), i == 5u);
    item = select(item, lit_f64(-4.492371708374659e-05), i == 6u);
    item = select(item, lit_f64(9.945767440096764e-05), i == 7u);
    item = select(item, lit_f64(-0.00022315497868931946), i == 8u);
    item = select(item, lit_f64(0.0005096695153484373), i == 9u);
    item = select(item, lit_f64(-0.0011927539009204018), i == 10u);
    item = select(item, lit_f64(0.002890510331036772), i == 11u);
    item = select(item, lit_f64(-0.007385551028937974), i == 12u);
    item = select(item, lit_f64(0.020580808427780335), i == 13u);
    item = select(item, lit_f64(-0.0673523010531956), i == 14u);
    item = select(item, lit_f64(0.32246703342411326), i == 15u);
    item = select(item, lit_f64(0.42278433509846713), i == 16u);
    return item;
}
fn lgamma_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(2.7880013392491846e-07);
    for (var i = 0u; i < 17u; i++) {
        sum = fma_loose_f64(sum, x, lgamma_term_f64(i));
    }
    return sum;
}

// lgamma(x) = (x - 1/2) log(x) - x + log(2 pi)/2 + P(1/x^2) / x, with P fitted on [0.0, 0.01562].
fn stirling_term_f64(i: u32) -> F64 {
    var item = lit_f64(-0.0005940930182675323);
    item = select(item, lit_f64(0.0007936430797392828), i == 1u);
    item = select(item, lit_f64(-0.0027777777564413635), i == 2u);
    item = select(item, lit_f64(0.08333333333331676), i == 3u);
    return item;
}
fn stirling_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(0.0007662720576898943);
    for (var i = 0u; i < 4u; i++) {
        sum = fma_loose_f64(sum, x, stirling_term_f64(i));
    }
    return sum;
}

// J0(x) = 1 + x^2 P(x^2), with P fitted on [0.0, 4.0].
fn j0_near_term_f64(i: u32) -> F64 {
    var item = lit_f64(9.374178955088185e-15);
    item = select(item, lit_f64(-2.402752757496429e-12), i == 1u);
    item = select(item, lit_f64(4.709501259723197e-10), i == 2u);
    item = select(item, lit_f64(-6.781684001172914e-08), i == 3u);
    item = select(item, lit_f64(6.781684027499377e-06), i == 4u);
    item = select(item, lit_f64(-0.00043402777777761274), i == 5u);
    item = select(item, lit_f64(0.015624999999999951), i == 6u);
    item = select(item, lit_f64(-0.25), i == 7u);
    return item;
}
fn j0_near_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(-2.756192693884688e-17);
    for (var i = 0u; i < 8u; i++) {
        sum = fma_loose_f64(sum, x, j0_near_term_f64(i));
    }
    return sum;
}

// J0(4 + x) = P(x), with P fitted on [-2.0, 2.0].
fn j0_middle_term_f64(i: u32) -> F64 {
    var item = lit_f64(3.4277707684057584e-16);
    item = select(item, lit_f64(-6.8135316247002484e-15), i == 1u);
    item = select(item, lit_f64(-1.0261116915303425e-13), i == 2u);
    item = select(item, lit_f64(1.764053970060887e-12), i == 3u);
    item = select(item, lit_f64(2.2613224530163755e-11), i == 4u);
    item = select(item, lit_f64(-3.498991503756728e-10), i == 5u);
    item = select(item, lit_f64(-3.7064064105069866e-09), i == 6u);
    item = select(item, lit_f64(5.110006867279561e-08), i == 7u);
    item = select(item, lit_f64(4.288219127214681e-07), i == 8u);
    item = select(item, lit_f64(-5.1944749865066855e-06), i == 9u);
    item = select(item, lit_f64(-3.235269998920703e-05), i == 10u);
    item = select(item, lit_f64(0.00033835648749152636), i == 11u);
    item = select(item, lit_f64(0.0013954187466480028), i == 12u);
    item = select(item, lit_f64(-0.01232725493770034), i == 13u);
    item = select(item, lit_f64(-0.026179227414427613), i == 14u);
    item = select(item, lit_f64(0.19031948892898004), i == 15u);
    item = select(item, lit_f64(0.06604332802354912), i == 16u);
    item = select(item, lit_f64(-0.39714980986384735), i == 17u);
    return item;
}
fn j0_middle_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(1.986444529761444e-17);
    for (var i = 0u; i < 18u; i++) {
        sum = fma_loose_f64(sum, x, j0_middle_term_f64(i));
    }
    return sum;
}

// |H0(x)| = P(1/x^2) / sqrt(x), with P fitted on [0.0, 0.02778].
fn j0_modulus_term_f64(i: u32) -> F64 {
    var item = lit_f64(-10981608469353.666);
    item = select(item, lit_f64(1131782000143.8733), i == 1u);
    item = select(item, lit_f64(-71874448425.01866), i == 2u);
    item = select(item, lit_f64(3192891884.3405023), i == 3u);
    item = select(item, lit_f64(-108175214.04879142), i == 4u);
    item = select(item, lit_f64(3049451.664597585), i == 5u);
    item = select(item, lit_f64(-80236.10197912299), i == 6u);
    item = select(item, lit_f64(2300.127502144679), i == 7u);
    item = select(item, lit_f64(-85.0181768432839), i == 8u);
    item = select(item, lit_f64(4.665886019961746), i == 9u);
    item = select(item, lit_f64(-0.43312783764954255), i == 10u);
    item = select(item, lit_f64(0.08259351798771933), i == 11u);
    item = select(item, lit_f64(-0.049867785049828986), i == 12u);
    item = select(item, lit_f64(0.7978845608028653), i == 13u);
    return item;
}
fn j0_modulus_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(49116795813884.375);
    for (var i = 0u; i < 14u; i++) {
        sum = fma_loose_f64(sum, x, j0_modulus_term_f64(i));
    }
    return sum;
}

// arg H0(x) = x - 1 pi/4 + P(1/x^2) / x, with P fitted on [0.0, 0.02778].
fn j0_phase_term_f64(i: u32) -> F64 {
    var item = lit_f64(84505568378819.25);
    item = select(item, lit_f64(-8954789326634.24), i == 1u);
    item = select(item, lit_f64(584416249338.1631), i == 2u);
    item = select(item, lit_f64(-26595632416.419792), i == 3u);
    item = select(item, lit_f64(915084054.5972328), i == 4u);
    item = select(item, lit_f64(-25694780.94460099), i == 5u);
    item = select(item, lit_f64(648944.000616458), i == 6u);
    item = select(item, lit_f64(-16877.847996965236), i == 7u);
    item = select(item, lit_f64(531.5174808496542), i == 8u);
    item = select(item, lit_f64(-23.462641449110038), i == 9u);
    item = select(item, lit_f64(1.638041247463767), i == 10u);
    item = select(item, lit_f64(-0.2095702842654447), i == 11u);
    item = select(item, lit_f64(0.06510416665127584), i == 12u);
    item = select(item, lit_f64(-0.12499999999999747), i == 13u);
    return item;
}
fn j0_phase_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(-367873802531621.1);
    for (var i = 0u; i < 14u; i++) {
        sum = fma_loose_f64(sum, x, j0_phase_term_f64(i));
    }
    return sum;
}

// J1(x) = x (1/2 + x^2 P(x^2)), with P fitted on [0.0, 4.0].
fn j1_near_term_f64(i: u32) -> F64 {
    var item = lit_f64(-1.499888531836636e-13);
    item = select(item, lit_f64(3.363856220039561e-11), i == 1u);
    item = select(item, lit_f64(-5.6514016346560696e-09), i == 2u);
    item = select(item, lit_f64(6.781684004504198e-07), i == 3u);
    item = select(item, lit_f64(-5.42534722204787e-05), i == 4u);
    item = select(item, lit_f64(0.0026041666666660333), i == 5u);
    item = select(item, lit_f64(-0.062499999999999924), i == 6u);
    return item;
}
fn j1_near_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(4.96149651227857e-16);
    for (var i = 0u; i < 7u; i++) {
        sum = fma_loose_f64(sum, x, j1_near_term_f64(i));
    }
    return sum;
}

// J1(4 + x) = P(x), with P fitted on [-2.0, 2.0].
fn j1_middle_term_f64(i: u32) -> F64 {
    var item = lit_f64(-3.5657186785196947e-16);
    item = select(item, lit_f64(-6.138773407150261e-15), i == 1u);
    item = select(item, lit_f64(1.0900069563512253e-13), i == 2u);
    item = select(item, lit_f64(1.541366806242764e-12), i == 3u);
    item = select(item, lit_f64(-2.4696651825364384e-11), i == 4u);
    item = select(item, lit_f64(-2.9398025778688713e-10), i == 5u);
    item = select(item, lit_f64(4.198789444822382e-09), i == 6u);
    item = select(item, lit_f64(4.077048886114532e-08), i == 7u);
    item = select(item, lit_f64(-5.110006860214307e-07), i == 8u);
    item = select(item, lit_f64(-3.859397238080373e-06), i == 9u);
    item = select(item, lit_f64(4.155579989127087e-05), i == 10u);
    item = select(item, lit_f64(0.0002264688999413836), i == 11u);
    item = select(item, lit_f64(-0.0020301389249487017), i == 12u);
    item = select(item, lit_f64(-0.006977093733246062), i == 13u);
    item = select(item, lit_f64(0.04930901975080124), i == 14u);
    item = select(item, lit_f64(0.07853768224328367), i == 15u);
    item = select(item, lit_f64(-0.3806389778579601), i == 16u);
    item = select(item, lit_f64(-0.06604332802354913), i == 17u);
    return item;
}
fn j1_middle_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(1.8327241227086556e-17);
    for (var i = 0u; i < 18u; i++) {
        sum = fma_loose_f64(sum, x, j1_middle_term_f64(i));
    }
    return sum;
}

// |H1(x)| = P(1/x^2) / sqrt(x), with P fitted on [0.0, 0.02778].
fn j1_modulus_term_f64(i: u32) -> F64 {
    var item = lit_f64(12453577701617.871);
    item = select(item, lit_f64(-1284913845005.1326), i == 1u);
    item = select(item, lit_f64(81732733893.35869), i == 2u);
    item = select(item, lit_f64(-3640079606.0036244), i == 3u);
    item = select(item, lit_f64(123846381.08809961), i == 4u);
    item = select(item, lit_f64(-3517028.005964985), i == 5u);
    item = select(item, lit_f64(93769.52290387375), i == 6u);
    item = select(item, lit_f64(-2750.8240876270584), i == 7u);
    item = select(item, lit_f64(105.6311019360576), i == 8u);
    item = select(item, lit_f64(-6.1748024406148945), i == 9u);
    item = select(item, lit_f64(0.6425334336211223), i == 10u);
    item = select(item, lit_f64(-0.15427845887273753), i == 11u);
    item = select(item, lit_f64(0.14960335515014345), i == 12u);
    item = select(item, lit_f64(0.7978845608028654), i == 13u);
    return item;
}
fn j1_modulus_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(-55656189907426.0);
    for (var i = 0u; i < 14u; i++) {
        sum = fma_loose_f64(sum, x, j1_modulus_term_f64(i));
    }
    return sum;
}

// arg H1(x) = x - 3 pi/4 + P(1/x^2) / x, with P fitted on [0.0, 0.02778].
fn j1_phase_term_f64(i: u32) -> F64 {
    var item = lit_f64(-95968369352689.75);
    item = select(item, lit_f64(10180078215053.18), i == 1u);
    item = select(item, lit_f64(-665383659937.8798), i == 2u);
    item = select(item, lit_f64(30349852679.18153), i == 3u);
    item = select(item, lit_f64(-1048139723.1534283), i == 4u);
    item = select(item, lit_f64(29618954.620057553), i == 5u);
    item = select(item, lit_f64(-756612.7767511109), i == 6u);
    item = select(item, lit_f64(20080.537742986526), i == 7u);
    item = select(item, lit_f64(-654.5553141377677), i == 8u);
    item = select(item, lit_f64(30.609975869258903), i == 9u);
    item = select(item, lit_f64(-2.36937012971467), i == 10u);
    item = select(item, lit_f64(0.37089840571779764), i == 11u);
    item = select(item, lit_f64(-0.16406249998266748), i == 12u);
    item = select(item, lit_f64(0.37499999999999717), i == 13u);
    return item;
}
fn j1_phase_poly_f64(x: F64) -> F64 {
    var sum = lit_f64(417458733908680.75);
    for (var i = 0u; i < 14u; i++) {
        sum = fma_loose_f64(sum, x, j1_phase_term_f64(i));
    }
    return sum;
}
