//! One category's data in many toys: a row for each.

use std::sync::Arc;

use super::Seat;
use crate::fit::cost::{Sample, Selection, Term};
use crate::fit::generate::{Source, expected_events};
use crate::fit::model::{Inputs, Model, Table, Template, column_name};
use crate::fit::{Arguments, Interval, mixed};
use crate::{Array, DType, Generator, Operand, Result, ix, s};

enum Draw {
    /// With the number of events, or its mean.
    Events(Box<Source>, f64),
    /// The mean of each bin, or its probability if the total is fixed.
    Bins(Array),
}

pub struct Maker {
    blank: Term,
    /// For a toy with no events, if there can be one.
    empty: Option<Arc<Term>>,
    draw: Draw,
}

pub struct Batch {
    /// Its arrays of rank `rank` have a row for each toy. Rows of events are filled up with some of no weight.
    pub term: Term,
    pub rank: usize,
    /// The least and the greatest value along each axis that a table of a function needs them for.
    pub spans: Arc<Vec<Option<Interval>>>,
    totals: Vec<f64>,
    empty: Option<Arc<Term>>,
}

/// A term like this one that takes weighted events or plain bins, or else none at all.
pub fn blank(term: &Term, inputs: &Inputs, is_empty: bool) -> Result<Term> {
    require!(
        !term.selection.sample.has_weights(),
        "toys and limits need data without weights, of which they have no model"
    );
    let selection = Selection { is_empty, ..(*term.selection).clone() };
    Term::blank(term.fcn, term.dtype, term.node.clone(), selection, inputs, !term.fcn.is_binned())
}

/// What a term's model gives each bin: a mean if it is extended, and else a probability.
pub fn bin_means(term: &Term, inputs: &Inputs) -> Result<Array> {
    let Sample::Bins(contents, _) = &term.selection.sample else { unreachable!("the cost is binned") };
    let model =
        Model::new(&term.node, term.selection.axes.clone(), &inputs.held_at(&inputs.start), term.fcn.is_extended())?;
    model.cell_contents(&term.device)?.broadcast_to(contents.shape())
}

impl Maker {
    pub fn new(term: &Term, inputs: &Inputs) -> Result<Self> {
        let (held, axes) = (inputs.held_at(&inputs.start), term.selection.axes.clone());
        let (blank, empty) = (blank(term, inputs, false)?, term.fcn.is_extended().then(|| blank(term, inputs, true)));
        let draw = match &term.selection.sample {
            Sample::Events(data) => {
                let source = Source::new(&term.node, axes.clone(), &held, &term.device, Some(data))?;
                let size = if term.fcn.is_extended() { expected_events(&term.node, axes, &held)? } else { term.total };
                Draw::Events(Box::new(source), size)
            }
            Sample::Bins(..) => Draw::Bins(bin_means(term, inputs)?),
        };
        Ok(Self { blank, empty: empty.transpose()?.map(Arc::new), draw })
    }

    /// About how long a row is.
    pub fn length(&self) -> f64 {
        match &self.draw {
            Draw::Events(_, size) => *size,
            Draw::Bins(means) => means.size() as f64,
        }
    }

    pub fn draw(&self, count: usize, seed: u64) -> Result<Batch> {
        let (mut term, is_extended) = (self.blank.clone(), self.blank.fcn.is_extended());
        let mut generator = term.device.generator(mixed(seed, 0));
        let (totals, rank) = match &self.draw {
            Draw::Events(source, size) => {
                let sizes = match is_extended {
                    true => generator.poisson(*size, Some(&[count]))?.to_vec::<i64>()?,
                    false => vec![*size as i64; count],
                };
                let starts: Vec<i64> =
                    sizes.iter().scan(0, |sum, size| Some(std::mem::replace(sum, *sum + size))).collect();
                let (longest, all) =
                    (sizes.iter().fold(1, |most, &size| size.max(most)), sizes.iter().sum::<i64>().max(1));
                let (events, device) = (source.draw(all as usize, seed)?, &term.device);
                let places = device.array(&(0..longest).collect::<Vec<_>>(), &[longest as usize])?;
                let indices = crate::minimum(crate::add(device.array(&starts, &[count, 1])?, &places)?, all - 1)?;
                let weights = crate::less(places, device.array(&sizes, &[count, 1])?)?;
                let rows = events.iter().map(|column| Ok(column.get(ix![&indices])?.eval()?.clone()));
                term.hold_events(rows.collect::<Result<_>>()?, Some(&weights))?;
                (sizes.into_iter().map(|size| size as f64).collect(), 2)
            }
            Draw::Bins(means) => {
                let shape = [&[count], means.shape()].concat();
                let contents = match is_extended {
                    true => generator.poisson(means, Some(&shape))?,
                    false => {
                        term.total = term.total.round();
                        generator.multinomial(term.total as i64, &means.reshape(&[-1])?, Some(&[count]))?
                    }
                };
                let contents = contents.astype(DType::F64)?.reshape(&shape)?.eval()?.clone();
                term.hold_bins(&contents)?;
                for template in &self.blank.model.templates {
                    redraw(template, &mut term.fixed, &shape, &mut generator)?;
                }
                (contents.reshape(&[count, means.size()])?.sum(1)?.to_vec()?, shape.len())
            }
        };
        let mut spans = vec![None; term.coordinates.len()];
        for (table, axes) in term.model.tables(true) {
            if let (Table::Function(_), &[axis]) = (&term.model.start.tables[table], axes) {
                let column = &term.coordinates[axis];
                spans[axis] = Some((column.min(..)?.item()?, column.max(..)?.item()?));
            }
        }
        Ok(Batch { term, rank, spans: Arc::new(spans), totals, empty: self.empty.clone() })
    }
}

/// Gives each toy a template of its own. A bin is a Poisson count of events that have its mean weight.
fn redraw(template: &Template, fixed: &mut Arguments, shape: &[usize], generator: &mut Generator) -> Result<()> {
    let place = |column| fixed.iter().position(|(name, _)| *name == column_name(template.table, column));
    let places = [0, 1].map(|column| place(column).expect("a template has two columns"));
    let [content, variance] = places.map(|place| fixed[place].1.clone());
    let varies = crate::greater(crate::minimum(content.clone(), variance.clone())?, 0.0)?;
    let weight = crate::r#where(&varies, crate::divide(variance.clone(), content.clone())?, 1.0)?;
    let counts = generator.poisson(crate::divide(content.clone(), &weight)?, Some(shape))?;
    let drawn = crate::multiply(counts, &weight)?;
    fixed[places[1]].1 = crate::r#where(&varies, crate::multiply(&drawn, weight)?, variance)?.eval()?.into();
    fixed[places[0]].1 = crate::r#where(varies, drawn, content)?.eval()?.into();
    Ok(())
}

impl Batch {
    /// The term with some of its rows.
    pub fn with_rows(&self, pick: impl Fn(&Array) -> Result<Array>) -> Result<Term> {
        let picked = |(name, operand): &(String, Operand)| match operand {
            Operand::Array(array) if array.ndim() == self.rank => Ok((name.clone(), pick(array)?.into())),
            _ => Ok((name.clone(), operand.clone())),
        };
        let fixed = self.term.fixed.iter().map(picked).collect::<Result<_>>()?;
        Ok(Term {
            fixed,
            coordinates: self.term.coordinates.iter().map(&pick).collect::<Result<_>>()?,
            ..self.term.clone()
        })
    }

    pub fn toy(&self, row: usize, seat: Seat) -> Result<Term> {
        let total = self.totals[row];
        if let Some(empty) = self.empty.as_ref().filter(|_| total == 0.0) {
            return Ok((**empty).clone());
        }
        Ok(Term { total, variance: total, seat: Some(seat), ..self.with_rows(|rows| rows.slice(s![row as isize]))? })
    }
}
