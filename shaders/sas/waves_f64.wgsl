// Sines and 2 J1(x) / x in float64, from the maths library.

const SAS_SERIES_REACH = 0.4;

fn sas_sin(x: f64) -> f64 { return sin_f64(x); }
fn sas_sin_cos(x: f64) -> vec2<f64> { return vec2(sin_f64(x), cos_f64(x)); }
fn sas_disc_form(x: f64) -> f64 { return select(2.0 * j1_f64(x) / x, 1.0, abs(x) < 1e-10); }
