// Written by scripts/special_coefficients.py. Edit that script, not this file.

// Where digamma(1 + x) is 0, as a sum of two numbers.
const DIGAMMA_ROOT_f32 = lit_f32(0.46163213);
const DIGAMMA_ROOT_REST_f32 = lit_f32(1.243815e-08);
const DIGAMMA_ROOT_f64 = lit_f64(0.46163214496836236);
const DIGAMMA_ROOT_REST_f64 = lit_f64(-1.5522348162858677e-17);

// The coefficient of eta^(i + 1) in eta / mu, where eta^2 / 2 = mu - log(1 + mu).
const GAMMAINC_TERMS = 26u;
fn gammainc_term(i: u32) -> F64 {
    var item = lit_f64(-0.3333333333333333);
    item = select(item, lit_f64(0.08333333333333333), i == 1u);
    item = select(item, lit_f64(-0.014814814814814815), i == 2u);
    item = select(item, lit_f64(0.0011574074074074073), i == 3u);
    item = select(item, lit_f64(0.0003527336860670194), i == 4u);
    item = select(item, lit_f64(-0.0001787551440329218), i == 5u);
    item = select(item, lit_f64(3.919263178522438e-05), i == 6u);
    item = select(item, lit_f64(-2.185448510679992e-06), i == 7u);
    item = select(item, lit_f64(-1.85406221071516e-06), i == 8u);
    item = select(item, lit_f64(8.296711340953087e-07), i == 9u);
    item = select(item, lit_f64(-1.7665952736826078e-07), i == 10u);
    item = select(item, lit_f64(6.707853543401498e-09), i == 11u);
    item = select(item, lit_f64(1.0261809784240309e-08), i == 12u);
    item = select(item, lit_f64(-4.382036018453353e-09), i == 13u);
    item = select(item, lit_f64(9.14769958223679e-10), i == 14u);
    item = select(item, lit_f64(-2.5514193994946248e-11), i == 15u);
    item = select(item, lit_f64(-5.830772132550426e-11), i == 16u);
    item = select(item, lit_f64(2.4361948020667415e-11), i == 17u);
    item = select(item, lit_f64(-5.0276692801141755e-12), i == 18u);
    item = select(item, lit_f64(1.1004392031956135e-13), i == 19u);
    item = select(item, lit_f64(3.371763262400985e-13), i == 20u);
    item = select(item, lit_f64(-1.392388722418162e-13), i == 21u);
    item = select(item, lit_f64(2.8534893807047445e-14), i == 22u);
    item = select(item, lit_f64(-5.139111834242572e-16), i == 23u);
    item = select(item, lit_f64(-1.9752288294349442e-15), i == 24u);
    item = select(item, lit_f64(8.099521156704561e-16), i == 25u);
    return item;
}
