//! One evaluation on the device: form factors, structure factors, products and sums.

use std::sync::LazyLock;

use super::average::{Averager, Sums, Workspace};
use super::composition::{BACKGROUND, Factor, Form, SCALE, Structure};
use super::input::Piece;
use super::mesh::Sampling;
use super::refinement::converge;
use super::{Model, Values};
use crate::error::ensure;
use crate::{Array, DType, ElementwiseKernel, Op, Operand, Result, apply, args, s};

/// The densest packing of equal spheres.
const CLOSE_PACKING: f64 = 0.7405;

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

/// As many sets and points as fit the device at once. Its arrays have a row for each set.
pub(super) struct Call<'a> {
    pub model: &'a Model,
    pub piece: &'a Piece,
    pub sets: &'a [Values],
    pub sampling: Sampling,
}

impl Call<'_> {
    /// Without the scale and the background.
    pub fn shape(&self, workspaces: &mut [Vec<Workspace>]) -> Result<Array> {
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
        let sum = sum.expect("a model has a term");
        match &self.piece.smearing {
            Some(smearing) => smearing.apply(&sum),
            None => Ok(sum),
        }
    }

    pub fn intensity(&self, shape: Array) -> Result<Array> {
        self.apply(Op::Add, self.apply(Op::Multiply, shape, SCALE)?, BACKGROUND)
    }

    fn apply(&self, op: Op, array: Array, parameter: usize) -> Result<Array> {
        apply(op, [array.into(), self.column(Some(parameter), 0.0)?])
    }

    /// A parameter's value in each set, or `absent` if the model lacks it.
    fn column(&self, parameter: Option<usize>, absent: f64) -> Result<Operand> {
        let Some(index) = parameter else { return Ok(absent.into()) };
        if let [values] = self.sets {
            return Ok(values.numbers()[index].into());
        }
        let numbers: Vec<f64> = self.sets.iter().map(|values| values.numbers()[index]).collect();
        self.model.precision().upload(self.model.device(), &numbers, &[numbers.len(), 1]).map(Operand::from)
    }

    fn factor(&self, factor: &Factor, workspace: &mut Workspace) -> Result<Array> {
        let Some(form) = &factor.form else {
            let structure = factor.structure.as_ref().expect("a factor has a form or a structure");
            return self.structure(structure, &self.structure_values(structure)?);
        };
        let is_beta = |values: &Values| form.beta_mode.is_some_and(|index| values.numbers()[index] > 0.0);
        let with_amplitudes = self.sets.iter().any(is_beta);
        ensure!(
            !(with_amplitudes && self.piece.is_2d),
            Value,
            "the beta approximation (structure_factor_mode = 1) is for 1-D data only"
        );
        let remote = &form.program.definition().remote;
        let sums = converge(form, self.piece, self.sets, self.sampling, &mut |fineness| match remote {
            Some(remote) => remote.average(form, self.piece, self.sets, self.sampling, fineness),
            None => Averager::new(form, self.piece, workspace, self.sets, with_amplitudes).run(self.sampling, fineness),
        })?;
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
        // Only the device knows the volume of the hollows, so this waits for it.
        if form.program.form_factor().outline.functions.contains("shell_volume") {
            ensure_packing(structure, fraction.to_vec()?, "with the particles' hollows, ")?;
        }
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
        ensure_packing(structure, self.sets.iter().map(|values| values.numbers()[structure.indices[1]]).collect(), "")?;
        let column = |&index: &usize| self.sets.iter().map(move |values| values.numbers()[index]);
        let numbers: Vec<f64> = structure.indices.iter().flat_map(column).collect();
        self.model.device().array(&numbers, &[structure.indices.len(), self.sets.len(), 1])
    }

    fn structure(&self, structure: &Structure, table: &Array) -> Result<Array> {
        if let Some(remote) = &structure.program.definition().remote {
            return remote.structure(self.piece, table);
        }
        let q = self.piece.q.slice(s![..1, ..self.piece.count])?.astype(DType::F64)?;
        let mut arguments = vec![("q", Operand::from(q))];
        for (index, parameter) in structure.program.table().parameters.iter().enumerate() {
            arguments.push((&parameter.name, table.slice(s![index])?.into()));
        }
        // Stored by itself, since emulated float64 is too slow to compile again for everything that it could fuse with.
        let result = self.model.device().empty(&[self.sets.len(), self.piece.count], self.model.dtype())?;
        structure.program.structure_factor().run_into(&arguments, &[&result])?;
        Ok(result)
    }
}

/// A structure factor's formula gives numbers even for a packing that can't exist. Its own limit may allow more than
/// spheres do.
fn ensure_packing(structure: &Structure, fractions: Vec<f64>, counted: &str) -> Result<()> {
    let table = structure.program.table();
    let (name, most) = (&table.name, table.parameters[1].limits.1.clamp(CLOSE_PACKING, 1.0));
    for fraction in fractions.into_iter().filter(|fraction| !fraction.is_nan()) {
        ensure!(
            (0.0..=most).contains(&fraction),
            Value,
            "{counted}`volfraction` gives {name} a packing of {fraction:.3}, and only 0 to {most:.2} is possible"
        );
    }
    Ok(())
}

fn first(results: Result<Vec<Array>>) -> Result<Array> {
    results.map(|mut results| results.swap_remove(0))
}
