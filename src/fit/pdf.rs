//! Probability densities, as trees of shapes.

use std::fmt;
use std::sync::Arc;

use super::model::{Axis, Curve, Inputs, Interpolation, Model};
use super::node::{Kind, Node};
use super::parameter::{ensure_distinct, independent, intervals_of, names, owned, parse_formula};
use super::{Backend, DataSet, Parameter, Shape};
use crate::{Array, DType, Result};

/// The integral of a formula costs about a hundred times more for each further observable.
const MOST_JOINT_OBSERVABLES: usize = 3;

/// A probability density of one or more observables, which is normalised over whatever range it is used in.
///
/// [`Backend`] has the constructors. Cloning is cheap.
#[derive(Clone)]
pub struct Pdf {
    pub(super) node: Arc<Node>,
    backend: Backend,
}

macro_rules! shapes {
    ($($shape:ident $name:ident($($argument:ident),*) $doc:literal;)*) => {$(
        #[doc = concat!("[`Shape::", stringify!($shape), "`]: ", $doc)]
        pub fn $name(&self, name: &str, x: &Parameter, $($argument: impl Into<Parameter>),*) -> Result<Pdf> {
            self.shape(name, Shape::$shape, x, &[$(&$argument.into()),*])
        }
    )*};
}

/// A constructor for each kind of PDF.
impl Backend {
    shapes! {
        Gaussian gaussian(center, sigma) "the normal distribution.";
        Exponential exponential(k) "a decay for negative `k`.";
        PowerLaw power_law(c, n) "a power of the distance from `c`.";
        CrystalBall crystal_ball(center, sigma, alpha, n) "a Gaussian with a power-law tail.";
        Argus argus(m, c, p) "a background that ends at `m`.";
        Amoroso amoroso(a, theta, alpha, beta) "the generalised gamma distribution.";
        Landau landau(center, sigma) "the energy lost in a thin layer.";
        BreitWigner breit_wigner(center, width) "a resonance.";
        RelativisticBreitWigner relativistic_breit_wigner(mass, width) "a resonance whose width is no longer small.";
        Voigtian voigtian(center, sigma, width) "a resonance, seen with a Gaussian resolution.";
        BifurcatedGaussian bifurcated_gaussian(center, sigma_left, sigma_right) "a peak that leans.";
        JohnsonSU johnson_su(center, sigma, gamma, delta) "a skewed peak with long tails.";
        GaussianDecay gaussian_decay(tau, center, sigma) "a decay time, seen with a Gaussian resolution.";
    }

    /// [`Shape::DoubleCrystalBall`], with the `alpha` and the `n` of each tail.
    pub fn double_crystal_ball(
        &self,
        name: &str,
        x: &Parameter,
        center: impl Into<Parameter>,
        sigma: impl Into<Parameter>,
        left: (impl Into<Parameter>, impl Into<Parameter>),
        right: (impl Into<Parameter>, impl Into<Parameter>),
    ) -> Result<Pdf> {
        let arguments = [center.into(), sigma.into(), left.0.into(), left.1.into(), right.0.into(), right.1.into()];
        self.shape(name, Shape::DoubleCrystalBall, x, &arguments.each_ref())
    }

    /// [`Shape::Bernstein`] over the bounds of `x`. Make one of the coefficients a constant.
    pub fn bernstein(&self, name: &str, x: &Parameter, coefficients: &[&Parameter]) -> Result<Pdf> {
        let (low, high) = x.bounds();
        require!((high - low).is_finite(), "`{name}`: {x} needs finite bounds");
        self.shape(name, Shape::Bernstein { domain: (low, high) }, x, coefficients)
    }

    /// [`Shape::Polynomial`], whose constant term is 1. With no coefficients it is uniform.
    pub fn polynomial(&self, name: &str, x: &Parameter, coefficients: &[&Parameter]) -> Result<Pdf> {
        self.shape(name, Shape::Polynomial, x, coefficients)
    }

    /// [`Shape::Chebyshev`], with `domain` mapped to the interval from -1 to 1. `None` stands for the bounds of `x`.
    pub fn chebyshev(
        &self,
        name: &str,
        x: &Parameter,
        coefficients: &[&Parameter],
        domain: impl Into<Option<(f64, f64)>>,
    ) -> Result<Pdf> {
        let (domain, (low, high)) = (domain.into(), x.bounds());
        require!(domain.is_some() || (high - low).is_finite(), "`{name}`: {x} needs finite bounds");
        self.shape(name, Shape::Chebyshev { domain: domain.unwrap_or((low, high)) }, x, coefficients)
    }

    /// [`Shape::ExpPoly`]: an exponential times a polynomial.
    pub fn exp_poly(
        &self,
        name: &str,
        x: &Parameter,
        k: impl Into<Parameter>,
        coefficients: &[&Parameter],
    ) -> Result<Pdf> {
        self.shape(name, Shape::ExpPoly, x, &[&[&k.into()], coefficients].concat())
    }

    /// A shape that is chosen at run time.
    pub fn shape(&self, name: &str, shape: Shape, x: &Parameter, arguments: &[&Parameter]) -> Result<Pdf> {
        self.assemble(name, &[], || {
            shape.ensure_takes(arguments.len())?;
            Ok((Kind::Shape(shape), vec![x.clone()], owned(arguments)))
        })
    }

    /// A density from text that [`Expr::parse`](crate::Expr::parse) reads, in the names of up to three observables
    /// and any parameters.
    /// It is normalised numerically.
    pub fn formula(&self, name: &str, text: &str, observables: &[&Parameter], arguments: &[&Parameter]) -> Result<Pdf> {
        self.assemble(name, &[], || {
            let (expr, mut used) = parse_formula(text, &[observables, arguments].concat())?;
            used.retain(|parameter| !observables.contains(&parameter));
            Ok((Kind::Formula(expr, text.into()), owned(observables), used))
        })
    }

    /// A density through points whose positions ascend. It is zero beyond them.
    pub fn interpolated(
        &self,
        name: &str,
        x: &Parameter,
        positions: &[f64],
        values: &[f64],
        how: Interpolation,
    ) -> Result<Pdf> {
        let curve = || Curve::through(positions, values, how).map(Arc::new);
        self.assemble(name, &[], || Ok((Kind::Points(curve()?), vec![x.clone()], Vec::new())))
    }

    /// A sum of PDFs of the same observables. With a coefficient for each it is extended, and they are yields. With
    /// one fewer they are fractions, and the last PDF takes the rest. Either way they refer to the fit range,
    /// and after [`FitResult::apply`](super::FitResult::apply) they go on doing so.
    pub fn sum(&self, name: &str, parts: &[&Pdf], coefficients: &[&Parameter]) -> Result<Pdf> {
        self.assemble(name, parts, || {
            let (count, given) = (parts.len(), coefficients.len());
            require!(count > 0, "a sum needs at least one PDF");
            let fits = given == count || given + 1 == count;
            require!(fits, "{count} PDFs need {count} yields or {} fractions, not {given} coefficients", count - 1);
            Ok((Kind::Sum, same_observables(parts)?, owned(coefficients)))
        })
    }

    /// A product of PDFs. If some share an observable, it is normalised numerically as a whole. One may have another's
    /// observable as an argument. If just one is extended, so is the product, whose events the yields then count.
    pub fn product(&self, name: &str, parts: &[&Pdf]) -> Result<Pdf> {
        self.spread(name, parts, |name, parts| self.plain_product(name, parts))
    }

    pub(super) fn plain_product(&self, name: &str, parts: &[&Pdf]) -> Result<Pdf> {
        self.assemble(name, parts, || Ok((Kind::Product, all_observables(parts), Vec::new())))
    }

    /// `∫ shape(t) resolution(x - t) dt` over the whole line, for PDFs of one observable in either order. If just one
    /// is extended, so is the convolution.
    ///
    /// A part that does not fall off on both sides, such as a decay, is zero outside `support`, and it is an error to
    /// use it without one. If both fall off, a support is that of the first.
    pub fn convolution(&self, name: &str, shape: &Pdf, resolution: &Pdf, support: Option<(f64, f64)>) -> Result<Pdf> {
        self.spread(name, &[shape, resolution], |name, parts| self.plain_convolution(name, parts, support))
    }

    pub(super) fn plain_convolution(&self, name: &str, parts: &[&Pdf], support: Option<(f64, f64)>) -> Result<Pdf> {
        self.assemble(name, parts, || {
            let observables = same_observables(parts)?;
            require!(parts.len() == 2, "a convolution has two parts, not {}", parts.len());
            require!(observables.len() == 1, "a convolution has one observable, not {}", observables.len());
            if let Some((low, high)) = support {
                require!(low < high, "the support must ascend, but is from {low} to {high}");
            }
            Ok((Kind::Convolution(support), observables, Vec::new()))
        })
    }

    /// Combines PDFs. If just one has yields, each of its terms is combined with the others, and keeps its yield.
    fn spread(&self, name: &str, parts: &[&Pdf], combine: impl Fn(&str, &[&Pdf]) -> Result<Pdf>) -> Result<Pdf> {
        let whole = combine(name, parts)?;
        let [index] = (0..parts.len()).filter(|&index| parts[index].is_extended()).collect::<Vec<_>>()[..] else {
            return Ok(whole);
        };
        let sum = &parts[index].node;
        let term = |node: &Arc<Node>| {
            let (term, mut parts) = (Pdf { node: node.clone(), backend: self.clone() }, parts.to_vec());
            parts[index] = &term;
            combine(&node.name, &parts).map(|pdf| pdf.node)
        };
        let (parts, arguments) = (sum.parts.iter().map(term).collect::<Result<_>>()?, sum.arguments.clone());
        Ok(Pdf { node: Arc::new(Node { kind: Kind::Sum, parts, arguments, ..(*whole.node).clone() }), ..whole })
    }

    /// `describe` gives the kind, the observables and the arguments.
    pub(super) fn assemble(
        &self,
        name: &str,
        parts: &[&Pdf],
        describe: impl FnOnce() -> Result<(Kind, Vec<Parameter>, Vec<Parameter>)>,
    ) -> Result<Pdf> {
        let assemble = || {
            parts.iter().try_for_each(|part| self.ensure_same(&part.backend, "its PDFs"))?;
            let (kind, observables, arguments) = describe()?;
            let all_arguments =
                parts.iter().flat_map(|part| &part.node.all_arguments).chain(&arguments).cloned().collect();
            let parts = parts.iter().map(|part| part.node.clone()).collect();
            let node = Node { name: name.into(), observables, arguments, all_arguments, parts, kind };
            let count = node.observables.len();
            require!(count > 0, "a PDF needs an observable");
            let is_integrable = count <= MOST_JOINT_OBSERVABLES || node.factorises() || matches!(node.kind, Kind::Sum);
            require!(is_integrable, "at most {MOST_JOINT_OBSERVABLES} observables are integrated jointly, not {count}");
            ensure_distinct(&node.observables)?;
            for parameter in independent(&node.arguments) {
                require!(!node.is_of(parameter.name()), "{parameter} is both an observable and a parameter");
            }
            Ok(Pdf { node: Arc::new(node), backend: self.clone() })
        };
        assemble().map_err(|error| error.during(&format!("`{name}`")))
    }
}

fn all_observables(parts: &[&Pdf]) -> Vec<Parameter> {
    let mut all = Vec::new();
    for observable in parts.iter().flat_map(|part| part.observables()) {
        if !all.contains(observable) {
            all.push(observable.clone());
        }
    }
    all
}

fn same_observables(parts: &[&Pdf]) -> Result<Vec<Parameter>> {
    let all = all_observables(parts);
    for part in parts {
        let (own, every) = (names(part.observables()).join(", "), names(&all).join(", "));
        require!(part.observables().len() == all.len(), "`{}` is a PDF of ({own}), not of ({every})", part.name());
    }
    Ok(all)
}

impl Pdf {
    /// The name, which messages and plots use.
    pub fn name(&self) -> &str {
        &self.node.name
    }

    /// Where it is evaluated.
    pub fn backend(&self) -> &Backend {
        &self.backend
    }

    /// The same density, with the same parameters, on another backend.
    #[must_use]
    pub fn to_backend(&self, backend: &Backend) -> Self {
        Self { node: self.node.clone(), backend: backend.clone() }
    }

    /// What it is a density of.
    pub fn observables(&self) -> &[Parameter] {
        &self.node.observables
    }

    /// The named parameters that it depends on, constant or not, through any formulas.
    pub fn parameters(&self) -> Vec<Parameter> {
        self.node.parameters()
    }

    /// Whether it has yields, and so predicts the number of events.
    pub fn is_extended(&self) -> bool {
        self.node.is_extended()
    }

    /// The density at the parameters' values, normalised to 1 over a named range or else the bounds. There is an array
    /// for each observable, and they broadcast. Outside the bounds it is zero.
    pub fn density(&self, coordinates: &[&Array], range: Option<&str>) -> Result<Array> {
        let (wanted, given) = (self.observables().len(), coordinates.len());
        require!(given == wanted, "`{}` has {wanted} observables, but there are {given} arrays", self.name());
        let widen = |array: &&Array| {
            self.backend.ensure_same(&array.device().clone().into(), "the PDF and the array")?;
            require!(!array.dtype().is_complex(), "the coordinates must be real, not {}", array.dtype());
            array.astype(DType::F64)
        };
        let coordinates: Vec<_> = coordinates.iter().map(widen).collect::<Result<_>>()?;
        self.model(Axis::all(self.observables(), range)?)?.density_at(&coordinates)
    }

    /// The density at each event. A column that is named as a parameter gives that its value for each event.
    pub fn density_of(&self, data: &DataSet, range: Option<&str>) -> Result<Array> {
        self.backend.ensure_same(data.backend(), "the PDF and the data")?;
        let mut axes = Axis::all(self.observables(), range)?;
        for name in data.columns_for(&self.node) {
            axes.push(data.given_axis(axes.len(), name)?);
        }
        let coordinates: Vec<_> = axes.iter().map(|axis| data.stored(&axis.name).cloned()).collect::<Result<_>>()?;
        self.model(axes)?.density_at(&coordinates)
    }

    /// The probability of the range `over`, when it is normalised to 1 over `range`. `None` stands for the bounds.
    pub fn integral(&self, over: Option<&str>, range: Option<&str>) -> Result<f64> {
        let mut axes = Axis::all(self.observables(), range)?;
        for (axis, cells) in axes.iter_mut().zip(intervals_of(self.observables(), over)?) {
            axis.cells = Some(cells);
        }
        Ok(self.model(axes)?.cell_contents(self.backend.device())?.to_vec::<f64>()?.iter().sum())
    }

    /// The parameters that no axis stands for, held at their values.
    pub(super) fn inputs(&self, axes: &[Axis]) -> Result<Inputs> {
        let is_held = |parameter: &Parameter| axes.iter().all(|axis| axis.name != parameter.name());
        let mut inputs = Inputs::gather(self.parameters().into_iter().filter(is_held).collect(), |_| false)?;
        let coefficients = self.node.sums().flat_map(|sum| &sum.arguments);
        inputs.references = coefficients.map(|coefficient| (coefficient.clone(), coefficient.reference())).collect();
        Ok(inputs)
    }

    fn model(&self, axes: Vec<Axis>) -> Result<Model> {
        let inputs = self.inputs(&axes)?;
        Model::new(&self.node, axes, &inputs, false)
    }
}

impl fmt::Debug for Pdf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pdf({:?} of {} on {})", self.name(), names(self.observables()).join(", "), self.backend)
    }
}
