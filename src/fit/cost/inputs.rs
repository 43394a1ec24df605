//! Which parameters float in a cost, and which ranges its yields and fractions refer to.

use super::Category;
use super::constraint::parameters_of;
use super::selection::Selection;
use crate::Result;
use crate::fit::model::Inputs;
use crate::fit::parameter::{Reference, independent, names};
use crate::fit::{Interval, Parameter, Pdf};

pub fn gather(categories: &[Category], selections: &[Selection], constraints: &[&Pdf]) -> Result<Inputs> {
    let (mut modelled, mut columns) = (Vec::new(), Vec::new());
    for (Category { pdf, .. }, selection) in categories.iter().zip(selections) {
        let is_column = |parameter: &Parameter| selection.axes.iter().any(|axis| axis.name == parameter.name());
        let (given, rest): (Vec<_>, Vec<_>) = pdf.parameters().into_iter().partition(is_column);
        columns.extend(given.into_iter().chain(pdf.observables().iter().cloned()));
        modelled.extend(rest);
    }
    let arguments = constraints.iter().flat_map(|pdf| &pdf.node.all_arguments);
    let others = arguments.chain(constraints.iter().flat_map(|pdf| pdf.observables()));
    let named = independent(&modelled.iter().chain(others).cloned().collect::<Vec<_>>());

    let mut measured = Vec::new();
    for parameter in named.iter().filter(|parameter| !parameter.is_constant()) {
        let advice = "give all the data that column, or use another parameter for it";
        require!(
            !columns.contains(parameter),
            "{parameter} is a column of some data, and would float elsewhere; {advice}"
        );
        if !modelled.contains(parameter) && is_measured(parameter, constraints, &modelled)? {
            measured.push(parameter.clone());
        }
    }
    let mut inputs = Inputs::gather(named, |parameter| !parameter.is_constant() && !measured.contains(parameter))?;
    inputs.references = references(categories, selections, &inputs.free);
    Ok(inputs)
}

/// Whether a parameter that only constraints have is a measured value. If that floated, it would follow the parameter
/// that it was to constrain. One with a constraint of its own does float.
fn is_measured(parameter: &Parameter, constraints: &[&Pdf], modelled: &[Parameter]) -> Result<bool> {
    let is_its_own = |pdf: &&Pdf| {
        let of_it = pdf
            .node
            .descendants()
            .into_iter()
            .filter(|node| node.parts.is_empty() && node.observables.contains(parameter));
        let mut arguments = of_it.flat_map(|node| node.parameters());
        pdf.observables().contains(parameter)
            && arguments.all(|other| other.is_constant() || !modelled.contains(&other))
    };
    if constraints.iter().any(is_its_own) {
        return Ok(false);
    }
    let has_it = |pdf: &&&Pdf| parameters_of(&pdf.node).contains(parameter);
    require!(
        constraints.iter().filter(has_it).count() == 1,
        "{parameter} is only in constraints, and in several; make it constant, or give it a constraint of its own"
    );
    Ok(true)
}

fn union(a: &[Interval], b: &[Interval]) -> Vec<Interval> {
    let mut all = [a, b].concat();
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    all.dedup_by(|next, kept| {
        let touches = next.0 <= kept.1;
        kept.1 = if touches { kept.1.max(next.1) } else { kept.1 };
        touches
    });
    all
}

/// A coefficient refers to the ranges of all the categories that have it. A constant one keeps that of its own fit,
/// and the other fractions of its sum then share that.
fn references(categories: &[Category], selections: &[Selection], free: &[Parameter]) -> Vec<(Parameter, Reference)> {
    let mut found: Vec<(Parameter, Reference)> = Vec::new();
    for (category, selection) in categories.iter().zip(selections) {
        for (sum, coefficient) in category.pdf.node.sums().flat_map(|sum| sum.arguments.iter().map(move |c| (sum, c))) {
            let index = found.iter().position(|(known, _)| known == coefficient).unwrap_or_else(|| {
                found.push((coefficient.clone(), Reference::new()));
                found.len() - 1
            });
            for axis in selection.axes.iter().filter(|axis| names(&sum.observables).contains(&&*axis.name)) {
                let intervals = found[index].1.entry(axis.name.clone()).or_insert_with(|| axis.intervals.clone());
                if *intervals != axis.intervals {
                    *intervals = union(intervals, &axis.intervals);
                }
            }
        }
    }
    let is_constant = |coefficient: &&Parameter| {
        !independent(std::slice::from_ref(coefficient)).iter().any(|parameter| free.contains(parameter))
    };
    for sum in categories.iter().flat_map(|category| category.pdf.node.sums()) {
        for constant in sum.arguments.iter().filter(is_constant) {
            let sharing = if sum.is_extended() { std::slice::from_ref(constant) } else { &sum.arguments };
            let shared = found.iter_mut().filter(|(coefficient, _)| sharing.contains(coefficient));
            shared.for_each(|(_, reference)| reference.extend(constant.reference()));
        }
    }
    found
}
