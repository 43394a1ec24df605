"""Reads shaders/ by itself, and writes kernels that call each operation and cast in it, for every dtype."""

import itertools
import os
import re
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[3]
DTYPES = {
    "bool": "bool",
    **{f"{kind[0]}{bits}": f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
    **{"f16": "float16", "f32": "float32", "f64": "float64", "c64": "complex64", "c128": "complex128"},
}
OPERATIONS = re.findall(r'^ +\w+ (?:r#)?(\w+) \([\w, ]+\) \w+ \w+ \w+ "', (ROOT / "src/expr/op.rs").read_text(), re.M)
# No operation calls these, but users' WGSL may.
HELPERS = [("inf_f16", 0, "f16"), ("ldexp_f16", 2, "f16"), ("exponent_f16", 1, "i32"), ("fma_loose_f16", 3, "f16")]
# A compiler's time grows faster than the shader, and emulated functions are long.
FUNCTIONS_IN_A_KERNEL = {"f64": 6, "c128": 3}
# The folders of routines that cargo features add to the library.
FEATURES = ["bits", "random", "special"]
SPECIAL = re.findall(r"^ +(\w+)\(.*\) = \w+\(", (ROOT / "src/scipy/special/routines.rs").read_text(), re.M)
SAMPLERS = ["random_gamma", "random_log_gamma", "random_von_mises", "random_poisson", "random_zipf"]
# In float64 each routine takes SwiftShader seconds to compile, so these stand for all, except in the full run.
LONG_ROUTINES = ["ndtr", "kv"]


def copies(directives):
    """The placeholders' values in each copy of a section, on an adapter without 64-bit types."""
    if "only native" in directives:
        return []
    directives = ["for T in f32; U in u32; I in i32" if line == "for native floats" else line for line in directives]
    loops = []
    for line in (line.removeprefix("for ") for line in directives if line.startswith("for ")):
        names, values = zip(*(part.strip().split(" in ") for part in line.split(";")), strict=True)
        loops.append([list(zip(names, row, strict=True)) for row in zip(*map(str.split, values), strict=True)])
    return [dict(itertools.chain(*choice)) for choice in itertools.product(*loops)]


def signatures(folder):
    """The name, the parameters' types and the result type of every function that a browser can be given."""
    for path in sorted((ROOT / "shaders" / folder).rglob("*.wgsl")):
        sections = re.split(r"((?:^//!.*\n)+)", path.read_text(), flags=re.M)
        for header, text in zip(["", *sections[1::2]], sections[::2], strict=True):
            directives = [line.removeprefix("//!").strip() for line in header.splitlines()]
            heads = re.findall(r"^fn (\w+)\(([^)]*)\)(?: -> (\w+))?", text, re.M)
            for values, (name, parameters, result) in itertools.product(copies(directives), heads):
                types = [values.get(it, it) for it in re.findall(r": (\w+)", parameters)]
                yield "_".join(values.get(part, part) for part in name.split("_")), types, values.get(result, result)


def functions(*folders):
    """The number of parameters and the result type of each function in them."""
    return {name: (len(types), result.lower()) for it in folders for name, types, result in signatures(it)}


def samples(dtype, rng, *, tame):
    """Three operands. Special values meet each other in pairs, and ordinary ones follow."""
    dtype = np.dtype(dtype)
    if tame:
        return rng.uniform(0.5, 1.25, (3, 64)).astype(dtype)
    if dtype.kind == "b":
        return np.array(list(itertools.product([False, True], repeat=3))).T.copy()
    if dtype.kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        special = np.array([0, 1, 2, 3, 7, 31, 32, 63, 64, high, high - 1, low, low + 1, max(low, -1)], dtype)
        ordinary = rng.integers(low, high, (3, 64), dtype, endpoint=True) >> rng.integers(0, 7, (3, 64), dtype)
    elif dtype.kind == "f":
        huge = float(np.finfo(dtype).max) / 3
        special = np.array([0, -0.0, 1, -1, 0.5, -2.5, 3, 1e-3, 100.25, 6e4, huge, np.inf, -np.inf, np.nan], dtype)
        ordinary = (rng.normal(size=(3, 64)) * np.exp2(rng.integers(-4, 5, (3, 64)))).astype(dtype)
    else:
        parts = [(0, 0), (1, 0), (0, 1), (-4, -0.0), (2, 0), (np.inf, 1), (1, -np.inf), (np.nan, 1), (0.5, 3)]
        special = np.array([complex(*pair) for pair in parts], dtype)
        ordinary = (rng.normal(size=(3, 64)) + 1j * rng.normal(size=(3, 64))).astype(dtype)
    pairs = np.array(list(itertools.product(special, repeat=2)), dtype).T
    return np.concatenate([np.stack([*pairs, np.roll(pairs[1], 3)]), ordinary], axis=1)


def source(calls):
    """Row `id.y` of `bits` gets one function's results, as four words each."""
    lines = ["fn kernel(id: vec3u) {", "var words = vec4u();", "let odd = (id.x & 1u) == 1u;"]
    lines += [f"let {name} = operands_get({row}u, id.x);" for row, name in enumerate("abc")]
    for row, (name, arity, result) in enumerate(calls):
        arguments = ["odd", "a", "b"] if name.startswith("where_") else ["a", "b", "c"][:arity]
        arguments = ["a", "3"] if name.startswith("ldexp_") else arguments
        if name.startswith("random_"):
            # Two seeds, and a parameter large enough for the samplers' rejection loops.
            seeds = [f"from_bits_u64(vec2u(id.x + 1u, {word}u) * (id.x + 0x9e3779b9u))" for word in (3, 5)]
            arguments = [*seeds, "multiply_T(a, lit_T(12.0))".replace("T", name[-3:])]
        padding = ", 0u" * (4 - max(1, np.dtype(DTYPES[result]).itemsize // 4))
        lines.append(
            f"if id.y == {row}u {{ words = vec4u(to_bits_{result}({name}({', '.join(arguments)})){padding}); }}"
        )
    return "\n".join(
        [*lines, "for (var word = 0u; word < 4u; word++) { bits_set(id.y, id.x, word, words[word]); }", "}"]
    )


def kernels(rng):
    """For each kernel: its calls as (name, arity, result dtype), its source and its operands."""
    known = functions("math")
    for suffix, dtype in DTYPES.items():
        calls = [(f"{op}_{suffix}", *known[f"{op}_{suffix}"]) for op in OPERATIONS if f"{op}_{suffix}" in known]
        calls = [call for call in calls if not call[0].startswith("complex_c")]  # It takes real parts.
        calls += [call for call in HELPERS if call[0].endswith(f"_{suffix}")]
        casts = [(f"cast_{suffix}_to_{to}", 1, to) for to in DTYPES if f"cast_{suffix}_to_{to}" in known]
        # The drivers' own functions promise nothing for special values.
        fast = [call for call in calls if call[0].startswith("fast_") and suffix == "f32"]
        exact = [call for call in calls if call not in fast]
        size = FUNCTIONS_IN_A_KERNEL.get(suffix, 16)
        for group in [*(exact[start : start + size] for start in range(0, len(exact), size)), casts, fast]:
            if group:
                yield group, source(group), samples(dtype, rng, tame=group is fast)


def uncalled_routines():
    """A function that names every routine. A browser checks all that this links, and compiles none of it."""
    calls = []
    for name, types, _ in itertools.chain(*map(signatures, FEATURES)):
        if re.search("_(term|poly)_", name):
            continue  # The tables come with their callers, and differ where float64 is native.
        zeros = [f"{it.upper() if it in ('f16', 'f64') else it}()" for it in types]
        calls.append(f"_ = {name}({', '.join('&state' if it == 'ptr()' else it for it in zeros)});")
    return "\n".join(["", "fn uncalled() {", "var state = vec4u();", *calls, "}"])


def routine_kernels(rng):
    """As `kernels`, for the special functions and the samplers."""
    known, is_full_run = functions(*FEATURES), os.environ.get("NDGPU_TEST_FULL") == "1"

    def calls(names, suffix):
        return [(name, *known[name]) for name in (f"{stem}_{suffix}" for stem in names) if name in known]

    singles, doubles = calls(SPECIAL, "f32"), calls(SPECIAL + SAMPLERS if is_full_run else LONG_ROUTINES, "f64")
    for group in [singles[:10], singles[10:], calls(SAMPLERS, "f32"), *([call] for call in doubles)]:
        name = group[0][0]
        operands = samples(DTYPES[name[-3:]], rng, tame=name.startswith("random_"))
        if re.match(r"[ijky]ve?_", name):
            # Other orders are refused before they reach a shader.
            operands[0] = rng.integers(-9, 10, operands.shape[1])
        yield group, source(group), operands
    group = calls(["gcd"], "u64")
    yield group, source(group) + uncalled_routines(), samples("uint64", rng, tame=False)
