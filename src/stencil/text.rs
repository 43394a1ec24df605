//! The text form of a stencil, such as `u + 0.1 * (u[-1] - 2 * u + u[1])`.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::description::{Description, Source, step_number};
use super::descriptor::{Descriptor, create_descriptor};
use super::weights::read_weights;
use crate::array::{Array, Operand};
use crate::device::block_on;
use crate::dtype::Scalar;
use crate::error::{Result, ensure, error};
use crate::expr::{Expr, Formula, Graph, Scope};
use crate::layout::Index;

/// Reads a stencil from text, over the arrays and numbers with these names. [`args!`](crate::args) makes such a list.
///
/// The syntax, the limits and the errors are those of [`Expr::parse`], with these additions:
///
/// | Text | Meaning |
/// |---|---|
/// | `u[-1, 0]`, `u[..., 1]`, `u[:, 1]` | the cell of `u` at that offset |
/// | `u` | the centre cell; or the value of a number, or of a 0-d array at each run |
/// | `coef(c)` | `c` as a coefficient array, with one value for each computed cell |
/// | `step` | the [step number](step_number), unless something else has that name |
/// | `correlate(u, weights)` | [`Descriptor::correlate_with`] |
/// | `laplacian(u, order = 2, spacing = 1, ...)` | [`Descriptor::laplacian`] |
/// | `central_difference(u, axis, derivative = 1, order = 2, spacing = 1)` | [`Descriptor::central_difference`] |
///
/// Arguments go by position, and those shown with a value may be left out.
pub fn parse(text: &str, names: &[(&str, impl Clone + Into<Operand>)]) -> Result<Description> {
    block_on(parse_async(text, names))
}

/// [`parse`], without blocking to read the weights of `correlate`.
pub async fn parse_async(text: &str, names: &[(&str, impl Clone + Into<Operand>)]) -> Result<Description> {
    let mut results = Names::new(names)?.read_async(text).await?;
    ensure!(results.len() == 1, Value, "expected one stencil, but the text lists {}", results.len());
    Ok(results.remove(0))
}

/// Like [`parse`], where the last line lists one or more stencils: `u[1] - u, v[1] - v`.
pub fn parse_all(text: &str, names: &[(&str, impl Clone + Into<Operand>)]) -> Result<Vec<Description>> {
    block_on(Names::new(names)?.read_async(text))
}

/// Reads the updates of a [stepper](super::create_stepper). The text's last line lists the new values of the first
/// arrays in `names`, in order: `2 * u - old + c * laplacian(u), u` updates `u` and `old`.
pub fn parse_updates(
    text: &str,
    names: &[(&str, impl Clone + Into<Operand>)],
) -> Result<Vec<(Descriptor, Description)>> {
    block_on(parse_updates_async(text, names))
}

/// [`parse_updates`], without blocking to read the weights of `correlate`.
pub async fn parse_updates_async(
    text: &str,
    names: &[(&str, impl Clone + Into<Operand>)],
) -> Result<Vec<(Descriptor, Description)>> {
    let mut names = Names::new(names)?;
    let results = names.read_async(text).await?;
    let fields: Vec<_> = names.fields().cloned().collect();
    let (listed, given) = (results.len(), fields.len());
    ensure!(listed <= given, Value, "the stencil lists {listed} new values, but the number of arrays is {given}");
    Ok(fields.into_iter().zip(results).collect())
}

enum Meaning {
    Field(Descriptor),
    Value(Description),
}

struct Names {
    meanings: Vec<(String, Meaning)>,
    sources: BTreeMap<Arc<str>, Source>,
    /// The weights that have been read, and an array that the text has asked for since.
    weights: Vec<(Array, Vec<Scalar>)>,
    unread: Option<Array>,
}

impl Names {
    fn new(names: &[(&str, impl Clone + Into<Operand>)]) -> Result<Self> {
        let mut meanings = Vec::<(String, Meaning)>::new();
        for (name, operand) in names {
            ensure!(meanings.iter().all(|(known, _)| known != name), Value, "the name `{name}` is given twice");
            let meaning = match operand.clone().into() {
                Operand::Array(array) if array.ndim() > 0 => {
                    Meaning::Field(create_descriptor(&array).map_err(|error| error.during(name))?)
                }
                value => Meaning::Value(value.into()),
            };
            meanings.push((name.to_string(), meaning));
        }
        Ok(Self { meanings, sources: BTreeMap::new(), weights: Vec::new(), unread: None })
    }

    /// The parser can't wait, so it stops at weights that are still on the device, and starts again once they are read.
    async fn read_async(&mut self, text: &str) -> Result<Vec<Description>> {
        loop {
            let results = self.read(text);
            let Some(array) = self.unread.take() else { return results };
            let values = read_weights(&array).await?;
            self.weights.push((array, values));
            self.sources.clear();
        }
    }

    fn read(&mut self, text: &str) -> Result<Vec<Description>> {
        let results = Expr::parse_with(text, self)?;
        let sources = Arc::new(std::mem::take(&mut self.sources));
        results.into_iter().map(|expr| Description::checked(expr, sources.clone())).collect()
    }

    fn fields(&self) -> impl Iterator<Item = &Descriptor> {
        self.meanings
            .iter()
            .filter_map(|(_, meaning)| if let Meaning::Field(field) = meaning { Some(field) } else { None })
    }

    fn adopt(&mut self, description: Description) -> Expr {
        self.sources.extend(description.sources.iter().map(|(name, source)| (name.clone(), source.clone())));
        description.expr
    }

    /// The field that an argument names.
    fn field(&self, function: &str, argument: Option<&Expr>) -> Result<&Descriptor> {
        let centre =
            argument.and_then(Expr::as_variable).filter(|cell| cell.subscripts.iter().all(|&offset| offset == 0));
        (centre.and_then(|centre| self.fields().find(|field| field.name == centre.name)))
            .ok_or_else(|| error!(Value, "{function} needs the name of an array, with no offset"))
    }

    fn helper(&mut self, name: &str, arguments: &[Expr]) -> Result<Description> {
        let field = self.field(name, arguments.first())?;
        if name == "correlate" {
            ensure!(arguments.len() == 2, Value, "correlate takes 2 arguments, not {}", arguments.len());
            let array = self.field(name, arguments.last())?.array();
            if let Some((_, values)) = self.weights.iter().find(|(known, _)| known.is_same_view(array)) {
                return field.correlate(values, array.shape());
            }
            self.unread = Some(array.clone());
            return Err(error!(Value, "the weights have not been read"));
        }
        let not_a_number = || error!(Value, "after the array, the arguments of {name} must be numbers");
        let values = Graph::new(&arguments[1..]).lower(&mut Formula::default(), |_, _| Err(not_a_number()))?;
        let numbers: Vec<_> =
            values.iter().map(|value| value.weak().ok_or_else(not_a_number)).collect::<Result<_>>()?;
        let count = |place: usize, default: usize| numbers.get(place).map_or(Ok(default), |&number| whole(number));
        let spacings = |from: usize| match numbers.get(from..) {
            None | Some([]) => Ok(vec![1.0]),
            Some(given) => given.iter().map(|&number| real(number)).collect::<Result<Vec<_>>>(),
        };
        match (name, numbers.len()) {
            ("coef", 0) => Ok(field.array().into()),
            ("coef", _) => Err(error!(Value, "coef takes 1 argument, not {}", arguments.len())),
            ("laplacian", _) => field.laplacian(count(0, 2)?, &spacings(1)?),
            (_, 1..=4) => field.central_difference(whole(numbers[0])?, count(1, 1)?, count(2, 2)?, spacings(3)?[0]),
            _ => Err(error!(Value, "{name} takes 2 to 5 arguments, not {}", arguments.len())),
        }
    }
}

fn whole<T: TryFrom<i128>>(number: Scalar) -> Result<T> {
    let value = if let Scalar::Int(value) = number { value.try_into().ok() } else { None };
    value.ok_or_else(|| error!(Value, "{number} cannot be an axis, a derivative or an order"))
}

fn real(number: Scalar) -> Result<f64> {
    ensure!(number.to_complex().im == 0.0, Value, "the spacing must be real, not {number}");
    Ok(number.to_complex().re)
}

impl Scope for Names {
    fn name(&mut self, name: &str, subscripts: &[Index]) -> Result<Expr> {
        let value = match self.meanings.iter().find(|(known, _)| known == name) {
            Some((_, Meaning::Field(field))) => return field.index(subscripts).map(|cell| self.adopt(cell)),
            Some((_, Meaning::Value(value))) => value.clone(),
            None if name == "step" => step_number(),
            None => {
                let known: Vec<_> = self.meanings.iter().map(|(known, _)| known.as_str()).collect();
                return Err(error!(Value, "there is no array named `{name:.40}`; the names are: {}", known.join(", ")));
            }
        };
        ensure!(subscripts.is_empty(), Index, "`{name}` is one value, and takes no offsets");
        Ok(self.adopt(value))
    }

    fn call(&mut self, name: &str, arguments: &[Expr]) -> Option<Result<Expr>> {
        let is_ours = matches!(name, "coef" | "correlate" | "laplacian" | "central_difference");
        is_ours.then(|| self.helper(name, arguments).map(|description| self.adopt(description)))
    }
}
