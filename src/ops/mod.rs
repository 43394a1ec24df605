//! The NumPy functions, a file for each family, and the table that names them for the other languages.

mod bits;
mod centre;
mod choosing;
mod closeness;
pub(crate) mod common;
mod creation;
mod cumulative;
mod dtypes;
mod editing;
mod extremes;
mod histogram;
mod indexing;
mod joining;
mod median;
mod nonzero;
#[cfg(feature = "linalg")]
mod norm;
mod pad;
mod positions;
mod printing;
mod products;
mod quantile;
mod random;
mod restriding;
mod rounding;
mod selection;
mod sets;
mod shaping;
mod sorting;
mod splitting;
mod statistics;
#[doc(hidden)]
pub mod table;
mod totals;

pub use bits::BitOrder;
pub use choosing::{put, put_async, select};
pub use closeness::{Tolerance, allclose, array_equal, isclose};
pub use creation::{Endpoint, Indexing, ix_, meshgrid, sparse_meshgrid};
pub use cumulative::Cumulative;
pub use dtypes::{FloatInfo, IntegerInfo, result_type};
pub use editing::{Places, Trim};
pub use histogram::Histogram;
pub use indexing::Selector;
pub use joining::{column_stack, concat, hstack, stack, vstack};
pub use pad::PadMode;
pub use positions::{IndexMode, ravel_multi_index};
pub use printing::PrintOptions;
pub use products::{dot, inner, kron, matmul, outer, tensordot, tensordot_along, vdot, vecdot};
pub use quantile::{QuantileMethod, Quantiles};
pub use random::Generator;
pub use restriding::dstack;
pub use sets::{Unique, UniqueParts};
pub use shaping::{broadcast_arrays, broadcast_shapes};
pub use sorting::{Side, Sorting, lexsort};
pub use splitting::Sections;
pub use totals::Total;
