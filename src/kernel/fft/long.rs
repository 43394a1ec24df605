//! Transforms one line that is longer than a binding, as many shorter ones.

use smallvec::smallvec;

use super::bluestein::Convolution;
use super::ends::Form;
use super::lines::Lines;
use super::numbers::Numbers;
use super::pass::Operand;
use super::pointwise::Turn;
use super::schedule::Budget;
use crate::error::{Result, error};
use crate::expr::{Formula, Op, Value};
use crate::kernel::{Plan, Region, map};
use crate::layout::Layout;
use crate::work::fft::{Direction, Fft};

/// A complex transform, with copies in place of what a pass would do at its ends.
pub(super) fn plan(plan: &mut Plan, fft: &Fft, input: &Operand, output: &Operand) -> Result<()> {
    let (device, lines) = (plan.device(), &input.lines);
    let complex = Numbers::new(lines.dtype, device).dtype;
    let as_pairs = |lines: &Region| lines.as_pairs().ok_or_else(|| error!(Limit, "a line's copy is not contiguous"));
    let points = match input.form {
        Form::Pairs => as_pairs(&lines.copied(plan, lines.dtype, 2 * fft.length)?)?,
        // Each term but the first stands for its mirror image too, and counts twice in the real part of the result.
        Form::Half => {
            let points = lines.copied(plan, complex, fft.length)?;
            points.narrowed(0, 1).parts()[1].zero(plan)?;
            let rest = points.narrowed(1, lines.length() - 1);
            apply(plan, Op::Add, [&rest, &rest], &rest)?;
            points
        }
        _ => lines.padded(plan, fft.length)?,
    };
    let lines = &output.lines;
    if output.form == Form::Plain && lines.dtype == complex {
        return transform(plan, fft, &points, lines);
    }
    let terms = lines.scratch(complex, fft.length, device)?;
    transform(plan, fft, &points, &terms)?;
    let wanted = match output.form {
        Form::Pairs => {
            Region { dtype: lines.dtype, ..terms.with_layout(Layout::dense(&lines.layout.shape, &line(lines))) }
        }
        Form::Half => {
            terms.narrowed(0, 1).parts()[1].zero(plan)?;
            terms.narrowed(0, lines.length())
        }
        _ => terms.parts().swap_remove(0),
    };
    map::copy(plan, &wanted, lines)
}

/// The one axis along which a single line moves.
fn line(lines: &Region) -> [usize; 1] {
    [lines.layout.rank() - 1]
}

fn transform(plan: &mut Plan, fft: &Fft, input: &Region, output: &Region) -> Result<()> {
    let (input, output) = (&input.with_layout(as_rows(input, 1)), &output.with_layout(as_rows(output, 1)));
    match (2..=fft.length.isqrt()).rfind(|&rows| fft.length.is_multiple_of(rows)) {
        Some(rows) => four_steps(plan, fft, rows, input, output),
        None => bluestein(plan, fft, input, output),
    }
}

/// A line as a matrix, row by row.
fn as_rows(line: &Region, rows: usize) -> Layout {
    let columns = line.length() / rows;
    let strides = smallvec![columns as isize * line.step(), line.step()];
    Layout { offset: line.layout.offset, shape: smallvec![rows, columns], strides }
}

/// Transforms the columns, multiplies by twiddle factors, and transforms the rows into the output's columns.
fn four_steps(plan: &mut Plan, fft: &Fft, rows: usize, input: &Region, output: &Region) -> Result<()> {
    let (columns, numbers) = (fft.length / rows, Numbers::new(output.dtype, plan.device()));
    let transposed = |region: &Region, rows| region.with_layout(as_rows(region, rows).select_axes(&[1, 0]));
    let between = output.scratch(numbers.dtype, fft.length, plan.device())?;
    let down = Fft { length: rows, scale: 1.0, ..*fft };
    super::plan(plan, &down, &[transposed(input, rows)], &[transposed(&between, rows)])?;
    let matrix = between.with_layout(as_rows(&between, rows));
    Turn { numbers, order: fft.length, is_inverse: fft.is_inverse() }.twiddle(plan, &matrix)?;
    super::plan(plan, &Fft { length: columns, ..*fft }, &[matrix], &[transposed(output, columns)])
}

fn bluestein(plan: &mut Plan, fft: &Fft, input: &Region, output: &Region) -> Result<()> {
    let (length, device) = (fft.length, plan.device());
    let numbers = Numbers::new(output.dtype, device);
    let period = Budget::new(numbers, length, device).smooth_from(2 * length - 1, false);
    let convolution = Convolution { length, outputs: length, period };
    // Only the first of the four steps reads the input, and only the last writes the output, so they may be the same.
    let forward = |plan: &mut Plan, line: &Region| {
        transform(plan, &Fft { direction: Direction::Forward, length: period, scale: 1.0 }, line, line)
    };
    let tables =
        [convolution.chirp(plan, numbers.dtype, length)?, convolution.spectrum(plan, numbers.dtype, &[], &forward)?];
    let [weights, spectrum] = tables.map(|table| table.with_layout(as_rows(&table, 1)));

    let line = input.copied(plan, numbers.dtype, period)?;
    let start = line.narrowed(0, length);
    apply(plan, Op::Multiply, [&start, &weights], &start)?;
    forward(plan, &line)?;
    apply(plan, Op::Multiply, [&line, &spectrum], &line)?;
    transform(plan, &Fft { direction: Direction::Inverse, length: period, scale: fft.scale }, &line, &line)?;
    if !fft.is_inverse() {
        return apply(plan, Op::Multiply, [&start, &weights], output);
    }
    // The inverse has the same terms, with all but the first in the opposite order.
    for (first, count) in [(0, 1), (1, length - 1)] {
        let [terms, weights] = [&start, &weights].map(|lines| lines.narrowed(first, count));
        apply(plan, Op::Multiply, [&terms, &weights], &output.narrowed(first, count).reversed())?;
    }
    Ok(())
}

fn apply(plan: &mut Plan, op: Op, inputs: [&Region; 2], output: &Region) -> Result<()> {
    let mut formula = Formula::default();
    let operands = [0, 1].map(|number| Value::Node(formula.input(number, output.dtype)));
    let result = formula.apply(op, &operands)?;
    formula.program.outputs.push(result);
    map::plan(plan, &formula, &inputs.map(Region::clone), std::slice::from_ref(output))
}
