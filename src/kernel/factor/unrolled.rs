//! Shaders that keep their numbers in registers, which only straight-line code can address. Both use native arithmetic.

use crate::dtype::DType;
use crate::wgsl::emit;

/// Up to this side, a matrix is loaded by straight-line code and divided with our own care. Above it either would be slow
/// to compile.
pub(super) const FEW: usize = 8;

/// Straight-line code in which each value has a name of its own.
///
/// Mesa's time to compile grows with the square of a shader's variables and calls. So real numbers take WGSL's operators.
struct Values {
    code: String,
    count: usize,
    is_complex: bool,
    divides_plainly: bool,
}

impl Values {
    fn define(&mut self, expression: String) -> String {
        self.count += 1;
        let (code, name) = (&mut self.code, format!("v{}", self.count));
        emit!(code, "let {name} = {expression};");
        name
    }

    fn choose(&mut self, condition: &str, chosen: &str, other: &str) -> String {
        self.define(match self.is_complex {
            true => format!("where_T({condition}, {chosen}, {other})"),
            false => format!("select({other}, {chosen}, {condition})"),
        })
    }

    fn minus_product(&mut self, sum: &str, a: &str, b: &str) -> String {
        self.define(if self.is_complex {
            format!("minus_product({sum}, {a}, {b})")
        } else {
            format!("{sum} - {a} * {b}")
        })
    }

    fn divide(&mut self, a: &str, b: &str) -> String {
        self.define(if self.divides_plainly { format!("{a} / {b}") } else { format!("divide_T({a}, {b})") })
    }

    /// For each element but the first, whether it is the pivot.
    fn find_pivot(&mut self, column: &[String]) -> Vec<String> {
        let size = if self.is_complex { "taxicab_size" } else { "abs" };
        let (mut peak, mut pivot) = (self.define(format!("{size}({})", column[0])), "0u".to_owned());
        for (row, element) in column.iter().enumerate().skip(1) {
            let other = self.define(format!("{size}({element})"));
            pivot = self.define(format!("select({pivot}, {row}u, {other} > {peak})"));
            peak = self.define(format!("select({peak}, {other}, {other} > {peak})"));
        }
        (1..column.len()).map(|row| self.define(format!("{pivot} == {row}u"))).collect()
    }

    fn swap(&mut self, column: &mut [String], is_pivot: &[String]) {
        let displaced = column[0].clone();
        for (row, is_pivot) in (1..).zip(is_pivot) {
            column[0] = self.choose(is_pivot, &column[row], &column[0]);
            column[row] = self.choose(is_pivot, &displaced, &column[row]);
        }
    }

    /// Takes a column through one step. All three start at the pivot's row, but `is_pivot` just below it.
    fn eliminate(&mut self, column: &mut [String], is_pivot: &[String], multipliers: &[String]) {
        self.swap(column, is_pivot);
        for row in 1..column.len() {
            column[row] = self.minus_product(&column[row], &multipliers[row], &column[0]);
        }
    }
}

/// Solves `a x = b` for a matrix of this side, by LU with partial pivoting.
///
/// Rows are swapped only from the pivot's column on, as in LINPACK, so `b` takes each swap between two eliminations.
pub(super) fn solve(side: usize, dtype: DType) -> String {
    let mut code =
        String::from("// Solves one small system in registers.\nfn work() {\nif member != 0u {\nreturn;\n}\n");
    load_matrix(&mut code, side);
    let is_complex = dtype.is_complex();
    let mut values = Values { code, count: 0, is_complex, divides_plainly: side > FEW && !is_complex };
    let mut load_column = |column| (0..side).map(|row| values.define(format!("a{row}_{column}"))).collect();
    let (mut columns, mut pivots): (Vec<Vec<String>>, _) = ((0..side).map(&mut load_column).collect(), Vec::new());
    for k in 0..side {
        let (done, rest) = columns.split_at_mut(k + 1);
        let multipliers = &mut done[k][k..];
        pivots.push(values.find_pivot(multipliers));
        values.swap(multipliers, &pivots[k]);
        for row in 1..multipliers.len() {
            multipliers[row] = values.divide(&multipliers[row], &multipliers[0]);
        }
        rest.iter_mut().for_each(|column| values.eliminate(&mut column[k..], &pivots[k], multipliers));
    }
    let zeros: Vec<_> = (0..side).map(|k| format!("iszero_T({})", columns[k][k])).collect();
    values.code += &format!("if {} {{\nraise_fault(0u);\n}}\n", zeros.join(" | "));

    values.code += "for (var column = 0u; column < params.systems; column++) {\n";
    let mut x: Vec<_> = (0..side).map(|row| values.define(format!("b({row}u, column)"))).collect();
    (0..side).for_each(|k| values.eliminate(&mut x[k..], &pivots[k], &columns[k][k..]));
    for k in (0..side).rev() {
        x[k] = values.divide(&x[k], &columns[k][k]);
        values.code += &format!("set_x({k}u, column, {});\n", x[k]);
        for row in 0..k {
            x[row] = values.minus_product(&x[row], &columns[k][row], &x[k]);
        }
    }
    values.code + "}\n}\n"
}

/// Declares `a{row}_{column}` for each element.
fn load_matrix(code: &mut String, side: usize) {
    let elements = || (0..side).flat_map(|row| (0..side).map(move |column| (row, column)));
    if side <= FEW {
        return elements().for_each(|(row, column)| emit!(code, "let a{row}_{column} = a({row}u, {column}u);"));
    }
    elements().for_each(|(row, column)| emit!(code, "var a{row}_{column}: Number;"));
    emit!(code, "// Each turn moves the rows up, and loads the last.\nfor (var row = 0u; row < params.rows; row++) {{");
    for (row, column) in elements() {
        let next = if row + 1 < side { format!("a{}_{column}", row + 1) } else { format!("a(row, {column}u)") };
        emit!(code, "a{row}_{column} = {next};");
    }
    emit!(code, "}}");
}

/// Forward substitution through at most `rows` rows, for a bunch of columns that share each load of the triangle.
/// `x{lag}_{column}` is the solution `lag` rows above the one that is being solved.
pub(super) fn substitute(rows: usize, bunch: usize) -> String {
    let mut code = String::from("// Forward substitution, for several columns at once.\nfn work() {\n");
    let each = |code: &mut String, line: &dyn Fn(usize) -> String| (0..bunch).for_each(|n| emit!(code, "{}", line(n)));
    emit!(code, "let last = params.last_column - column_number * {bunch}u;");
    (1..rows).for_each(|lag| each(&mut code, &|n| format!("var x{lag}_{n} = zero();")));
    emit!(code, "for (var row = member; row < params.rows; row++) {{");
    each(&mut code, &|n| format!("var x0_{n} = x(row, min({n}u, last));"));
    for lag in (1..rows).rev() {
        emit!(code, "var factor{lag} = zero();\nif row >= {lag}u {{\nfactor{lag} = a(row, row - {lag}u);\n}}");
        each(&mut code, &|n| format!("x0_{n} = minus_product(x0_{n}, factor{lag}, x{lag}_{n});"));
    }
    emit!(code, "if params.unit_diagonal == 0u {{\nlet diagonal = a(row, row);");
    each(&mut code, &|n| format!("x0_{n} = divide_T(x0_{n}, diagonal);"));
    emit!(code, "}}");
    each(&mut code, &|n| format!("set_x(row, min({n}u, last), x0_{n});"));
    (1..rows).rev().for_each(|lag| each(&mut code, &|n| format!("x{lag}_{n} = x{}_{n};", lag - 1)));
    code + "}\n}\n"
}
