//! A model bound to an input: structure factors, products, sums and smearing, all on the device.

use std::fmt;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;

use super::average::{Averager, Sums, Workspace};
use super::composition::{BACKGROUND, Factor, Form, SCALE, Structure};
use super::input::{Piece, room};
use super::releasable::Releasable;
use super::{Input, Model, Values};
use crate::error::ensure;
use crate::{Array, DType, ElementwiseKernel, Op, Operand, Result, apply, args, s};

/// An empty mesh and a volume of zero count as 1, so that they give the background.
const DIVISORS: &str = "total = where(weight == 0, 1, weight); volume = where(shell == 0, total, shell)";

fn formula(text: &str) -> ElementwiseKernel {
    ElementwiseKernel::parse(&format!("{DIVISORS}; {text}")).expect("the evaluator's formulas are well formed")
}

static DILUTE: LazyLock<ElementwiseKernel> = LazyLock::new(|| formula("squares / volume"));

/// The radius that a structure factor gets, and the volume fraction, hollows included.
static EFFECTIVE: LazyLock<ElementwiseKernel> =
    LazyLock::new(|| formula("where(mode > 0, radii / total, radius), fraction * where(shell == 0, 1, form / volume)"));

static INTERACTING: LazyLock<ElementwiseKernel> = LazyLock::new(|| {
    formula(
        "coherent = where(beta > 0, amplitudes * (amplitudes / total), squares)
         fraction * ((squares - coherent) + coherent * structure) / volume",
    )
});

/// Computes a model's intensity at an input's points. Clones are handles to the same kernel.
#[derive(Clone)]
pub struct Kernel {
    model: Model,
    input: Input,
    /// One for each factor of each term. Calls take turns with them.
    workspaces: Arc<Releasable<Mutex<Vec<Vec<Workspace>>>>>,
}

impl Kernel {
    pub(super) fn new(model: &Model, input: &Input) -> Result<Self> {
        let terms = model.0.terms.get()?;
        input.pieces()?;
        for form in terms.iter().flat_map(|term| &term.factors).filter_map(|factor| factor.form.as_ref()) {
            form.program.compile(model.device(), input.is_2d())?;
        }
        let workspaces = terms.iter().map(|term| term.factors.iter().map(|_| Workspace::default()).collect()).collect();
        let workspaces = Arc::new(Releasable::new("kernel", Mutex::new(workspaces)));
        Ok(Self { model: model.clone(), input: input.clone(), workspaces })
    }

    /// Queues the intensity in 1/cm, as an array with a value for each active point.
    ///
    /// A point of the dispersity mesh counts only if its weight is above `cutoff`.
    pub fn call(&self, values: &Values, cutoff: f64) -> Result<Array> {
        self.call_many(std::slice::from_ref(values), cutoff)?.slice(s![0])
    }

    /// Like [`call`](Self::call), for many sets of values at once. The result has a row for each set.
    pub fn call_many(&self, sets: &[Values], cutoff: f64) -> Result<Array> {
        let (workspaces, pieces) = (self.workspaces.get()?, self.input.pieces()?);
        self.model.0.terms.get()?;
        ensure!(cutoff >= 0.0, Value, "the cutoff must be 0 or more, not {cutoff}");
        for values in sets {
            let (ours, theirs) = (self.model.parameters(), values.parameters());
            let name = self.model.name();
            ensure!(std::ptr::eq(ours, theirs) || ours == theirs, Value, "the values are not for the model {name:?}");
        }
        let device = self.model.device();
        let group_size = |piece: &Piece| room(device) / Sums::columns(piece, true);
        let mut workspaces = workspaces.lock();
        let mut evaluate = |piece, sets| Call { model: &self.model, piece, sets, cutoff }.intensity(&mut workspaces);
        if let [piece] = &pieces[..]
            && (1..=group_size(piece)).contains(&sets.len())
        {
            return evaluate(piece, sets)?.eval().cloned();
        }
        let result = device.empty(&[sets.len(), self.input.size()], self.model.dtype())?;
        for piece in pieces.iter() {
            let size = group_size(piece);
            for (group, first) in sets.chunks(size).zip((0..).step_by(size)) {
                let target = result.slice(s![first..first + group.len(), piece.results.clone()])?;
                target.assign(evaluate(piece, group)?)?;
            }
        }
        Ok(result)
    }

    /// The model that it was made from.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The input that it was made from.
    pub fn input(&self) -> &Input {
        &self.input
    }

    /// Frees its own device memory now and not on drop. Later calls return errors, and earlier results stay valid.
    pub fn release(&self) {
        self.workspaces.release();
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({:?}, {:?})", self.model, self.input)
    }
}

/// As many sets and points as fit the device at once. Its arrays have a row for each set.
struct Call<'a> {
    model: &'a Model,
    piece: &'a Piece,
    sets: &'a [Values],
    cutoff: f64,
}

impl Call<'_> {
    fn intensity(&self, workspaces: &mut [Vec<Workspace>]) -> Result<Array> {
        let combine = |op, so_far: Option<Array>, next: Array| match so_far {
            Some(so_far) => apply(op, [so_far.into(), next.into()]),
            None => Ok(next),
        };
        let mut sum = None;
        for (term, workspaces) in self.model.0.terms.get()?.iter().zip(workspaces) {
            let mut product = None;
            for (factor, workspace) in term.factors.iter().zip(workspaces) {
                product = Some(combine(Op::Multiply, product, self.factor(factor, workspace)?)?);
            }
            let mut product = product.expect("a term has a factor");
            if let Some(scale) = term.scale {
                product = self.apply(Op::Multiply, product, scale)?;
            }
            sum = Some(combine(Op::Add, sum, product)?);
        }
        let mut intensity = sum.expect("a model has a term");
        if let Some(smearing) = &self.piece.smearing {
            intensity = smearing.apply(&intensity)?;
        }
        self.apply(Op::Add, self.apply(Op::Multiply, intensity, SCALE)?, BACKGROUND)
    }

    fn apply(&self, op: Op, array: Array, parameter: usize) -> Result<Array> {
        apply(op, [array.into(), self.column(Some(parameter), 0.0)?])
    }

    /// A parameter's value in each set, or `absent` if the model lacks it.
    fn column(&self, parameter: Option<usize>, absent: f64) -> Result<Operand> {
        let Some(place) = parameter else { return Ok(absent.into()) };
        if let [values] = self.sets {
            return Ok(values.numbers()[place].into());
        }
        let numbers: Vec<f64> = self.sets.iter().map(|values| values.numbers()[place]).collect();
        self.model.precision().upload(self.model.device(), &numbers, &[numbers.len(), 1]).map(Operand::from)
    }

    fn factor(&self, factor: &Factor, workspace: &mut Workspace) -> Result<Array> {
        let Some(form) = &factor.form else {
            let structure = factor.structure.as_ref().expect("a factor has a form or a structure");
            return self.structure(structure, &self.structure_values(structure)?);
        };
        let is_beta = |values: &Values| form.beta_mode.is_some_and(|place| values.numbers()[place] > 0.0);
        let with_amplitudes = self.sets.iter().any(is_beta);
        ensure!(
            !(with_amplitudes && self.piece.is_2d),
            Value,
            "the beta approximation (structure_factor_mode = 1) is for 1-D data only"
        );
        let sums = Averager::new(form, self.piece, workspace, self.sets, with_amplitudes).run(self.cutoff)?;
        match &factor.structure {
            Some(structure) => self.interacting(form, structure, &sums),
            None => first(DILUTE.run(args![squares = &sums.squares, weight = &sums.weight, shell = &sums.shell])),
        }
    }

    fn interacting(&self, form: &Form, structure: &Structure, sums: &Sums) -> Result<Array> {
        let table = self.structure_values(structure)?;
        let (radius, fraction) = (table.slice(s![0])?, table.slice(s![1])?);
        let Sums { squares, amplitudes, weight, shell, .. } = sums;
        let mode = self.column(form.radius_mode, 0.0)?;
        let arguments = args![
            mode = mode,
            radius = &radius,
            fraction = &fraction,
            radii = &sums.radii,
            form = &sums.form,
            weight = weight,
            shell = shell,
        ];
        EFFECTIVE.run_into(arguments, &[&radius, &fraction])?;
        first(INTERACTING.run(args![
            structure = self.structure(structure, &table)?,
            fraction = self.column(structure.leading_fraction, 1.0)?,
            beta = self.column(form.beta_mode, 0.0)?,
            squares = squares,
            amplitudes = amplitudes,
            weight = weight,
            shell = shell,
        ]))
    }

    /// A float64 column for each of a structure factor's parameters.
    fn structure_values(&self, structure: &Structure) -> Result<Array> {
        let column = |&place: &usize| self.sets.iter().map(move |values| values.numbers()[place]);
        let numbers: Vec<f64> = structure.places.iter().flat_map(column).collect();
        self.model.device().array(&numbers, &[structure.places.len(), self.sets.len(), 1])
    }

    fn structure(&self, structure: &Structure, table: &Array) -> Result<Array> {
        let q = self.piece.q.slice(s![..1, ..self.piece.count])?.astype(DType::F64)?;
        let mut arguments = vec![("q", Operand::from(q))];
        for (place, parameter) in structure.program.table().parameters.iter().enumerate() {
            arguments.push((&parameter.name, table.slice(s![place])?.into()));
        }
        // Stored by itself, since emulated float64 is too slow to compile again for everything that it could fuse with.
        let result = self.model.device().empty(&[self.sets.len(), self.piece.count], self.model.dtype())?;
        structure.program.structure_factor().run_into(&arguments, &[&result])?;
        Ok(result)
    }
}

fn first(results: Result<Vec<Array>>) -> Result<Array> {
    results.map(|mut results| results.swap_remove(0))
}
