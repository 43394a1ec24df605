"""C's maths functions, on the shader library."""

from ndgpu.sas._c.values import Arithmetic, Unsupported, Value

_SAME = "sqrt cbrt exp exp2 expm1 log log2 log10 log1p tan asin acos atan sinh cosh tanh asinh acosh atanh erf lgamma"
_SAME += " floor ceil trunc j0 j1"

# The shader's name for each, and its number of arguments. T stands for the type.
_REAL = {name: (f"{name}_T", 1) for name in _SAME.split()}
_REAL |= {name: (f"{name}_T", 2) for name in ("pow", "atan2", "hypot", "fmax", "fmin", "fmod", "copysign")}
_REAL |= {name: (f"c_{name}", 1) for name in ("sin", "cos", "round", "tgamma", "erfc")}
_REAL |= {"fabs": ("abs_T", 1), "rint": ("round_T", 1), "nearbyint": ("round_T", 1), "fma": ("mul_add_T", 3)}
_TESTS = ("isnan", "isinf", "isfinite", "signbit")

# The most iterations of the loops within them.
ITERATIONS = {"tan": 8, "j0": 8, "j1": 8, "lgamma": 8, "tgamma": 8, "erfc": 64, "fmod": 256}

# The library's sine reduces a huge angle exactly, which a software adapter pays for at every angle. This one is off by
# no more than the angle's own rounding.
WGSL = """
fn c_sine(x: REAL, lead: u32) -> REAL {
    let count = nearest_whole_product_T(x, TWO_OVER_PI_T);
    let back = negative_T(count.value);
    let near = mul_add_T(back, HALF_PI_PART2_T, mul_add_T(back, HALF_PI_PART1_T, x));
    let rest = mul_add_T(back, HALF_PI_PART3_T, near);
    let is_lost = !is_below_T(rest, lit_T(2.0)) & isfinite_T(x);
    return turned_sine_T(sin_cos_reduced_T(select(rest, lit_T(0.0), is_lost)), bitcast<u32>(count.integer) + lead);
}

fn c_sin(x: REAL) -> REAL { return c_sine(x, 0u); }
fn c_cos(x: REAL) -> REAL { return c_sine(x, 1u); }

fn c_round(x: REAL) -> REAL {
    let whole = trunc_T(x);
    let goes_out = less_equal_T(lit_T(0.5), abs_T(subtract_T(x, whole)));
    return select(whole, add_T(whole, copysign_T(lit_T(1.0), x)), goes_out);
}

fn c_tgamma(x: REAL) -> REAL {
    let half = multiply_T(x, lit_T(0.5));
    let is_negative = signbit_T(x) & less_equal_T(lit_T(0.5), subtract_T(half, floor_T(half)));
    let size = exp_T(lgamma_T(x));
    return select(negate_if_T(size, is_negative), nan_T(), less_T(x, lit_T(0.0)) & equal_T(x, floor_T(x)));
}

// From 2 on, by Laplace's continued fraction.
fn c_erfc(x: REAL) -> REAL {
    var tail = x;
    for (var k = 60; k > 0; k--) {
        tail = add_T(x, divide_T(multiply_T(lit_T(0.5), from_integer_T(k)), tail));
    }
    let far = divide_T(multiply_T(lit_T(0.5641895835477563), exp_T(negative_T(multiply_T(x, x)))), tail);
    return select(far, subtract_T(lit_T(1.0), erf_T(x)), less_T(x, lit_T(2.0)));
}
"""


def plain_name(name: str) -> str:
    """Without the `f` of a function for floats."""
    return name[:-1] if name.endswith("f") and name[:-1] in _REAL else name


def call(arithmetic: Arithmetic, name: str, arguments: list[Value]) -> Value:
    function, count = _REAL.get(name, (f"{name}_T", 1))
    if name not in (*_REAL, *_TESTS, "abs"):
        raise Unsupported(f"the function `{name}` is not defined")
    if len(arguments) != count:
        raise Unsupported(f"`{name}` takes {count} arguments, not {len(arguments)}")
    if name == "abs":
        whole = arithmetic.convert(arguments[0], "int")
        return Value("int", f"abs({whole.text})")
    reals = [arithmetic.convert(argument, "real") for argument in arguments]
    if name in ("sqrt", "fabs") and not arithmetic.is_emulated and reals[0].constant is None:
        function = name.removeprefix("f")
    texts = ", ".join(real.text for real in reals)
    return Value("bool" if name in _TESTS else "real", f"{function.replace('_T', '_' + arithmetic.real)}({texts})")
