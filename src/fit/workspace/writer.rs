//! Lists each parameter, PDF and data set of a workspace once.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Item;
use super::document::{
    Document, Ends, Floats, StoredCategory, StoredData, StoredInfluence, StoredItem, StoredKind, StoredParameter,
    StoredPdf, StoredSettings, StoredSource,
};
use crate::fit::node::{Kind, Node};
use crate::fit::parameter::Source;
use crate::fit::sweights::Influence;
use crate::fit::{Category, Data, Parameter};
use crate::{Array, Result};

#[derive(Default)]
struct Writer {
    document: Document,
    parameters: Vec<Parameter>,
    nodes: Vec<Arc<Node>>,
}

/// The document, and those of its parameters that are no plain numbers.
pub fn write(items: &BTreeMap<String, Item>) -> Result<(Document, Vec<Option<Parameter>>)> {
    let mut writer = Writer::default();
    for (name, item) in items {
        let stored = writer.item(item)?;
        writer.document.items.insert(name.clone(), stored);
    }
    let shared = |parameter: Parameter| (!matches!(parameter.source(), Source::Number)).then_some(parameter);
    Ok((writer.document, writer.parameters.into_iter().map(shared).collect()))
}

impl Writer {
    fn item(&mut self, item: &Item) -> Result<StoredItem> {
        Ok(match item {
            Item::Parameter(parameter) => StoredItem::Parameter(self.parameter(parameter)),
            Item::Pdf(pdf) => StoredItem::Pdf(self.node(&pdf.node)),
            Item::Events(data) => StoredItem::Data(self.data(&data.into())?),
            Item::Bins(data) => StoredItem::Data(self.data(&data.into())?),
            Item::Cost(cost) => {
                let category = |Category { fcn, pdf, data, range, dtype }: &Category| {
                    let (pdf, data) = (self.node(&pdf.node), self.data(data)?);
                    Ok(StoredCategory {
                        fcn: fcn.to_string(),
                        pdf,
                        data,
                        range: range.clone(),
                        dtype: dtype.to_string(),
                    })
                };
                StoredItem::Cost {
                    categories: cost.recipe.categories.iter().map(category).collect::<Result<_>>()?,
                    constraints: cost.recipe.constraints.iter().map(|pdf| self.node(&pdf.node)).collect(),
                    settings: (cost.recipe.settings.iter())
                        .map(|(parameter, then)| {
                            (self.parameter(parameter), StoredSettings::new(parameter.name(), then))
                        })
                        .collect(),
                }
            }
        })
    }

    fn parameter(&mut self, parameter: &Parameter) -> usize {
        if let Some(place) = self.parameters.iter().position(|known| known == parameter) {
            return place;
        }
        let source = match parameter.source() {
            Source::Named => StoredSource::Named,
            Source::Number => StoredSource::Number,
            Source::Formula { text, arguments, .. } => {
                StoredSource::Formula { text: text.clone(), arguments: self.places(arguments) }
            }
        };
        let (name, settings) = (parameter.name().into(), StoredSettings::new(parameter.name(), &parameter.settings()));
        self.document.parameters.push(StoredParameter { name, source, settings });
        self.parameters.push(parameter.clone());
        self.parameters.len() - 1
    }

    fn places(&mut self, parameters: &[Parameter]) -> Vec<usize> {
        parameters.iter().map(|parameter| self.parameter(parameter)).collect()
    }

    fn node(&mut self, node: &Arc<Node>) -> usize {
        if let Some(place) = self.nodes.iter().position(|known| Arc::ptr_eq(known, node)) {
            return place;
        }
        let kind = match &node.kind {
            Kind::Shape(shape) => StoredKind::Shape(*shape),
            Kind::Centred(..) => unreachable!("only a fit has centred polynomials"),
            Kind::Formula(_, text) => StoredKind::Formula(text.clone()),
            Kind::Points(curve) => StoredKind::Points((**curve).clone()),
            Kind::LogPoints(curve) => StoredKind::LogPoints((**curve).clone()),
            Kind::Histogram(histogram) => StoredKind::Histogram((**histogram).clone()),
            Kind::Sum => StoredKind::Sum,
            Kind::Product => StoredKind::Product,
            Kind::Convolution(support) => StoredKind::Convolution(support.map(Ends::new)),
        };
        let parts = node.parts.iter().map(|part| self.node(part)).collect();
        let [observables, arguments, order] =
            [&node.observables, &node.arguments, &node.all_arguments].map(|all| self.places(all));
        self.document.pdfs.push(StoredPdf { name: node.name.clone(), kind, observables, arguments, parts, order });
        self.nodes.push(node.clone());
        self.nodes.len() - 1
    }

    fn data(&mut self, data: &Data) -> Result<usize> {
        let all = |arrays: &[Array]| arrays.iter().map(Floats::new).collect::<Result<_>>();
        let stored = match data {
            Data::Unbinned(data) => {
                let stored = |Influence { slopes, pulls, covariance }: &Influence| {
                    Ok(StoredInfluence { slopes: all(slopes)?, pulls: all(pulls)?, covariance: covariance.clone() })
                };
                StoredData::Events {
                    observables: self.places(data.observables()),
                    columns: data
                        .observables()
                        .iter()
                        .map(|x| Floats::new(data.stored(x.name())?))
                        .collect::<Result<_>>()?,
                    weights: data.stored_weights().map(Floats::new).transpose()?,
                    influence: data.influence.as_ref().map(stored).transpose()?,
                }
            }
            Data::Binned(data) => StoredData::Bins {
                observables: self.places(&data.observables),
                edges: data.edges.clone(),
                contents: Floats::new(&data.contents)?,
                variances: data.variances.as_ref().map(Floats::new).transpose()?,
                beyond_edges: data.beyond_edges,
            },
        };
        self.document.data.push(stored);
        Ok(self.document.data.len() - 1)
    }
}
