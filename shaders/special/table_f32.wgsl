// Written by scripts/special_coefficients.py. Edit that script, not this file.

// 1 / erfcx(x) = 1 + x P((x - 3) / (x + 3)), with P fitted on [-1.0, 1.0].
fn erfcx_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(-5.5632347e-05);
    sum = fma_loose_f32(sum, x, lit_f32(0.00015527486));
    sum = fma_loose_f32(sum, x, lit_f32(0.00023842604));
    sum = fma_loose_f32(sum, x, lit_f32(-0.0010599439));
    sum = fma_loose_f32(sum, x, lit_f32(1.1163008e-05));
    sum = fma_loose_f32(sum, x, lit_f32(0.003790283));
    sum = fma_loose_f32(sum, x, lit_f32(-0.004142354));
    sum = fma_loose_f32(sum, x, lit_f32(-0.0077757346));
    sum = fma_loose_f32(sum, x, lit_f32(0.025212968));
    sum = fma_loose_f32(sum, x, lit_f32(-0.009242596));
    sum = fma_loose_f32(sum, x, lit_f32(-0.09970015));
    sum = fma_loose_f32(sum, x, lit_f32(0.33617008));
    sum = fma_loose_f32(sum, x, lit_f32(1.5288521));
    return sum;
}

// erfinv(x) = x P(-log(1 - x^2) - 3), with P fitted on [-3.0, 3.25].
fn erfinv_centre_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(6.582038e-10);
    sum = fma_loose_f32(sum, x, lit_f32(-5.4247695e-09));
    sum = fma_loose_f32(sum, x, lit_f32(-1.9030665e-08));
    sum = fma_loose_f32(sum, x, lit_f32(4.4746577e-07));
    sum = fma_loose_f32(sum, x, lit_f32(-1.7707341e-06));
    sum = fma_loose_f32(sum, x, lit_f32(-1.2702625e-05));
    sum = fma_loose_f32(sum, x, lit_f32(0.00019511272));
    sum = fma_loose_f32(sum, x, lit_f32(-0.0008362075));
    sum = fma_loose_f32(sum, x, lit_f32(-0.0057381787));
    sum = fma_loose_f32(sum, x, lit_f32(0.24163042));
    sum = fma_loose_f32(sum, x, lit_f32(1.6235421));
    return sum;
}

// erfcinv(exp(-x^2)) = x P(1 / sqrt(x) - 3/8), with P fitted on [-0.184, 0.242].
fn erfinv_tail_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(-0.25995782);
    sum = fma_loose_f32(sum, x, lit_f32(-0.4464503));
    sum = fma_loose_f32(sum, x, lit_f32(0.42165786));
    sum = fma_loose_f32(sum, x, lit_f32(0.7030546));
    sum = fma_loose_f32(sum, x, lit_f32(-0.33886087));
    sum = fma_loose_f32(sum, x, lit_f32(-0.59528506));
    sum = fma_loose_f32(sum, x, lit_f32(-0.21726575));
    sum = fma_loose_f32(sum, x, lit_f32(0.97477853));
    return sum;
}

// gamma(2 + x) = 1 + x P(x), with P fitted on [-0.5, 0.5].
fn gamma_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(-0.0010873035);
    sum = fma_loose_f32(sum, x, lit_f32(0.0024082148));
    sum = fma_loose_f32(sum, x, lit_f32(-0.002814649));
    sum = fma_loose_f32(sum, x, lit_f32(0.01109514));
    sum = fma_loose_f32(sum, x, lit_f32(-0.0002704345));
    sum = fma_loose_f32(sum, x, lit_f32(0.074253164));
    sum = fma_loose_f32(sum, x, lit_f32(0.081577025));
    sum = fma_loose_f32(sum, x, lit_f32(0.41184026));
    sum = fma_loose_f32(sum, x, lit_f32(0.42278433));
    return sum;
}

// digamma(3/2 + x) = (x + 1/2 - root) P(x), with P fitted on [-0.5, 0.5].
fn digamma_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(0.010791888);
    sum = fma_loose_f32(sum, x, lit_f32(-0.016365295));
    sum = fma_loose_f32(sum, x, lit_f32(0.017183676));
    sum = fma_loose_f32(sum, x, lit_f32(-0.025791539));
    sum = fma_loose_f32(sum, x, lit_f32(0.040835142));
    sum = fma_loose_f32(sum, x, lit_f32(-0.062055115));
    sum = fma_loose_f32(sum, x, lit_f32(0.094986));
    sum = fma_loose_f32(sum, x, lit_f32(-0.14839892));
    sum = fma_loose_f32(sum, x, lit_f32(0.2405425));
    sum = fma_loose_f32(sum, x, lit_f32(-0.4236275));
    sum = fma_loose_f32(sum, x, lit_f32(0.9510559));
    return sum;
}

// digamma(x) = log(x) + (P(1/x^2) / x - 1/2) / x, with P fitted on [0.0, 0.01562].
fn digamma_far_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(0.008248084);
    sum = fma_loose_f32(sum, x, lit_f32(-0.08333292));
    return sum;
}

// Y0(x) = 2/pi log(x) J0(x) + P(x^2), with P fitted on [0.0, 4.0].
fn y0_near_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(9.472081e-08);
    sum = fma_loose_f32(sum, x, lit_f32(-9.455662e-06));
    sum = fma_loose_f32(sum, x, lit_f32(0.0005385216));
    sum = fma_loose_f32(sum, x, lit_f32(-0.016073892));
    sum = fma_loose_f32(sum, x, lit_f32(0.17760599));
    sum = fma_loose_f32(sum, x, lit_f32(-0.0738043));
    return sum;
}

// Y0(4 + x) = P(x), with P fitted on [-2.0, 2.0].
fn y0_middle_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(-7.18111e-09);
    sum = fma_loose_f32(sum, x, lit_f32(3.1894956e-08));
    sum = fma_loose_f32(sum, x, lit_f32(1.1855887e-08));
    sum = fma_loose_f32(sum, x, lit_f32(-3.868214e-07));
    sum = fma_loose_f32(sum, x, lit_f32(-5.081515e-06));
    sum = fma_loose_f32(sum, x, lit_f32(4.9469694e-05));
    sum = fma_loose_f32(sum, x, lit_f32(0.0002102181));
    sum = fma_loose_f32(sum, x, lit_f32(-0.002132312));
    sum = fma_loose_f32(sum, x, lit_f32(-0.007309312));
    sum = fma_loose_f32(sum, x, lit_f32(0.05732511));
    sum = fma_loose_f32(sum, x, lit_f32(0.058211103));
    sum = fma_loose_f32(sum, x, lit_f32(-0.39792573));
    sum = fma_loose_f32(sum, x, lit_f32(-0.01694074));
    return sum;
}

// I0(x) = 1 + x^2 P(x^2), with P fitted on [0.0, 64.0].
fn i0_near_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(5.694249e-17);
    sum = fma_loose_f32(sum, x, lit_f32(5.8708696e-15));
    sum = fma_loose_f32(sum, x, lit_f32(2.628462e-12));
    sum = fma_loose_f32(sum, x, lit_f32(4.6266588e-10));
    sum = fma_loose_f32(sum, x, lit_f32(6.799516e-08));
    sum = fma_loose_f32(sum, x, lit_f32(6.7794895e-06));
    sum = fma_loose_f32(sum, x, lit_f32(0.0004340421));
    sum = fma_loose_f32(sum, x, lit_f32(0.015624958));
    sum = fma_loose_f32(sum, x, lit_f32(0.25000003));
    return sum;
}

// I0(x) = exp(x) P(16/x - 1) / sqrt(x), with P fitted on [-1.0, 1.0].
fn i0_far_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(3.6221098e-07);
    sum = fma_loose_f32(sum, x, lit_f32(1.6391297e-06));
    sum = fma_loose_f32(sum, x, lit_f32(1.1112718e-05));
    sum = fma_loose_f32(sum, x, lit_f32(0.00013615604));
    sum = fma_loose_f32(sum, x, lit_f32(0.0033605555));
    sum = fma_loose_f32(sum, x, lit_f32(0.4021765));
    return sum;
}

// K0(x) = -log(x) I0(x) + P(x^2), with P fitted on [0.0, 1.0].
fn k0_near_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(1.5326517e-05);
    sum = fma_loose_f32(sum, x, lit_f32(0.0008456733));
    sum = fma_loose_f32(sum, x, lit_f32(0.02524906));
    sum = fma_loose_f32(sum, x, lit_f32(0.27898285));
    sum = fma_loose_f32(sum, x, lit_f32(0.11593152));
    return sum;
}

// K0(x) = exp(-x) P(6 / (x + 2) - 1) / sqrt(x), with P fitted on [-1.0, 1.0].
fn k0_far_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(-1.859807e-05);
    sum = fma_loose_f32(sum, x, lit_f32(-3.774323e-05));
    sum = fma_loose_f32(sum, x, lit_f32(-2.6847772e-05));
    sum = fma_loose_f32(sum, x, lit_f32(-6.8362744e-05));
    sum = fma_loose_f32(sum, x, lit_f32(-0.00021897804));
    sum = fma_loose_f32(sum, x, lit_f32(-0.0004913733));
    sum = fma_loose_f32(sum, x, lit_f32(-0.0011065092));
    sum = fma_loose_f32(sum, x, lit_f32(-0.0026293658));
    sum = fma_loose_f32(sum, x, lit_f32(-0.006447417));
    sum = fma_loose_f32(sum, x, lit_f32(-0.016479885));
    sum = fma_loose_f32(sum, x, lit_f32(-0.046607178));
    sum = fma_loose_f32(sum, x, lit_f32(1.2185954));
    return sum;
}

// Y1(x) = 2/pi (log(x) J1(x) - 1/x) + x P(x^2), with P fitted on [0.0, 4.0].
fn y1_near_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(8.2776985e-09);
    sum = fma_loose_f32(sum, x, lit_f32(-9.897652e-07));
    sum = fma_loose_f32(sum, x, lit_f32(7.163669e-05));
    sum = fma_loose_f32(sum, x, lit_f32(-0.0029552998));
    sum = fma_loose_f32(sum, x, lit_f32(0.054348685));
    sum = fma_loose_f32(sum, x, lit_f32(-0.1960571));
    return sum;
}

// Y1(4 + x) = P(x), with P fitted on [-2.0, 2.0].
fn y1_middle_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(6.481808e-09);
    sum = fma_loose_f32(sum, x, lit_f32(-2.3807031e-08));
    sum = fma_loose_f32(sum, x, lit_f32(8.3916225e-09));
    sum = fma_loose_f32(sum, x, lit_f32(-8.896716e-08));
    sum = fma_loose_f32(sum, x, lit_f32(2.3794057e-07));
    sum = fma_loose_f32(sum, x, lit_f32(2.4100761e-06));
    sum = fma_loose_f32(sum, x, lit_f32(3.9874303e-05));
    sum = fma_loose_f32(sum, x, lit_f32(-0.00034428807));
    sum = fma_loose_f32(sum, x, lit_f32(-0.0012604919));
    sum = fma_loose_f32(sum, x, lit_f32(0.010659893));
    sum = fma_loose_f32(sum, x, lit_f32(0.029236885));
    sum = fma_loose_f32(sum, x, lit_f32(-0.17197482));
    sum = fma_loose_f32(sum, x, lit_f32(-0.11642216));
    sum = fma_loose_f32(sum, x, lit_f32(0.3979257));
    return sum;
}

// I1(x) = x/2 (1 + x^2 P(x^2)), with P fitted on [0.0, 64.0].
fn i1_near_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(5.4804248e-18);
    sum = fma_loose_f32(sum, x, lit_f32(7.0630695e-16));
    sum = fma_loose_f32(sum, x, lit_f32(3.2297738e-13));
    sum = fma_loose_f32(sum, x, lit_f32(6.639976e-11));
    sum = fma_loose_f32(sum, x, lit_f32(1.132307e-08));
    sum = fma_loose_f32(sum, x, lit_f32(1.3560655e-06));
    sum = fma_loose_f32(sum, x, lit_f32(0.00010850891));
    sum = fma_loose_f32(sum, x, lit_f32(0.0052083265));
    sum = fma_loose_f32(sum, x, lit_f32(0.125));
    return sum;
}

// I1(x) = exp(x) P(16/x - 1) / sqrt(x), with P fitted on [-1.0, 1.0].
fn i1_far_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(-4.2258094e-07);
    sum = fma_loose_f32(sum, x, lit_f32(-2.009793e-06));
    sum = fma_loose_f32(sum, x, lit_f32(-1.5002033e-05));
    sum = fma_loose_f32(sum, x, lit_f32(-0.00021916808));
    sum = fma_loose_f32(sum, x, lit_f32(-0.009749582));
    sum = fma_loose_f32(sum, x, lit_f32(0.38939846));
    return sum;
}

// K1(x) = log(x) I1(x) + 1/x + x P(x^2), with P fitted on [0.0, 1.0].
fn k1_near_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(-1.5947326e-06);
    sum = fma_loose_f32(sum, x, lit_f32(-0.000112504946));
    sum = fma_loose_f32(sum, x, lit_f32(-0.0046421937));
    sum = fma_loose_f32(sum, x, lit_f32(-0.08537072));
    sum = fma_loose_f32(sum, x, lit_f32(-0.30796576));
    return sum;
}

// K1(x) = exp(-x) P(6 / (x + 2) - 1) / sqrt(x), with P fitted on [-1.0, 1.0].
fn k1_far_poly_f32(x: F32) -> F32 {
    var sum = lit_f32(7.794187e-05);
    sum = fma_loose_f32(sum, x, lit_f32(0.00015618237));
    sum = fma_loose_f32(sum, x, lit_f32(7.0737005e-05));
    sum = fma_loose_f32(sum, x, lit_f32(0.00016549931));
    sum = fma_loose_f32(sum, x, lit_f32(0.0006691993));
    sum = fma_loose_f32(sum, x, lit_f32(0.0013945772));
    sum = fma_loose_f32(sum, x, lit_f32(0.0027722646));
    sum = fma_loose_f32(sum, x, lit_f32(0.005961553));
    sum = fma_loose_f32(sum, x, lit_f32(0.0130047565));
    sum = fma_loose_f32(sum, x, lit_f32(0.028717363));
    sum = fma_loose_f32(sum, x, lit_f32(0.06498702));
    sum = fma_loose_f32(sum, x, lit_f32(0.15502448));
    sum = fma_loose_f32(sum, x, lit_f32(1.3631519));
    return sum;
}
