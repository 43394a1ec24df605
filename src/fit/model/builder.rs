//! Collects the steps by which the host fills a model's slots and tables.

use std::sync::Arc;

use super::density::{Axis, Density, Link};
use super::function::Function;
use super::histogram::Template;
use super::state::{Inputs, Slot, State, Table, Varying, row};
use crate::fit::Parameter;
use crate::fit::node::Node;
use crate::fit::parameter::{Source, independent};
use crate::{Evaluator, Expr, Result};

pub type Step = Arc<dyn Fn(&mut State) -> Result<()> + Send + Sync>;

/// Each step runs once as it is added, at the start values. Only those that depend on free parameters are kept.
#[derive(Clone)]
pub struct Builder<'a> {
    pub(super) inputs: &'a Inputs,
    pub state: State,
    pub steps: Vec<Step>,
    /// The slots that have gradients.
    pub varying: Vec<Slot>,
    /// What the steps that are being added belong to, for their errors.
    pub subject: String,
    /// The axes that stand for the parameters of their names, which then have a value for each event.
    pub(super) given: Vec<Axis>,
    /// Whether coefficients may refer to other ranges than the one in use.
    pub(super) heeds_references: bool,
    pub(super) templates: Vec<Template>,
    /// The coefficients of sums, if nothing else can make the density negative.
    pub(super) signs: Option<Vec<Slot>>,
    known: Vec<(Parameter, Slot)>,
    one: Slot,
    names: usize,
}

impl<'a> Builder<'a> {
    /// `axes` is the number of ids that are taken.
    pub fn new(inputs: &'a Inputs, axes: usize) -> Self {
        let free = inputs.free.len();
        let variables = (0..free).map(|index| Varying::variable(&inputs.start, index));
        let slots = variables.chain([Varying::constant(1.0, free)]).collect();
        let varying: Vec<_> = (0..free).map(Slot).collect();
        let known = inputs.free.iter().cloned().zip(varying.clone()).collect();
        let state = State { free, slots, tables: Vec::new() };
        Self {
            inputs,
            state,
            steps: Vec::new(),
            varying,
            subject: String::new(),
            given: Vec::new(),
            heeds_references: true,
            templates: Vec::new(),
            signs: Some(Vec::new()),
            known,
            one: Slot(free),
            names: axes,
        }
    }

    pub fn step(
        &mut self,
        reruns: bool,
        step: impl Fn(&mut State) -> Result<()> + Send + Sync + 'static,
    ) -> Result<()> {
        let subject = self.subject.clone();
        let step: Step = Arc::new(move |state| step(state).map_err(|error| error.during(&subject)));
        step(&mut self.state)?;
        self.steps.extend(reruns.then_some(step));
        Ok(())
    }

    /// A slot that follows the free parameters but has no gradient, since no result depends on its value.
    pub fn gauge(
        &mut self,
        reruns: bool,
        compute: impl Fn(&State) -> Result<Varying> + Send + Sync + 'static,
    ) -> Result<Slot> {
        let slot = Slot(self.state.slots.len());
        self.state.slots.push(self.state.constant(0.0));
        self.step(reruns, move |state| compute(state).map(|found| state.slots[slot.0] = found))?;
        Ok(slot)
    }

    pub fn slot(
        &mut self,
        varies: bool,
        compute: impl Fn(&State) -> Result<Varying> + Send + Sync + 'static,
    ) -> Result<Slot> {
        let slot = self.gauge(varies, compute)?;
        self.varying.extend(varies.then_some(slot));
        Ok(slot)
    }

    pub fn table(
        &mut self,
        varies: bool,
        compute: impl Fn(&State) -> Result<Table> + Send + Sync + 'static,
    ) -> Result<usize> {
        let table = self.state.tables.len();
        self.state.tables.push(Table::Cells([].into(), Vec::new()));
        self.step(varies, move |state| compute(state).map(|found| state.tables[table] = found))?;
        Ok(table)
    }

    /// A table for a function of some axes, with its derivatives along `parameters`.
    pub fn function(
        &mut self,
        parameters: &[Slot],
        is_smooth: bool,
        compute: impl Fn(&State, &[f64]) -> Result<Varying> + Send + Sync + 'static,
    ) -> Result<usize> {
        let shared = Arc::new((compute, parameters.to_vec(), self.subject.clone()));
        self.table(!parameters.is_empty(), move |state| {
            let (columns, shared, state) = (1 + shared.1.len(), shared.clone(), state.clone());
            let row_at = move |values: &[f64]| {
                let (compute, wrt, subject) = &*shared;
                compute(&state, values).map(|found| row(&found, wrt)).map_err(|error| error.during(subject))
            };
            Ok(Table::Function(Arc::new(Function::new(columns, is_smooth, Box::new(row_at)))))
        })
    }

    /// The given axes that an expression reads.
    pub fn read_by(&self, expr: &Expr) -> Vec<Axis> {
        let read = expr.variables();
        self.given.iter().filter(|axis| read.contains(&axis.variable_name())).cloned().collect()
    }

    /// The axes that a node is given from outside.
    pub fn given_to(&self, node: &Node) -> Vec<Axis> {
        self.given.iter().filter(|axis| node.reads(&axis.name) && !node.is_of(&axis.name)).cloned().collect()
    }

    /// The same value, which the host computes beforehand unless it differs from event to event.
    pub fn early(&mut self, expr: Expr) -> Result<Expr> {
        if self.read_by(&expr).is_empty() { self.derive(&expr).map(Slot::expr) } else { Ok(expr) }
    }

    /// A PDF's argument: a slot, or an expression of slots and given axes.
    pub fn argument(&mut self, parameter: &Parameter) -> Result<Expr> {
        let behind = independent(std::slice::from_ref(parameter));
        let given = self.given.iter().find(|axis| behind.iter().any(|named| named.name() == axis.name));
        match (given, parameter.source()) {
            (None, _) => self.parameter(parameter).map(Slot::expr),
            (Some(_), Source::Formula { expr, arguments, .. }) => self.substitute(expr, arguments, Vec::new()),
            (Some(axis), _) => Ok(axis.position()),
        }
    }

    /// A slot for an expression of other slots.
    pub fn derive(&mut self, expr: &Expr) -> Result<Slot> {
        let read = Slot::all_in(std::slice::from_ref(expr));
        if let Some(&slot) = read.first().filter(|slot| slot.expr() == *expr) {
            return Ok(slot);
        }
        let wrt: Vec<_> = read.iter().copied().filter(|slot| self.varying.contains(slot)).collect();
        let outputs = [Ok(expr.clone())].into_iter().chain(wrt.iter().map(|slot| expr.derivative(&slot.name())));
        let names: Vec<_> = read.iter().map(|slot| slot.name()).collect();
        let evaluator = Evaluator::new(&outputs.collect::<Result<Vec<_>>>()?, &names)?;
        self.slot(!wrt.is_empty(), move |state| {
            let outputs = evaluator.run_once(&state.values(&read));
            require!(outputs[0].is_finite(), "a value that follows from its parameters is {}", outputs[0]);
            Ok(state.chain(outputs[0], &wrt, &outputs[1..]))
        })
    }

    pub fn parameter(&mut self, parameter: &Parameter) -> Result<Slot> {
        if let Some((_, slot)) = self.known.iter().find(|(known, _)| known == parameter) {
            return Ok(*slot);
        }
        let slot = if let Source::Formula { expr, arguments, .. } = parameter.source() {
            let expr = self.substitute(expr, arguments, Vec::new())?;
            let outer = std::mem::replace(&mut self.subject, format!("the formula {parameter}"));
            let slot = self.derive(&expr)?;
            self.subject = outer;
            slot
        } else {
            let value = self.inputs.constant(parameter).filter(|value| value.is_finite());
            let value = value.ok_or_else(|| failure!(Value, "{parameter} has no finite value"))?;
            self.slot(false, move |state| Ok(state.constant(value)))?
        };
        self.known.push((parameter.clone(), slot));
        Ok(slot)
    }

    /// A user's formula, with slots for its arguments and `others` for its other names.
    pub fn substitute<'n>(
        &mut self,
        expr: &Expr,
        arguments: &'n [Parameter],
        mut others: Vec<(&'n str, Expr)>,
    ) -> Result<Expr> {
        for argument in arguments {
            others.push((argument.name(), self.argument(argument)?));
        }
        // A truth value or an integer becomes a float.
        Ok(expr.substitute(&others).promote(&0.0.into()))
    }

    /// The free parameters behind `arguments`.
    pub fn free_among(&self, arguments: &[Parameter]) -> Vec<Slot> {
        let slot = |parameter: &Parameter| self.inputs.free.iter().position(|free| free == parameter).map(Slot);
        independent(arguments).iter().filter_map(slot).collect()
    }

    /// A number that no axis or link has yet.
    pub fn fresh_id(&mut self) -> usize {
        self.names += 1;
        self.names - 1
    }

    pub fn uniform(&self) -> Density {
        Density { scale: self.one, factor: None, log: None, links: Vec::new(), landmarks: Vec::new(), formula: None }
    }

    /// A variable for a long function of some arguments, and the link that defines it.
    pub fn function_of<const N: usize>(
        &mut self,
        arguments: [Expr; N],
        function: fn(&[Expr; N]) -> Expr,
    ) -> Result<(Expr, Link)> {
        let (name, names) = (format!("f{}", self.fresh_id()), std::array::from_fn::<_, N, _>(|n| format!("a{n}")));
        let general = function(&names.each_ref().map(|name| Expr::variable(name)));
        let given: Vec<_> = names.iter().map(String::as_str).zip(arguments).collect();
        let along =
            |(name, argument): &(&str, Expr)| Ok((argument.clone(), general.derivative(name)?.substitute(&given)));
        let (value, arguments) = (general.substitute(&given), given.iter().map(along).collect::<Result<_>>()?);
        Ok((Expr::variable(&name), Link::Function { name, value, arguments }))
    }

    /// The density whose logarithm is such a function.
    pub fn log_function_of<const N: usize>(
        &mut self,
        arguments: [Expr; N],
        log: fn(&[Expr; N]) -> Expr,
    ) -> Result<Density> {
        let (log, link) = self.function_of(arguments, log)?;
        Ok(Density { log: Some(log), links: vec![link], ..self.uniform() })
    }
}
