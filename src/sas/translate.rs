//! Makes one model's WGSL fit either precision, and finds the way back to the user's own text.
//!
//! WGSL has no generic functions, its `sin` and `exp` are loose and lack float64, and `let x = 0.1` is float32. So
//! calls go to the maths library, and each literal passes through a function that takes a `real`.

use std::collections::BTreeSet;

use super::Precision;
use crate::error::error;
use crate::{Result, wgsl};

/// What the maths library has as `{name}_f32` and `{name}_f64`.
const LIBRARY: [&str; 27] = [
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "exp",
    "exp2", "expm1", "log", "log2", "log10", "log1p", "pow", "cbrt", "hypot", "erf", "lgamma", "j0", "j1",
];

/// What `shaders/sas/forms.wgsl` has as `sas_{name}`.
const FORMS: [&str; 5] = ["sinc", "sphere_form", "disc_form", "square", "cube"];

fn tokens(source: &str) -> impl Iterator<Item = (usize, &str)> {
    wgsl::tokens(source).map(|token| (token.start, token.text))
}

/// Whether it is a decimal fraction with no suffix.
fn is_plain_fraction(token: &str) -> bool {
    token.contains(['.', 'e', 'E']) && token.parse::<f64>().is_ok()
}

/// Finds two slips that WGSL would accept, or would blame on the code that follows the user's.
pub(super) fn ensure_no_slip(source: &str) -> Result<()> {
    let tokens: Vec<_> = tokens(source).collect();
    for four in tokens.windows(4) {
        if let [(_, before), (offset, top), (_, "/"), (_, bottom)] = *four
            && !["*", "/", "%"].contains(&before)
            && let (Ok(a), Ok(b)) = (top.parse::<u64>(), bottom.parse::<u64>())
            && b > 0
            && a % b > 0
        {
            return Err(error!(Shader, "in WGSL {a} / {b} is {}; write {a}.0 / {b}.0", a / b).at(source, offset));
        }
    }
    let mut open = Vec::new();
    for (offset, token) in tokens {
        match token {
            "{" => open.push(offset),
            "}" => drop(open.pop()),
            _ => {}
        }
    }
    open.last().map_or(Ok(()), |&offset| Err(error!(Shader, "this `{{` is never closed").at(source, offset)))
}

/// What a model's source declares and uses.
#[derive(Debug, Default)]
pub(super) struct Outline {
    pub functions: BTreeSet<String>,
    /// The `n` of each `gauss{n}` that it calls.
    pub gauss_rules: BTreeSet<usize>,
    pub has_loops: bool,
    declares_pi: bool,
}

impl Outline {
    pub fn new(source: &str) -> Self {
        let tokens: Vec<&str> = tokens(source).map(|(_, token)| token).collect();
        let mut outline = Self::default();
        for pair in tokens.windows(2) {
            match *pair {
                ["fn", name] => drop(outline.functions.insert(name.into())),
                ["const" | "let" | "var", "PI"] => outline.declares_pi = true,
                ["for" | "while" | "loop", _] => outline.has_loops = true,
                [name, "("] if !outline.functions.contains(name) => {
                    outline
                        .gauss_rules
                        .extend(name.strip_prefix("gauss").and_then(|count| count.parse::<usize>().ok()));
                }
                _ => {}
            }
        }
        outline.gauss_rules.retain(|count| !outline.functions.contains(&format!("gauss{count}")));
        outline
    }
}

pub(super) struct Translation {
    pub code: String,
    /// For each token, its offset in the code and in the source.
    origins: Vec<(usize, usize)>,
}

impl Translation {
    pub fn new(source: &str, outline: &Outline, precision: Precision) -> Self {
        let (mut code, mut origins) = (String::new(), Vec::new());
        let (mut copied, mut depth, mut is_constant) = (0, 0, false);
        let mut tokens = tokens(source).peekable();
        while let Some((start, token)) = tokens.next() {
            code += &source[copied..start];
            copied = start + token.len();
            origins.push((code.len(), start));
            match token {
                "{" => depth += 1,
                "}" => depth -= 1,
                "const" | "const_assert" => is_constant = true,
                ";" => is_constant = false,
                _ => {}
            }
            let is_ours = matches!(tokens.peek(), Some((_, "("))) && !outline.functions.contains(token);
            let token = if token == "PI" && !outline.declares_pi { "3.141592653589793" } else { token };
            code += &match token {
                // A constant stays abstract, so it is exact until it meets a `real`.
                _ if is_plain_fraction(token) && depth > 0 && !is_constant => format!("sas_real({token})"),
                _ if is_ours && !is_constant && depth > 0 && LIBRARY.contains(&token) => {
                    format!("{token}_{}", precision.wgsl())
                }
                _ if is_ours && FORMS.contains(&token) => format!("sas_{token}"),
                _ => token.into(),
            };
        }
        code += &source[copied..];
        Self { code, origins }
    }

    /// Where the token at this offset came from, unless the offset is past the user's code.
    pub fn origin(&self, offset: usize) -> Option<usize> {
        let before = self.origins.partition_point(|&(start, _)| start <= offset).checked_sub(1)?;
        (offset < self.code.len()).then(|| self.origins[before].1)
    }
}
