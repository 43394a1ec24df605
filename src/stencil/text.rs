//! The text form of a stencil, such as `u[0,0] + 0.1 * (u[-1,0] + u[1,0] - 2 * u[0,0])`.

use super::{Description, create_descriptor};
use crate::array::Array;
use crate::error::{Error, ErrorKind, Result, ensure, error};

const MAX_LENGTH: usize = 16_384;
const MAX_NESTING: usize = 64;

/// Reads a stencil from text, over arrays with these names.
///
/// `name[i, j]` is the cell at those offsets from the centre, and a bare `name` is the centre. Cells can be added and
/// subtracted, and multiplied or divided by numbers. An error gives the column at fault.
pub fn parse(text: &str, arrays: &[(&str, &Array)]) -> Result<Description> {
    ensure!(text.len() <= MAX_LENGTH, Limit, "the stencil has {} bytes, but the limit is {MAX_LENGTH}", text.len());
    let mut parser = Parser { text, rest: text, arrays };
    let value = parser.sum(0)?;
    if parser.peek().is_some() {
        return Err(parser.expected("an operator"));
    }
    match value {
        Part::Cells(description) => Ok(description),
        Part::Number(_) => Err(error!(Value, "the stencil reads no array")),
    }
}

enum Part {
    Number(f64),
    Cells(Description),
}

fn combine(left: Part, operator: char, right: Part) -> Result<Part> {
    use Part::{Cells, Number};
    match (left, operator, right) {
        (Number(_), '/', Number(0.0)) => Err(error!(Value, "division by zero")),
        (Number(a), '+', Number(b)) => Ok(Number(a + b)),
        (Number(a), '-', Number(b)) => Ok(Number(a - b)),
        (Number(a), '*', Number(b)) => Ok(Number(a * b)),
        (Number(a), _, Number(b)) => Ok(Number(a / b)),
        (Cells(a), '+', Cells(b)) => a.plus(&b).map(Cells),
        (Cells(a), '-', Cells(b)) => a.minus(&b).map(Cells),
        (Cells(cells), '*', Number(factor)) | (Number(factor), '*', Cells(cells)) => cells.times(factor).map(Cells),
        (Cells(cells), '/', Number(divisor)) => cells.divided_by(divisor).map(Cells),
        _ => Err(error!(
            Value,
            "a stencil is a sum of cells times numbers, and this {operator:?} makes it something else"
        )),
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    arrays: &'a [(&'a str, &'a Array)],
}

impl<'a> Parser<'a> {
    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start();
        self.rest.chars().next()
    }

    fn accept(&mut self, symbols: &str) -> Option<char> {
        let symbol = self.peek().filter(|&symbol| symbols.contains(symbol))?;
        self.rest = &self.rest[1..];
        Some(symbol)
    }

    fn take_while(&mut self, mut belongs: impl FnMut(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(|symbol| !belongs(symbol)).unwrap_or(self.rest.len()));
        taken
    }

    /// Says that `error` arose where `rest` was still to be read.
    fn locate(&self, rest: &str, error: Error) -> Error {
        let column = self.text[..self.text.len() - rest.trim_start().len()].chars().count() + 1;
        error.during(&format!("column {column} of the stencil"))
    }

    fn expected(&mut self, what: &str) -> Error {
        let found = self.peek().map_or("the end".into(), |symbol| format!("{symbol:?}"));
        self.locate(self.rest, error!(Value, "expected {what}, but found {found}"))
    }

    fn chain(&mut self, operators: &str, operand: impl Fn(&mut Self) -> Result<Part>) -> Result<Part> {
        let mut value = operand(self)?;
        loop {
            let place = self.rest;
            let Some(operator) = self.accept(operators) else { return Ok(value) };
            let right = operand(self)?;
            value = combine(value, operator, right).map_err(|error| self.locate(place, error))?;
        }
    }

    fn sum(&mut self, depth: usize) -> Result<Part> {
        self.chain("+-", |parser| parser.chain("*/", |parser| parser.factor(depth)))
    }

    fn factor(&mut self, depth: usize) -> Result<Part> {
        if depth > MAX_NESTING {
            return Err(self.locate(self.rest, error!(Limit, "it is nested more than {MAX_NESTING} deep")));
        }
        match (self.accept("+-("), self.peek()) {
            (Some('('), _) => {
                let inner = self.sum(depth + 1)?;
                self.accept(")").map(|_| inner).ok_or_else(|| self.expected("')'"))
            }
            (Some(sign), _) => {
                combine(Part::Number(if sign == '-' { -1.0 } else { 1.0 }), '*', self.factor(depth + 1)?)
            }
            (None, Some('0'..='9' | '.')) => self.number(),
            (None, Some(letter)) if letter.is_alphabetic() || letter == '_' => self.cell(),
            (None, _) => Err(self.expected("a number, a name or '('")),
        }
    }

    fn number(&mut self) -> Result<Part> {
        let (place, mut previous) = (self.rest, ' ');
        let digits = self.take_while(|symbol| {
            let is_exponent_sign = "+-".contains(symbol) && "eE".contains(previous);
            previous = symbol;
            symbol.is_ascii_digit() || ".eE".contains(symbol) || is_exponent_sign
        });
        digits.parse().map(Part::Number).map_err(|_| self.locate(place, error!(Value, "{digits:?} is not a number")))
    }

    fn cell(&mut self) -> Result<Part> {
        let place = self.rest;
        let name = self.take_while(|symbol| symbol.is_alphanumeric() || symbol == '_');
        let Some((_, array)) = self.arrays.iter().find(|(known, _)| *known == name) else {
            let names: Vec<_> = self.arrays.iter().map(|(known, _)| *known).collect();
            let message = format!("there is no array named {name:?}; the names are: {}", names.join(", "));
            return Err(self.locate(place, Error::new(ErrorKind::Value, message)));
        };
        let mut offset = Vec::new();
        let mut separator = self.accept("[");
        while matches!(separator, Some('[' | ',')) {
            let sign = if self.accept("+-") == Some('-') { -1 } else { 1 };
            self.peek();
            let digits = self.take_while(|symbol| symbol.is_ascii_digit());
            offset.push(sign * digits.parse::<isize>().map_err(|_| self.expected("a whole-number offset"))?);
            separator = Some(self.accept(",]").ok_or_else(|| self.expected("',' or ']'"))?);
        }
        let cell = create_descriptor(array).and_then(|descriptor| descriptor.at(offset));
        cell.map(Part::Cells).map_err(|error| self.locate(place, error))
    }
}
