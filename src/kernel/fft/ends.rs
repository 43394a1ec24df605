//! What a pass does to each point as it loads and stores it, which would otherwise take passes of their own.

use crate::wgsl::emit;

/// How complex points are kept in an operand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Form {
    /// One in each element. A real operand holds the real parts.
    Plain,
    /// Each in two real elements.
    Pairs,
    /// The first half of a Hermitian line of odd length.
    Half,
    /// The half spectrum of real points, where the pass sees the spectrum of their pairs.
    Untangled,
}

/// The input or the output of a pass.
#[derive(Clone, Copy, Hash)]
pub(super) struct End {
    pub form: Form,
    /// Whether the line stops short: at `params.taken` for an input, and at `params.kept` for an output.
    pub is_cut: bool,
    /// Whether it is multiplied by Bluestein's chirp.
    pub is_chirped: bool,
}

impl End {
    /// Declares `fetch(place, n)`, the `n`th point of the input line.
    pub fn declare_fetch(&self) -> String {
        let read = |n: &str| format!("read_in0(place.input + {n} * params.input_step)");
        let mut code = String::new();
        if self.form == Form::Untangled {
            emit!(
                code,
                "// The `n`th point and its mirror image. `w` is the `n`th root.
                 fn fetch_mirrored(place: Place, n: u32, w: Z) -> Mirrored {{
                 let low = real_if({}, n == 0u);
                 let high = real_if({}, n == 0u);
                 return untangle(low, high, conjugate(times_minus_i(w)));\n}}\n",
                read("n"),
                read("(params.length - n)")
            );
        }
        emit!(code, "fn fetch(place: Place, n: u32) -> Z {{\nvar z = origin();");
        if self.is_cut {
            emit!(code, "if n < params.taken {{");
        }
        match self.form {
            Form::Plain => emit!(code, "z = {};", read("n")),
            Form::Pairs => emit!(code, "z = Z({}.x, {}.x);", read("2u * n"), read("(2u * n + 1u)")),
            Form::Half => emit!(
                code,
                "z = real_if({}, n == 0u);
                 z = chosen(z, conjugate(z), 2u * n > params.length);
                 // A point that stands for its mirror image too counts twice in the real part of the result.
                 z = chosen(z, plus(z, z), {});",
                read("min(n, params.length - n)"),
                if self.is_chirped { "n != 0u" } else { "place.has_mirror" }
            ),
            Form::Untangled => emit!(code, "z = fetch_mirrored(place, n, root(n)).low;"),
        }
        emit!(code, "z = swapped_if(z, params.swaps_input != 0u);");
        if self.is_chirped {
            emit!(code, "z = times(z, chirp(n));");
        }
        code + if self.is_cut { "}\nreturn z;\n}\n\n" } else { "return z;\n}\n\n" }
    }

    /// Declares `finished(n, z)`, the value of the `n`th term, and `put(place, n, z)`, which stores that.
    /// An untangled output has `put_mirrored` instead, for two finished terms of the pairs' spectrum and the `n`th root.
    pub fn declare_put(&self, is_emulated: bool) -> String {
        let mut code = String::from("fn finished(n: u32, term: Z) -> Z {\nvar z = term;\n");
        if self.is_chirped {
            emit!(code, "z = times(swapped(z), chirp(min(n, params.kept - 1u)));");
        }
        match is_emulated {
            true => emit!(code, "if params.scales != 0u {{ z = times_real(z, scalar0()); }}"),
            false => emit!(code, "z *= scalar0();"),
        }
        emit!(code, "return swapped_if(z, params.swaps_output != 0u);\n}}\n");
        let write = |n: &str, z: &str| format!("write_out0(place.output + {n} * params.output_step, {z});");
        let body = match self.form {
            Form::Plain => write("n", "z"),
            Form::Pairs => write("2u * n", "z") + "\n" + &write("(2u * n + 1u)", "swapped(z)"),
            Form::Half => format!(
                "let is_past = 2u * n > params.length;\nif !is_past || place.has_mirror {{\n{}\n}}",
                write("min(n, params.length - n)", "real_if(chosen(z, conjugate(z), is_past), n == 0u)")
            ),
            Form::Untangled => {
                let (low, high) = (write("n", "terms.low"), write("(params.length - n)", "terms.high"));
                return code
                    + &format!(
                        "fn put_mirrored(place: Place, n: u32, low: Z, high: Z, w: Z) {{
                         let terms = untangle(low, high, times_minus_i(w));\n{low}\n{high}\n}}\n\n"
                    );
            }
        };
        let body = format!("let z = finished(n, term);\n{body}");
        let body = if self.is_cut { format!("if n < params.kept {{\n{body}\n}}") } else { body };
        code + &format!("fn put(place: Place, n: u32, term: Z) {{\n{body}\n}}\n\n")
    }
}
