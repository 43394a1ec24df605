//! Descriptions as one formula of taps, and the choice of kernel that computes it.

use std::collections::HashMap;

use super::boundary::Mode;
use super::description::{Description, Source};
use super::grid::{Margins, shifted};
use super::widening::{Accumulator, beside_constant, constants_met, holds};
use crate::array::{Array, Input, elementwise, regions};
use crate::device::Device;
use crate::dtype::{DType, DTypeKind};
use crate::error::{Result, ensure, error};
use crate::expr::{Formula, Graph, NodeId, Op, Operation, Part, Value, Variable};
use crate::kernel::bindings_needed;
use crate::kernel::stencil::Problem;
use crate::layout::Dims;
use crate::work::{Kind, Steps, Tap, Work};

// Past these, one elementwise kernel takes seconds to compile, and the formula runs as several.
const MAX_MAPPED_TAPS: usize = 128;
const MAX_MAPPED_INSTRUCTIONS: usize = 8000;
const MAX_MAPPED_ITERATIONS: usize = 28_000;

pub(super) struct Scheme {
    graph: Graph,
    /// Each distinct array, with the updated ones first.
    pub inputs: Vec<Source>,
    pub taps: Vec<Tap>,
    /// For each input, the dtype of the views that a kernel gets: its own, or one that holds the boundary's constants.
    pub stored: Vec<DType>,
    /// For each variable but the step number.
    reads: HashMap<Variable, Read>,
    rank: usize,
}

struct Read {
    tap: usize,
    dtype: DType,
    accumulator: Option<Accumulator>,
}

/// A scheme with its dtypes, at one step.
pub(super) struct Lowered {
    pub formula: Formula,
    step: u64,
    dtypes: Vec<[DType; 2]>,
}

impl Scheme {
    /// The descriptions and the `updated` arrays must have one rank.
    pub fn new(descriptions: &[&Description], updated: &[Array]) -> Result<Self> {
        ensure!(descriptions.iter().all(|description| !description.is_empty()), Value, "the stencil has no terms");
        let graph = Graph::new(descriptions.iter().map(|description| &description.expr));
        let source = |variable: &Variable| descriptions.iter().find_map(|known| known.sources.get(&variable.name));
        let mut inputs: Vec<_> = updated.iter().cloned().map(Source::Field).collect();
        let fields = graph.variables().filter_map(source).filter(|source| source.is_field()).map(Source::array);
        let field = updated.iter().chain(fields).next();
        let rank = field.ok_or_else(|| error!(Value, "the stencil reads no array at an offset"))?.ndim();

        let (mut taps, mut reads, mut known) = (Vec::new(), HashMap::new(), HashMap::new());
        let mut number_of = |field: usize, offset: &[isize]| {
            let tap = Tap { field, offset: (0..rank).map(|axis| offset.get(axis).copied().unwrap_or(0)).collect() };
            *known.entry(tap.clone()).or_insert_with(|| {
                taps.push(tap);
                taps.len() - 1
            })
        };
        let mut is_read = vec![false; updated.len()];
        for (variable, source) in graph.variables().filter_map(|variable| Some((variable, source(variable)?))) {
            let field = inputs.iter().position(|input| input.is_same(source)).unwrap_or(inputs.len());
            if field == inputs.len() {
                inputs.push(source.clone());
                is_read.push(true);
            }
            is_read[field] = true;
            let (tap, dtype) = (number_of(field, &variable.subscripts), source.array().dtype());
            let accumulator = if let Source::Summand(_, accumulator) = source { Some(*accumulator) } else { None };
            reads.insert(variable.clone(), Read { tap, dtype, accumulator });
        }
        // A kernel knows a field only through its taps.
        for field in (0..inputs.len()).filter(|&field| !is_read[field]) {
            number_of(field, &[]);
        }
        let stored = inputs.iter().map(|input| input.array().dtype()).collect();
        Ok(Self { graph, inputs, taps, stored, reads, rank })
    }

    /// Whether it is arithmetic on weighted sums and numbers, which gives the same but for rounding in any wider dtype.
    pub fn is_weighted_sum(&self) -> bool {
        use Op::{Add, Divide, Multiply, Negative, Subtract, Where};
        let is_arithmetic = self.graph.walk(|part, operands: Vec<bool>| {
            Ok(match part {
                Part::Variable(variable) => self.reads.get(variable).is_some_and(|read| read.accumulator.is_some()),
                Part::Call(Add | Subtract | Multiply | Divide | Negative | Where) => !operands.contains(&false),
                _ => matches!(part, Part::Constant(_)),
            })
        });
        is_arithmetic.is_ok_and(|outputs| outputs == [true])
    }

    /// Decides the dtype in which each cell is read, once the boundary and any output are known.
    pub fn widen(&mut self, modes: &[[Mode; 2]], output: Option<DType>) {
        let output = output.filter(|_| self.is_weighted_sum());
        let mut held: Vec<_> = self.stored.iter().map(|&own| vec![own]).collect();
        for read in self.reads.values_mut() {
            let Tap { field, offset } = &self.taps[read.tap];
            let (own, constants) = (self.stored[*field], constants_met(offset, modes));
            let cell = constants.iter().fold(own, |dtype, &value| beside_constant(dtype, value));
            read.dtype = read.accumulator.map_or(cell, |accumulator| accumulator.dtype(own, cell, output));
            let is_exact = constants.iter().all(|&value| holds(cell, value));
            held[*field].push(if is_exact { cell } else { read.dtype });
        }
        self.stored = held.iter().map(|dtypes| DType::common(dtypes)).collect();
    }

    /// Whether this input needs a copy in a wider dtype.
    pub fn is_widened(&self, input: usize) -> bool {
        self.stored[input] != self.inputs[input].array().dtype()
    }

    /// The dtype of a new output. Like `sum`, it rounds a total of float16 back.
    pub fn result_dtype(&self) -> Result<DType> {
        let mut formula = Formula::default();
        let results = self.graph.lower(&mut formula, |formula, variable| {
            let read = &self.reads[variable];
            let was_half = self.inputs[self.taps[read.tap].field].array().dtype() == DType::F16;
            Ok(formula
                .input(read.tap, if was_half && read.dtype == DType::F32 { DType::F16 } else { read.dtype })
                .into())
        })?;
        Ok(formula.own_dtype(results[0]))
    }

    /// Casts a result to a target's `dtype`, and then to that of the view which stands for the target.
    fn convert_result(&self, formula: &mut Formula, mut result: Value, [dtype, view]: [DType; 2]) -> Result<NodeId> {
        // A weighted sum of unsigned cells is signed, and may go back among them.
        if dtype.kind() == DTypeKind::Unsigned
            && formula.own_dtype(result) == DType::I64
            && self.reads.values().any(|read| read.accumulator.is_some())
        {
            result = formula.convert(result, dtype)?.into();
        }
        let result = formula.convert_for(result, dtype)?;
        formula.convert(result, view)
    }

    pub fn device(&self) -> &Device {
        self.inputs[0].array().device()
    }

    pub fn tap_of(&self, variable: &Variable) -> Option<&Tap> {
        self.reads.get(variable).map(|read| &self.taps[read.tap])
    }

    pub fn depends_on_step(&self) -> bool {
        self.graph.variables().count() > self.reads.len()
    }

    /// The shortest field's length along each axis.
    pub fn lengths(&self) -> Dims {
        let fields = || self.inputs.iter().filter(|input| input.is_field()).map(Source::array);
        (0..self.rank).map(|axis| fields().map(|field| field.shape()[axis]).min().unwrap_or(0)).collect()
    }

    /// How far the taps of some inputs are from the centre.
    pub fn reach(&self, counts: impl Fn(usize) -> bool) -> Margins {
        let mut reach = vec![[0, 0]; self.rank];
        for tap in self.taps.iter().filter(|tap| counts(tap.field)) {
            for (sides, &offset) in reach.iter_mut().zip(&tap.offset) {
                let side = &mut sides[usize::from(offset > 0)];
                *side = offset.unsigned_abs().max(*side);
            }
        }
        reach
    }

    /// For each output, `dtypes` has its own and that of the view which it is stored in.
    pub fn lower(&self, step: u64, dtypes: &[[DType; 2]]) -> Result<Lowered> {
        let mut formula = Formula::default();
        let results = self.graph.lower(&mut formula, |formula, variable| {
            let Some(read) = self.reads.get(variable) else { return Ok(Value::Scalar(step.into())) };
            let cell = formula.input(read.tap, self.stored[self.taps[read.tap].field]);
            formula.convert(cell, read.dtype).map(Value::Node)
        })?;
        for (result, &dtypes) in results.into_iter().zip(dtypes) {
            let output = self.convert_result(&mut formula, result, dtypes)?;
            formula.program.outputs.push(output);
        }
        Ok(Lowered { formula, step, dtypes: dtypes.to_vec() })
    }

    /// How many steps one pass should take over these views of the inputs, which are narrowed to the centres.
    pub fn steps_worth_fusing(&self, lowered: &Lowered, fields: &[Array], feeds: &[usize]) -> Result<usize> {
        let problem = Problem { formula: &lowered.formula, fields: &regions(fields)?, taps: &self.taps };
        Ok(problem.steps_worth_fusing(feeds, self.device()))
    }

    /// Computes at most as many steps as are worth fusing. The targets may overlap the fields, but not each other.
    pub fn store(&self, lowered: &Lowered, steps: Steps, fields: &[Array], targets: &[Array]) -> Result<()> {
        let (formula, taps) = (&lowered.formula, &self.taps[..]);
        let problem = Problem { formula, fields: &regions(fields)?, taps };
        if steps.count > 1 || problem.suits(self.device()) {
            Work::new(Kind::Stencil { formula, taps, steps }, fields, targets).run()
        } else if fits_one_map(&problem, self.device()) {
            Work::new(Kind::Map(formula), taps.iter().map(|tap| shifted_view(fields, tap)), targets.to_vec()).run()
        } else {
            self.store_in_stages(lowered, fields, targets)
        }
    }

    /// As array operations, which fuse into as many kernels as they need.
    fn store_in_stages(&self, lowered: &Lowered, fields: &[Array], targets: &[Array]) -> Result<()> {
        let resolve = |_: &mut (), variable: &Variable| {
            let Some(read) = self.reads.get(variable) else { return Ok(Value::Scalar(lowered.step.into())) };
            let view = shifted_view(fields, &self.taps[read.tap]);
            if view.dtype() == read.dtype { Ok(view) } else { view.astype(read.dtype) }.map(Value::Node)
        };
        let input = |operand: &Value<Array>| match operand {
            Value::Node(array) => Input::from(array),
            Value::Scalar(number) | Value::Constant(number) => Input::Scalar(*number),
        };
        let defer = |operands: &[Value<Array>], operation: Operation| {
            elementwise(self.device(), &mut operands.iter().map(input).collect::<Vec<_>>(), None, &operation)
        };
        let results = self.graph.evaluate(&mut (), resolve, |_, operands, operation| defer(operands, operation))?;
        // Each result keeps the values that the fields have now, whatever is stored before it.
        let converted = |(result, &dtypes): (Value<Array>, &[DType; 2])| {
            defer(&[result], &|formula, values| self.convert_result(formula, values[0], dtypes))
        };
        let results: Vec<_> = results.into_iter().zip(&lowered.dtypes).map(converted).collect::<Result<_>>()?;
        targets.iter().zip(results).try_for_each(|(target, result)| target.assign(result))
    }
}

fn shifted_view(fields: &[Array], Tap { field, offset }: &Tap) -> Array {
    fields[*field].with_layout(shifted(fields[*field].layout(), offset))
}

/// Whether one elementwise kernel can take a shifted view for each tap.
fn fits_one_map(problem: &Problem, device: &Device) -> bool {
    let view = |Tap { field, offset }: &Tap| {
        problem.fields[*field].with_layout(shifted(&problem.fields[*field].layout, offset))
    };
    let (program, taps) = (&problem.formula.program, problem.taps.iter().map(view).collect::<Vec<_>>());
    let cost = program.cost(device.has_native_f64());
    let bindings = || bindings_needed(&taps, device) + program.outputs.len() + usize::from(program.may_fault());
    taps.len() <= MAX_MAPPED_TAPS
        && cost.instructions <= MAX_MAPPED_INSTRUCTIONS
        && cost.iterations <= MAX_MAPPED_ITERATIONS
        && bindings() <= device.limits().max_bindings as usize
}
