//! The NumPy functions, a file for each family.

mod centre;
mod closeness;
mod common;
mod creation;
mod cumulative;
mod dtypes;
mod extremes;
mod histogram;
mod indexing;
mod joining;
mod nonzero;
mod norm;
mod pad;
mod printing;
mod products;
mod random;
mod sets;
mod shaping;
mod sorting;
mod statistics;

pub use closeness::{Tolerance, allclose, array_equal, isclose};
pub use creation::{Endpoint, Indexing, ix_, meshgrid};
pub use cumulative::Cumulative;
pub use dtypes::{FloatInfo, IntegerInfo, result_type};
pub use histogram::Histogram;
pub use indexing::Selector;
pub use joining::{concat, stack};
pub use pad::PadMode;
pub use printing::PrintOptions;
pub use products::{dot, kron, matmul, outer, tensordot, tensordot_along, vecdot};
pub use random::Generator;
pub use sets::Unique;
pub use shaping::{broadcast_arrays, broadcast_shapes};
pub use sorting::{Side, Sorting};
