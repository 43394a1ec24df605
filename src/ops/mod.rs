//! The NumPy functions, a file for each family, and the table that names them for the other languages.

mod bits;
mod calculus;
mod centre;
mod choosing;
mod closeness;
pub(crate) mod common;
mod convolution;
mod covariance;
mod creation;
mod cumulative;
mod dtypes;
mod editing;
pub mod emath;
mod extremes;
mod floats;
mod histogram;
mod indexing;
mod interpolation;
mod joining;
mod margins;
mod masked;
mod median;
mod membership;
mod nonzero;
#[cfg(feature = "linalg")]
mod norm;
mod pad;
mod polynomials;
mod positions;
mod printing;
mod products;
mod quantile;
mod random;
#[cfg(feature = "bits")]
mod representation;
mod restriding;
mod rounding;
mod selection;
mod sets;
mod shaping;
mod slots;
mod sorting;
mod spaced;
mod splitting;
mod statistics;
#[doc(hidden)]
pub mod table;
mod totals;
#[cfg(feature = "ufuncs")]
mod ufunc;
mod uncounted;
mod vectors;
mod windows;

pub use bits::BitOrder;
pub use calculus::Spacing;
pub use choosing::{put, put_async, select};
pub use closeness::{Tolerance, allclose, array_equal, array_equiv, isclose};
pub use convolution::{Overlap, convolve, correlate};
pub use covariance::Covariance;
pub use creation::{Endpoint, Indexing, ix_, meshgrid, sparse_meshgrid};
pub use cumulative::Cumulative;
pub use dtypes::{FloatInfo, IntegerInfo, result_type};
pub use editing::{Places, Trim};
pub use floats::{Replacements, float_power, heaviside, logaddexp2};
pub use histogram::{BinRule, Histogram, digitize, histogramdd};
pub use indexing::Selector;
pub use interpolation::{Beyond, interp};
pub use joining::{column_stack, concat, hstack, stack, vstack};
pub use margins::Margin;
pub use membership::{
    Repeats, intersect1d, intersect1d_async, isin, setdiff1d, setdiff1d_async, setxor1d, setxor1d_async, union1d,
    union1d_async,
};
pub use pad::PadMode;
#[cfg(feature = "linalg")]
pub(crate) use polynomials::coefficients;
pub use polynomials::{polyadd, polyder, polydiv, polydiv_async, polyint, polymul, polymul_async, polysub, polyval};
pub use positions::{IndexMode, ravel_multi_index};
pub use printing::PrintOptions;
pub use products::{dot, inner, kron, matmul, outer, tensordot, tensordot_along, vdot, vecdot};
pub use quantile::{QuantileMethod, Quantiles};
pub use random::Generator;
#[cfg(feature = "distributions")]
pub use random::{Choice, CovarianceMatrix, Factorisation};
#[cfg(feature = "bits")]
pub use representation::{gcd, lcm, ldexp};
pub use restriding::dstack;
pub use sets::{Unique, UniqueParts};
pub use shaping::{broadcast_arrays, broadcast_shapes};
pub use sorting::{Side, Sorting, lexsort};
pub use spaced::{geomspace, linspace_between};
pub use splitting::Sections;
pub use totals::Total;
pub use uncounted::{Selection, SelectionOperand};
pub use vectors::{cross, matvec, vecmat};
