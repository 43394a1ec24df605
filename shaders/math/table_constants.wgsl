// Written by scripts/coefficients.py. Edit that script, not this file.
// X_HEAD fills half a significand, and X_HEAD + X_REST is X to one and a half.

const LN2_f32 = lit_f32(0.6931472);
const LN2_HEAD_f32 = lit_f32(0.69311523);
const LN2_REST_f32 = lit_f32(3.1946183e-05);
const LOG2_E_f32 = lit_f32(1.442695);
const LOG2_E_HEAD_f32 = lit_f32(1.4428711);
const LOG2_E_REST_f32 = lit_f32(-0.00017605285);
const LOG10_E_f32 = lit_f32(0.4342945);
const LOG10_E_HEAD_f32 = lit_f32(0.43432617);
const LOG10_E_REST_f32 = lit_f32(-3.168997e-05);
const LOG10_2_f32 = lit_f32(0.30103);
const LOG10_2_HEAD_f32 = lit_f32(0.3010254);
const LOG10_2_REST_f32 = lit_f32(4.605039e-06);
const TWO_THIRDS_LOG2_E_f32 = lit_f32(0.9617967);
const TWO_THIRDS_LOG2_E_HEAD_f32 = lit_f32(0.96191406);
const TWO_THIRDS_LOG2_E_REST_f32 = lit_f32(-0.000117368574);
const HALF_PI_f32 = lit_f32(1.5707964);
const HALF_PI_HEAD_f32 = lit_f32(1.5708008);
const HALF_PI_REST_f32 = lit_f32(-4.454455e-06);
const HALF_PI_PART1_f32 = lit_f32(1.5708008);
const HALF_PI_PART2_f32 = lit_f32(-4.4107437e-06);
const HALF_PI_PART3_f32 = lit_f32(-4.3713953e-08);
const HALF_PI_PART4_f32 = lit_f32(2.563344e-12);
const TWO_OVER_PI_f32 = lit_f32(0.63661975);
const STIRLING_OFFSET_f32 = lit_f32(0.41893855);
const MODERATE_ANGLE_f32 = lit_f32(4096.0);
const EXP_LIMIT_f32 = lit_f32(200.0);
const ERF_LIMIT_f32 = lit_f32(4.0);
const ROUNDING_SHIFT_f32 = lit_f32(12582912.0);

const LN2_f64 = lit_f64(0.6931471805599453);
const LN2_HEAD_f64 = lit_f64(0.6931471824645996);
const LN2_REST_f64 = lit_f64(-1.904654299957768e-09);
const LOG2_E_f64 = lit_f64(1.4426950408889634);
const LOG2_E_HEAD_f64 = lit_f64(1.4426950514316559);
const LOG2_E_REST_f64 = lit_f64(-1.0542692476429138e-08);
const LOG10_E_f64 = lit_f64(0.4342944819032518);
const LOG10_E_HEAD_f64 = lit_f64(0.4342944845557213);
const LOG10_E_REST_f64 = lit_f64(-2.6524694553078553e-09);
const LOG10_2_f64 = lit_f64(0.3010299956639812);
const LOG10_2_HEAD_f64 = lit_f64(0.3010299950838089);
const LOG10_2_REST_f64 = lit_f64(5.801722962879576e-10);
const TWO_THIRDS_LOG2_E_f64 = lit_f64(0.9617966939259756);
const TWO_THIRDS_LOG2_E_HEAD_f64 = lit_f64(0.9617967009544373);
const TWO_THIRDS_LOG2_E_REST_f64 = lit_f64(-7.028461650952758e-09);
const HALF_PI_f64 = lit_f64(1.5707963267948966);
const HALF_PI_HEAD_f64 = lit_f64(1.5707963407039642);
const HALF_PI_REST_f64 = lit_f64(-1.3909067614167116e-08);
const HALF_PI_PART1_f64 = lit_f64(1.5707963267341256);
const HALF_PI_PART2_f64 = lit_f64(6.077094383272197e-11);
const HALF_PI_PART3_f64 = lit_f64(6.12323399667708e-17);
const HALF_PI_PART4_f64 = lit_f64(-9.403137205957857e-27);
const TWO_OVER_PI_f64 = lit_f64(0.6366197723675814);
const STIRLING_OFFSET_f64 = lit_f64(0.4189385332046727);
const MODERATE_ANGLE_f64 = lit_f64(1048576.0);
const EXP_LIMIT_f64 = lit_f64(1500.0);
const ERF_LIMIT_f64 = lit_f64(6.0);
const ROUNDING_SHIFT_f64 = lit_f64(6755399441055744.0);

// The bits of 2/pi after 24 zeros, for f32.
const TWO_OVER_PI_WORDS = array(
    0x000000a2u, 0xf9836e4eu, 0x441529fcu, 0x2757d1f5u, 0x34ddc0dbu, 0x6295993cu, 0x439041feu,
);

// The bits of 2/pi after 53 zeros, for f64.
fn two_over_pi_word(i: u32) -> u32 {
    var item = 0x00000000u;
    item = select(item, 0x00000517u, i == 1u);
    item = select(item, 0xcc1b7272u, i == 2u);
    item = select(item, 0x20a94fe1u, i == 3u);
    item = select(item, 0x3abe8fa9u, i == 4u);
    item = select(item, 0xa6ee06dbu, i == 5u);
    item = select(item, 0x14acc9e2u, i == 6u);
    item = select(item, 0x1c820ff2u, i == 7u);
    item = select(item, 0x8b1d5ef5u, i == 8u);
    item = select(item, 0xde2b0db9u, i == 9u);
    item = select(item, 0x2371d212u, i == 10u);
    item = select(item, 0x6e970032u, i == 11u);
    item = select(item, 0x4977504eu, i == 12u);
    item = select(item, 0x8c90e7f0u, i == 13u);
    item = select(item, 0xef58e589u, i == 14u);
    item = select(item, 0x4d39f744u, i == 15u);
    item = select(item, 0x11afa975u, i == 16u);
    item = select(item, 0xda24274cu, i == 17u);
    item = select(item, 0xe38135a2u, i == 18u);
    item = select(item, 0xfbf209ccu, i == 19u);
    item = select(item, 0x8eb1cc1au, i == 20u);
    item = select(item, 0x99cfa4e4u, i == 21u);
    item = select(item, 0x22fc5defu, i == 22u);
    item = select(item, 0xc941d8ffu, i == 23u);
    item = select(item, 0xc4bffef0u, i == 24u);
    item = select(item, 0x2cc07f79u, i == 25u);
    item = select(item, 0x788c5ad0u, i == 26u);
    item = select(item, 0x5368fb69u, i == 27u);
    item = select(item, 0xb3f6793eu, i == 28u);
    item = select(item, 0x584dba7au, i == 29u);
    item = select(item, 0x31fb34f2u, i == 30u);
    item = select(item, 0xff516ba9u, i == 31u);
    item = select(item, 0x3dd63f5fu, i == 32u);
    item = select(item, 0x2f8bd9e8u, i == 33u);
    item = select(item, 0x39cfbc52u, i == 34u);
    item = select(item, 0x9497535fu, i == 35u);
    item = select(item, 0xdafd88fcu, i == 36u);
    item = select(item, 0x6ae842b0u, i == 37u);
    return item;
}

// The first 64 bits of pi/4, low word first.
const QUARTER_PI_BITS = vec2u(0x2168c234u, 0xc90fdaa2u);
