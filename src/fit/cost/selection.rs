//! The part of a category's data that a fit sees.

use super::{Category, Data, Fcn};
use crate::fit::model::Axis;
use crate::fit::{DataSet, EventCount, Parameter};
use crate::{Array, Combine, DType, Device, Expr, MapReduceKernel, Result, args};

/// The data that lie in the fit range.
#[derive(Clone)]
pub enum Sample {
    Events(DataSet),
    /// The contents and any variances, with an axis for each of the model's.
    Bins(Array, Option<Array>),
}

impl Sample {
    pub fn has_weights(&self) -> bool {
        match self {
            Self::Events(data) => data.stored_weights().is_some(),
            Self::Bins(_, variances) => variances.is_some(),
        }
    }

    pub fn device(&self) -> &Device {
        match self {
            Self::Events(data) => data.backend().device(),
            Self::Bins(contents, _) => contents.device(),
        }
    }
}

#[derive(Clone)]
pub struct Selection {
    /// The PDF's observables, and then the columns that stand for its parameters.
    pub axes: Vec<Axis>,
    pub sample: Sample,
    pub count: EventCount,
    /// Only an extended cost allows that.
    pub is_empty: bool,
    /// Which events of the data it has, unless it has all.
    pub mask: Option<Array>,
}

pub fn sum(outputs: impl IntoIterator<Item = Expr>) -> Result<MapReduceKernel> {
    Ok(MapReduceKernel::new(outputs, Combine::Sum)?.accumulator(DType::F64))
}

pub fn sum_of(array: &Array, text: &str) -> Result<f64> {
    sum([text.parse()?])?.run(args![x = array], ..)?[0].item()
}

/// The PDF's axes, and then those of the data's other observables. The range may be named on either side.
fn axes_with(category: &Category, columns: &[Parameter]) -> Result<Vec<Axis>> {
    let (node, range) = (&category.pdf.node, category.range.as_deref());
    let has_range = |observable: &&Parameter| range.is_some_and(|name| observable.ranges().contains_key(name));
    let with_range = |own: &Parameter| {
        let namesakes = columns.iter().filter(|column| column.name() == own.name());
        [own].into_iter().chain(namesakes).find(has_range).unwrap_or(own).clone()
    };
    let others = columns.iter().filter(|column| !node.is_of(column.name())).cloned();
    Axis::all(&node.observables.iter().map(with_range).chain(others).collect::<Vec<_>>(), range)
}

impl Selection {
    pub fn new(category: &Category) -> Result<Self> {
        let Category { fcn, pdf, data, .. } = category;
        pdf.backend().ensure_same(data.backend(), "the PDF and the data")?;
        let advice = "a sum with a coefficient for each PDF, alone or as the only such part of a product";
        require!(pdf.is_extended() || !fcn.is_extended(), "{fcn} needs yields: {advice}");
        match data {
            Data::Unbinned(data) => {
                require!(!fcn.is_binned(), "{fcn} needs binned data; make_binned gives that");
                require!(!data.is_empty() || fcn.is_extended(), "the data set is empty");
                let mut axes = axes_with(category, data.observables())?;
                let mask = data.mask_of(&axes)?;
                let inside = mask.as_ref().map_or_else(|| Ok(data.clone()), |mask| data.select(mask))?;
                let is_empty = inside.is_empty();
                require!(!is_empty || fcn.is_extended(), "all {} events lie outside the fit range", data.len());
                axes.truncate(pdf.observables().len());
                for name in inside.columns_for(&pdf.node) {
                    axes.push(inside.given_axis(axes.len(), name)?);
                }
                let count = EventCount { used: inside.len() as f64, outside: (data.len() - inside.len()) as f64 };
                Ok(Self { axes, sample: Sample::Events(inside), count, is_empty, mask })
            }
            Data::Binned(data) => {
                require!(fcn.is_binned(), "{fcn} needs unbinned data; for a histogram use bml or beml");
                // Dividing by μ is biased where weights have both signs, and by a bin's variance where it is sparse.
                let is_biased = matches!(fcn, Fcn::Chi2 | Fcn::Echi2) && data.variances.is_some();
                require!(!is_biased, "{fcn} is biased for a weighted histogram; use bml or beml");
                let mut axes = axes_with(category, data.observables())?;
                axes.truncate(pdf.observables().len());
                let (contents, variances) = data.inside(&mut axes)?;
                let is_empty = sum_of(&contents, "abs(x)")? == 0.0;
                require!(!is_empty || fcn.is_extended(), "the histogram is empty in the fit range");
                let used = sum_of(&contents, "x")?;
                let left =
                    if contents.size() == data.contents.size() { 0.0 } else { sum_of(&data.contents, "x")? - used };
                let count = EventCount { used, outside: left + data.beyond_edges };
                Ok(Self { axes, sample: Sample::Bins(contents, variances), count, is_empty, mask: None })
            }
        }
    }
}
