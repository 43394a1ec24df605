//! Reads expressions from text.

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::Arc;

use super::token::{Class, Token, tokenize};
use super::{Level, OPERATORS};
use crate::dtype::{DType, Scalar};
use crate::error::{Error, Result, ensure, error};
use crate::expr::Op;
use crate::expr::expression::Expr;
use crate::expr::origin::Origin;
use crate::layout::Index;

/// NumPy's names, where the Array API's differ.
const ALIASES: [(&str, Op); 16] = [
    ("absolute", Op::Abs),
    ("arccos", Op::Acos),
    ("arccosh", Op::Acosh),
    ("arcsin", Op::Asin),
    ("arcsinh", Op::Asinh),
    ("arctan", Op::Atan),
    ("arctan2", Op::Atan2),
    ("arctanh", Op::Atanh),
    ("conjugate", Op::Conj),
    ("invert", Op::BitwiseInvert),
    ("left_shift", Op::BitwiseLeftShift),
    ("mod", Op::Remainder),
    ("power", Op::Pow),
    ("right_shift", Op::BitwiseRightShift),
    ("rint", Op::Round),
    ("true_divide", Op::Divide),
];

/// Gives meaning to the names in a text. The parser adds the place to its errors.
pub(crate) trait Scope {
    /// A free name, with the subscripts of `name[-1, 0]` if it has any.
    fn name(&mut self, name: &str, subscripts: &[Index]) -> Result<Expr>;

    /// A call of a function of its own, or `None` for any other.
    fn call(&mut self, _name: &str, _arguments: &[Expr]) -> Option<Result<Expr>> {
        None
    }
}

/// Each name is a variable.
struct Elements;

impl Scope for Elements {
    fn name(&mut self, name: &str, subscripts: &[Index]) -> Result<Expr> {
        ensure!(subscripts.is_empty(), Value, "`{name}` stands for one element here, and takes no subscripts");
        Ok(Expr::variable(name))
    }
}

impl Expr {
    /// The most bytes that [`parse`](Self::parse) reads.
    pub const MAX_TEXT_LENGTH: usize = 65_536;
    /// How deep brackets, signs and powers may nest in text.
    pub const MAX_TEXT_NESTING: usize = 64;

    /// Reads an expression as Python would, with NumPy's functions: `t = x - mean; where(t > 0, exp(-t**2), 0)`.
    ///
    /// Lines or semicolons separate named values from the result, which comes last. Casts are written `float32(x)`.
    /// `pi`, `inf`, `nan`, `True` and `False` are constants, and any other name is a variable. An error shows the line
    /// and column at fault, even one that is found only when a kernel runs.
    pub fn parse(text: &str) -> Result<Expr> {
        let mut results = Self::parse_all(text)?;
        ensure!(results.len() == 1, Value, "expected one expression, but the text lists {}", results.len());
        Ok(results.remove(0))
    }

    /// Like [`parse`](Self::parse), where the last line lists one or more results: `r = hypot(x, y); x / r, y / r`.
    pub fn parse_all(text: &str) -> Result<Vec<Expr>> {
        Self::parse_with(text, &mut Elements)
    }

    /// Reads text whose free names mean what `scope` says.
    pub(crate) fn parse_with(text: &str, scope: &mut dyn Scope) -> Result<Vec<Expr>> {
        let (length, limit) = (text.len(), Self::MAX_TEXT_LENGTH);
        ensure!(length <= limit, Value, "the expression has {length} bytes, but the limit is {limit}");
        Parser { text: text.into(), tokens: tokenize(text)?, next: 0, depth: 0, named: HashMap::new(), scope }.program()
    }
}

impl FromStr for Expr {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text)
    }
}

struct Parser<'a, 'h> {
    text: Arc<str>,
    tokens: Vec<Token<'a>>,
    next: usize,
    depth: usize,
    named: HashMap<&'a str, Expr>,
    scope: &'h mut dyn Scope,
}

impl<'a> Parser<'a, '_> {
    fn peek(&self, ahead: usize) -> Token<'a> {
        self.tokens[(self.next + ahead).min(self.tokens.len() - 1)]
    }

    fn advance(&mut self) -> Token<'a> {
        let token = self.peek(0);
        self.next += 1;
        token
    }

    fn accept(&mut self, symbol: &str) -> bool {
        let found = self.peek(0).text == symbol;
        self.next += usize::from(found);
        found
    }

    fn skip_breaks(&mut self) -> bool {
        let start = self.next;
        while self.peek(0).class == Class::Break {
            self.next += 1;
        }
        self.next > start
    }

    fn blame(&self, token: Token, error: Error) -> Error {
        error.at(&self.text, token.offset)
    }

    fn expected(&self, what: &str) -> Error {
        let token = self.peek(0);
        let found = match token.text {
            "" => "the end".into(),
            "\n" => "the end of the line".into(),
            text => format!("`{:.40}`", text.escape_debug().to_string()),
        };
        let hint = match token.text {
            "and" | "or" | "not" | "!" => "; write conditions with `&`, `|` and `~`",
            "if" | "?" => "; write a choice as `where(condition, a, b)`",
            _ => "",
        };
        self.blame(token, error!(Value, "expected {what}, but found {found}{hint}"))
    }

    /// Notes where a new expression was written, or where it failed.
    fn placed(&self, token: Token, made: Result<Expr>) -> Result<Expr> {
        let mut expr = made.map_err(|error| self.blame(token, error))?;
        if let Some(term) = Arc::get_mut(&mut expr.0) {
            term.origin = Some(Origin { text: self.text.clone(), offset: token.offset });
        }
        Ok(expr)
    }

    fn program(&mut self) -> Result<Vec<Expr>> {
        self.skip_breaks();
        while self.peek(0).class == Class::Name && self.peek(1).text == "=" {
            let name = self.advance().text;
            self.advance();
            let value = self.binary(Level::Loosest)?;
            self.named.insert(name, value);
            if !self.skip_breaks() && self.peek(0).class != Class::End {
                return Err(self.expected("an operator"));
            }
            if self.peek(0).class == Class::End {
                return Err(self.expected("the result after the named values"));
            }
        }
        let results = self.list()?;
        let wanted = if self.skip_breaks() { "nothing after the result" } else { "an operator" };
        if self.peek(0).class == Class::End { Ok(results) } else { Err(self.expected(wanted)) }
    }

    fn list(&mut self) -> Result<Vec<Expr>> {
        let mut items = vec![self.binary(Level::Loosest)?];
        while self.accept(",") && self.peek(0).text != ")" {
            items.push(self.binary(Level::Loosest)?);
        }
        Ok(items)
    }

    /// The next token as an operator with this many operands.
    fn operator(&self, arity: usize) -> Option<(Op, Level)> {
        let found = OPERATORS.iter().find(|(symbol, op, _)| *symbol == self.peek(0).text && op.arity() == arity);
        found.map(|&(_, op, level)| (op, level))
    }

    /// Reads operands that are joined by operators tighter than `floor`.
    fn binary(&mut self, floor: Level) -> Result<Expr> {
        let mut left = self.prefixed()?;
        let mut has_compared = false;
        while let Some((op, level)) = self.operator(2).filter(|&(_, level)| level > floor) {
            let token = self.advance();
            if level == Level::Comparison && std::mem::replace(&mut has_compared, true) {
                let error = error!(Value, "comparisons don't chain; write `(a < b) & (b < c)`, with the parentheses");
                return Err(self.blame(token, error));
            }
            let right = self.binary(level)?;
            left = self.placed(token, Expr::apply(op, [left, right]))?;
        }
        Ok(left)
    }

    /// Every recursion that can repeat passes through here.
    fn prefixed(&mut self) -> Result<Expr> {
        if self.depth > Expr::MAX_TEXT_NESTING {
            let error = error!(Value, "the expression is nested more than {} deep", Expr::MAX_TEXT_NESTING);
            return Err(self.blame(self.peek(0), error));
        }
        self.depth += 1;
        let result = match self.operator(1) {
            Some((op, _)) => self.signed(op),
            None => self.power(),
        };
        self.depth -= 1;
        result
    }

    fn signed(&mut self, op: Op) -> Result<Expr> {
        let token = self.advance();
        let operand = self.prefixed()?;
        match (op, operand.as_constant()) {
            (Op::Negative, Some(Scalar::Int(value @ 0..))) => Ok(Scalar::Int(-value).into()),
            (Op::Negative, Some(Scalar::Float(value))) => Ok((-value).into()),
            _ => self.placed(token, Expr::apply(op, [operand])),
        }
    }

    fn power(&mut self) -> Result<Expr> {
        let base = self.atom()?;
        let token = self.peek(0);
        if !self.accept("**") {
            return Ok(base);
        }
        let exponent = self.prefixed()?;
        self.placed(token, Ok(base.pow(exponent)))
    }

    fn atom(&mut self) -> Result<Expr> {
        if matches!(self.peek(0).text, "np" | "numpy" | "nd") && self.peek(1).text == "." {
            self.next += 2;
        }
        let token = self.peek(0);
        match token.class {
            Class::Number(value) => {
                self.advance();
                Ok(value.into())
            }
            Class::Name if !matches!(token.text, "and" | "or" | "not" | "if" | "else") => {
                self.advance();
                if self.accept("(") { self.call(token) } else { self.name(token) }
            }
            _ if self.accept("(") => {
                let inner = self.binary(Level::Loosest)?;
                if self.accept(")") { Ok(inner) } else { Err(self.expected("an operator or `)`")) }
            }
            _ => Err(self.expected("a number, a name or `(`")),
        }
    }

    fn call(&mut self, name: Token) -> Result<Expr> {
        let arguments = if self.peek(0).text == ")" { Vec::new() } else { self.list()? };
        if !self.accept(")") {
            return Err(self.expected("an operator, `,` or `)`"));
        }
        let call = self.scope.call(name.text, &arguments).unwrap_or_else(|| function(name.text, arguments));
        self.placed(name, call)
    }

    fn name(&mut self, name: Token) -> Result<Expr> {
        let subscripts = if self.accept("[") { self.subscripts()? } else { Vec::new() };
        let known = self.named.get(name.text).cloned().or_else(|| named_constant(name.text).map(Expr::from));
        match known {
            Some(value) if subscripts.is_empty() => Ok(value),
            Some(_) => Err(self.blame(name, error!(Value, "`{}` is one value, and takes no subscripts", name.text))),
            None => {
                let leaf = self.scope.name(name.text, &subscripts);
                self.placed(name, leaf)
            }
        }
    }

    fn subscript(&mut self) -> Result<Index> {
        if self.accept(":") {
            return Ok((..).into());
        }
        if (0..3).all(|ahead| self.peek(ahead).text == ".") {
            self.next += 3;
            return Ok(Index::Ellipsis);
        }
        let sign = if !self.accept("+") && self.accept("-") { -1 } else { 1 };
        let Class::Number(Scalar::Int(size)) = self.peek(0).class else {
            return Err(self.expected("a whole number"));
        };
        let number = isize::try_from(sign * size).map_err(|_| self.expected("a smaller number"))?;
        self.advance();
        Ok(Index::At(number))
    }

    fn subscripts(&mut self) -> Result<Vec<Index>> {
        let mut subscripts = Vec::new();
        loop {
            subscripts.push(self.subscript()?);
            if self.accept("]") {
                return Ok(subscripts);
            }
            if !self.accept(",") {
                return Err(self.expected("`,` or `]`"));
            }
        }
    }
}

fn named_constant(name: &str) -> Option<Scalar> {
    match name {
        "pi" => Some(std::f64::consts::PI.into()),
        "inf" => Some(f64::INFINITY.into()),
        "nan" => Some(f64::NAN.into()),
        "True" => Some(true.into()),
        "False" => Some(false.into()),
        _ => None,
    }
}

fn function(name: &str, arguments: Vec<Expr>) -> Result<Expr> {
    let alias = || ALIASES.iter().find(|(alias, _)| *alias == name).map(|&(_, op)| op);
    if let Some(op) = name.parse().ok().or_else(alias) {
        return Expr::apply(op, arguments);
    }
    let dtype = DType::ALL.iter().find(|dtype| dtype.name() == name);
    match (name, dtype, arguments.as_slice()) {
        (_, Some(&dtype), [value]) => Ok(value.astype(dtype)),
        (_, Some(_), _) => Err(error!(Value, "{name} takes 1 argument, not {}", arguments.len())),
        ("promote", _, [value, other]) => Ok(value.promote(other)),
        ("promote", ..) => Err(error!(Value, "promote takes 2 arguments, not {}", arguments.len())),
        ("max" | "min", ..) => Err(error!(Value, "there is no function `{name}`; for two values write `{name}imum`")),
        _ => Err(error!(Value, "there is no function `{name:.40}`")),
    }
}
