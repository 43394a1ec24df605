//! The tree that a PDF is.

use std::sync::Arc;

use super::model::{Curve, Histogram};
use super::parameter::{independent, names};
use super::shape::Frame;
use super::{Interval, Parameter, Shape};
use crate::Expr;

#[derive(Clone)]
pub struct Node {
    pub name: String,
    pub observables: Vec<Parameter>,
    pub arguments: Vec<Parameter>,
    /// Those of its parts too, in the order in which the user gave them.
    pub all_arguments: Vec<Parameter>,
    pub parts: Vec<Arc<Node>>,
    pub kind: Kind,
}

#[derive(Clone)]
pub enum Kind {
    Shape(Shape),
    /// A polynomial in the powers of a frame's variable, which stands in for the user's during a fit.
    Centred(Shape, Frame),
    /// With its text.
    Formula(Expr, String),
    Points(Arc<Curve>),
    /// The logarithm of a density that is zero beyond the curve.
    LogPoints(Arc<Curve>),
    Histogram(Arc<Histogram>),
    /// The arguments are fractions, or yields if there is one for each part.
    Sum,
    Product,
    /// With the interval outside which one of the parts is zero.
    Convolution(Option<Interval>),
}

impl Node {
    pub fn is_extended(&self) -> bool {
        matches!(self.kind, Kind::Sum) && self.arguments.len() == self.parts.len()
    }

    /// Whether it has an observable of this name.
    pub fn is_of(&self, name: &str) -> bool {
        names(&self.observables).contains(&name)
    }

    /// Whether some argument in it depends on a parameter of this name.
    pub fn reads(&self, name: &str) -> bool {
        names(&independent(&self.all_arguments)).contains(&name)
    }

    /// Whether one of its observables is an argument of a factor, as in `f(x | width) g(width)`.
    pub fn is_conditional(&self) -> bool {
        self.observables.iter().any(|observable| self.reads(observable.name()))
    }

    /// Whether it is a product that needs no integral of its own: its factors share no observable, and can be
    /// integrated one after another.
    pub fn factorises(&self) -> bool {
        let count: usize = self.parts.iter().map(|part| part.observables.len()).sum();
        if !matches!(self.kind, Kind::Product) || count != self.observables.len() {
            return false;
        }
        let mut rest: Vec<&Arc<Node>> = self.parts.iter().collect();
        let needs =
            |other: &Node, part: &Node| names(&part.observables).iter().any(|x| other.reads(x) && !other.is_of(x));
        while let Some(index) = rest.iter().position(|part| !rest.iter().any(|other| needs(other, part))) {
            rest.remove(index);
        }
        rest.is_empty()
    }

    /// Itself and all that it is made of.
    pub fn descendants(&self) -> Vec<&Node> {
        [self].into_iter().chain(self.parts.iter().flat_map(|part| part.descendants())).collect()
    }

    pub fn has_formula(&self) -> bool {
        self.descendants().iter().any(|node| matches!(node.kind, Kind::Formula(..)))
    }

    /// Whether it is never negative if its parts and its coefficients aren't.
    pub fn keeps_signs(&self) -> bool {
        match self.kind {
            Kind::Shape(Shape::Bernstein { .. }) | Kind::Centred(..) | Kind::Formula(..) | Kind::Points(_) => false,
            Kind::Shape(shape) => shape.leading_arguments().is_none_or(|leading| self.arguments.len() == leading),
            _ => true,
        }
    }

    /// Its histograms whose statistical errors count, with their nodes.
    pub fn templates(&self) -> impl Iterator<Item = (&Node, &Arc<Histogram>)> {
        self.descendants().into_iter().filter_map(|node| match &node.kind {
            Kind::Histogram(histogram) if histogram.variances.is_some() => Some((node, histogram)),
            _ => None,
        })
    }

    /// The sums in it.
    pub fn sums(&self) -> impl Iterator<Item = &Node> {
        self.descendants().into_iter().filter(|node| matches!(node.kind, Kind::Sum))
    }

    /// The named parameters that it depends on, through any formulas.
    pub fn parameters(&self) -> Vec<Parameter> {
        independent(&self.all_arguments).into_iter().filter(|parameter| !self.is_of(parameter.name())).collect()
    }
}
