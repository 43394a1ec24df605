//! Parameters, PDFs, data sets and costs in a file, with all that they share kept shared.

mod document;
mod reader;
mod writer;

use std::collections::BTreeMap;
use std::path::Path;

use super::parameter::{Settings, independent};
use super::{Backend, BinnedDataSet, Category, Cost, Data, DataSet, Parameter, Pdf, stored};
use crate::Result;

const FORMAT: &str = "ndgpu-fit-workspace";
const VERSION: u32 = 1;

/// Anything that a [`Workspace`] holds.
#[derive(Clone, Debug)]
pub enum Item {
    /// A parameter, an observable or a formula.
    Parameter(Parameter),
    /// A PDF.
    Pdf(Pdf),
    /// Events.
    Events(DataSet),
    /// A histogram.
    Bins(BinnedDataSet),
    /// A cost, with its PDFs and data.
    Cost(Cost),
}

/// Things by name, which are saved together so that they go on sharing their parameters.
///
/// ```
/// use ndgpu::fit::{Backend, Item, Parameter, Workspace};
///
/// let (backend, x) = (Backend::from_environment()?, Parameter::observable("x", 0.0, 1.0)?);
/// let saved = Workspace::from([("decay", Item::Pdf(backend.exponential("decay", &x, -2.0)?))]).to_json()?;
/// let loaded = Workspace::from_json(&saved, &backend)?;
/// assert!(matches!(&loaded.items["decay"], Item::Pdf(pdf) if pdf.observables()[0].bounds() == (0.0, 1.0)));
/// # Ok::<(), ndgpu::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Workspace {
    /// The things.
    pub items: BTreeMap<String, Item>,
}

impl<const N: usize> From<[(&str, Item); N]> for Workspace {
    fn from(items: [(&str, Item); N]) -> Self {
        Self { items: items.into_iter().map(|(name, item)| (name.into(), item)).collect() }
    }
}

impl Workspace {
    /// JSON with a format version, which [`from_json`](Self::from_json) reads back exactly.
    pub fn to_json(&self) -> Result<String> {
        Ok(self.to_json_and_parameters()?.0)
    }

    /// Reads new parameters, and puts the PDFs and the data on a backend.
    pub fn from_json(text: &str, backend: &Backend) -> Result<Self> {
        Self::from_json_and_parameters(text, &|| Ok(backend.clone()), &[])
    }

    /// Writes the JSON to a file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        crate::write_whole(path, self.to_json()?)
    }

    /// Reads a file that [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>, backend: &Backend) -> Result<Self> {
        stored::load(path.as_ref(), |text| Self::from_json(text, backend))
    }

    /// With the parameters in the order of the text, and `None` for plain numbers. For Python's pickle, which shares
    /// parameters between texts.
    #[doc(hidden)]
    pub fn to_json_and_parameters(&self) -> Result<(String, Vec<Option<Parameter>>)> {
        let (document, parameters) = writer::write(&self.items)?;
        Ok((stored::to_json(FORMAT, VERSION, &document), parameters))
    }

    /// Those of `parameters` that are given stand in place of the text's. Parameters alone need no backend.
    #[doc(hidden)]
    pub fn from_json_and_parameters(
        text: &str,
        backend: &dyn Fn() -> Result<Backend>,
        parameters: &[Option<Parameter>],
    ) -> Result<Self> {
        let document = stored::from_json(text, FORMAT, VERSION, "a saved workspace")?;
        Ok(Self { items: reader::read(document, backend, parameters)? })
    }
}

/// What a cost was made of, with the parameters as they were then.
pub struct Recipe {
    categories: Vec<Category>,
    constraints: Vec<Pdf>,
    settings: Vec<(Parameter, Settings)>,
}

impl Recipe {
    pub fn new(categories: &[Category], constraints: &[&Pdf]) -> Self {
        let pdfs = categories.iter().map(|category| &category.pdf).chain(constraints.iter().copied());
        let mut all: Vec<_> =
            pdfs.flat_map(|pdf| pdf.node.all_arguments.iter().chain(pdf.observables())).cloned().collect();
        for category in categories {
            all.extend_from_slice(match &category.data {
                Data::Unbinned(data) => data.observables(),
                Data::Binned(data) => data.observables(),
            });
        }
        // A coefficient has a range to refer to, also if it is a formula or a number.
        all.extend(independent(&all));
        Self {
            categories: categories.to_vec(),
            constraints: constraints.iter().map(|&pdf| pdf.clone()).collect(),
            settings: all
                .iter()
                .enumerate()
                .filter(|(at, p)| !all[..*at].contains(p))
                .map(|(_, p)| (p.clone(), p.settings()))
                .collect(),
        }
    }

    fn build(self) -> Result<Cost> {
        let swap =
            |(parameter, settings): (Parameter, Settings)| (parameter.clone(), parameter.replace_settings(settings));
        let present: Vec<_> = self.settings.into_iter().map(swap).collect();
        let cost = Cost::simultaneous(&self.categories, &self.constraints.iter().collect::<Vec<_>>());
        present.into_iter().rev().for_each(|pair| drop(swap(pair)));
        cost
    }
}
