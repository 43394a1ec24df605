//! Builds a workspace by the usual constructors, which check all that a file says.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::document::{
    Document, Ends, Floats, StoredCategory, StoredData, StoredInfluence, StoredItem, StoredKind, StoredParameter,
    StoredPdf, StoredSettings, StoredSource,
};
use super::{Item, Recipe};
use crate::Result;
use crate::fit::model::Curve;
use crate::fit::node::Kind;
use crate::fit::parameter::owned;
use crate::fit::sweights::Influence;
use crate::fit::{Backend, BinnedDataSet, Category, Data, DataSet, Parameter, Pdf};

#[derive(Default)]
struct Reader {
    parameters: Vec<Parameter>,
    pdfs: Vec<Pdf>,
    data: Vec<Data>,
}

fn at<T>(list: &[T], place: usize) -> Result<&T> {
    list.get(place).ok_or_else(|| failure!(Format, "it refers to entry {place} of a list of {}", list.len()))
}

fn all<'a, T>(list: &'a [T], places: &[usize]) -> Result<Vec<&'a T>> {
    places.iter().map(|&place| at(list, place)).collect()
}

pub fn read(
    document: Document,
    backend: &dyn Fn() -> Result<Backend>,
    given: &[Option<Parameter>],
) -> Result<BTreeMap<String, Item>> {
    let mut reader = Reader::default();
    for (place, stored) in document.parameters.iter().enumerate() {
        let parameter = given.get(place).cloned().flatten().map_or_else(|| reader.parameter(stored), Ok)?;
        reader.parameters.push(parameter);
    }
    for stored in document.pdfs {
        reader.pdfs.push(reader.pdf(stored, &backend()?)?);
    }
    for stored in &document.data {
        reader.data.push(reader.data_set(stored, &backend()?)?);
    }
    document.items.into_iter().map(|(name, item)| Ok((name, reader.item(item)?))).collect()
}

impl Reader {
    fn parameter(&self, StoredParameter { name, source, settings }: &StoredParameter) -> Result<Parameter> {
        let settings = settings.read(name)?;
        let parameter = match source {
            StoredSource::Named => Parameter::new(name, None),
            StoredSource::Number => settings.value.unwrap_or(f64::NAN).into(),
            StoredSource::Formula { text, arguments } => {
                Parameter::formula(name, text, &all(&self.parameters, arguments)?)?
            }
        };
        parameter.replace_settings(settings);
        Ok(parameter)
    }

    fn pdf(&self, stored: StoredPdf, backend: &Backend) -> Result<Pdf> {
        let (observables, arguments) =
            (all(&self.parameters, &stored.observables)?, all(&self.parameters, &stored.arguments)?);
        let (name, parts, x) = (&stored.name, all(&self.pdfs, &stored.parts)?, || at(&observables, 0).copied());
        let of_curve = |curve: Curve, kind: fn(Arc<Curve>) -> Kind| {
            backend.assemble(name, &[], || {
                curve.ensure_whole().and_then(|()| Ok((kind(Arc::new(curve)), vec![x()?.clone()], Vec::new())))
            })
        };
        let mut pdf = match stored.kind {
            StoredKind::Shape(shape) => backend.shape(name, shape, x()?, &arguments),
            StoredKind::Formula(text) => backend.formula(name, &text, &observables, &arguments),
            StoredKind::Points(curve) => of_curve(curve, Kind::Points),
            StoredKind::LogPoints(curve) => of_curve(curve, Kind::LogPoints),
            StoredKind::Histogram(histogram) => backend.of_histogram(name, owned(&observables), histogram),
            StoredKind::Sum => backend.sum(name, &parts, &arguments),
            StoredKind::Product => backend.plain_product(name, &parts),
            StoredKind::Convolution(support) => {
                backend.plain_convolution(name, &parts, support.as_ref().map(Ends::read).transpose()?)
            }
        }?;
        let order = all(&self.parameters, &stored.order)?;
        Arc::make_mut(&mut pdf.node)
            .all_arguments
            .sort_by_key(|argument| order.iter().position(|known| *known == argument));
        Ok(pdf)
    }

    fn data_set(&self, stored: &StoredData, backend: &Backend) -> Result<Data> {
        let arrays =
            |all: &[Floats]| all.iter().map(|floats| floats.read(backend.device())).collect::<Result<Vec<_>>>();
        match stored {
            StoredData::Events { observables, columns, weights, influence } => {
                let (observables, columns) = (all(&self.parameters, observables)?, arrays(columns)?);
                require!(observables.len() == columns.len(), "a data set needs a column for each observable");
                let mut data = DataSet::from_columns(&observables.into_iter().zip(&columns).collect::<Vec<_>>())?;
                if let Some(weights) = weights {
                    data = data.with_weights(&weights.read(backend.device())?)?;
                }
                if let Some(StoredInfluence { slopes, pulls, covariance }) = influence {
                    let (slopes, pulls, count) = (arrays(slopes)?, arrays(pulls)?, covariance.len());
                    let mut counts = covariance.iter().map(Vec::len).chain([slopes.len(), pulls.len()]);
                    let fits = slopes.iter().chain(&pulls).all(|array| array.size() == data.len());
                    require!(fits && counts.all(|other| other == count), "the errors of its sWeights are damaged");
                    data.influence = Some(Influence { slopes, pulls, covariance: covariance.clone() });
                }
                Ok(data.into())
            }
            StoredData::Bins { observables, edges, contents, variances, beyond_edges } => {
                require!(observables.len() == edges.len(), "a histogram needs edges for each observable");
                let axes: Vec<_> =
                    all(&self.parameters, observables)?.into_iter().zip(edges.iter().map(Vec::as_slice)).collect();
                let shape: Vec<_> = edges.iter().map(|edges| edges.len().saturating_sub(1)).collect();
                let shaped = |floats: &Floats| floats.read(backend.device())?.reshape(&shape);
                let data = BinnedDataSet::new(
                    &axes,
                    &shaped(contents)?,
                    variances.as_ref().map(shaped).transpose()?.as_ref(),
                )?;
                Ok(BinnedDataSet { beyond_edges: *beyond_edges, ..data }.into())
            }
        }
    }

    fn item(&self, stored: StoredItem) -> Result<Item> {
        Ok(match stored {
            StoredItem::Parameter(place) => Item::Parameter(at(&self.parameters, place)?.clone()),
            StoredItem::Pdf(place) => Item::Pdf(at(&self.pdfs, place)?.clone()),
            StoredItem::Data(place) => match at(&self.data, place)?.clone() {
                Data::Unbinned(data) => Item::Events(data),
                Data::Binned(data) => Item::Bins(data),
            },
            StoredItem::Cost { categories, constraints, settings } => {
                let category = |StoredCategory { fcn, pdf, data, range, dtype }| {
                    let (pdf, data) = (at(&self.pdfs, pdf)?.clone(), at(&self.data, data)?.clone());
                    Ok(Category { fcn: fcn.parse()?, pdf, data, range, dtype: dtype.parse()? })
                };
                let of_parameter = |(place, settings): (usize, StoredSettings)| {
                    let parameter = at(&self.parameters, place)?;
                    Ok((parameter.clone(), settings.read(parameter.name())?))
                };
                let recipe = Recipe {
                    categories: categories.into_iter().map(category).collect::<Result<_>>()?,
                    constraints: all(&self.pdfs, &constraints)?.into_iter().cloned().collect(),
                    settings: settings.into_iter().map(of_parameter).collect::<Result<_>>()?,
                };
                Item::Cost(recipe.build()?)
            }
        })
    }
}
