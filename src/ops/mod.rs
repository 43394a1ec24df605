//! The NumPy functions, a file for each family.

mod closeness;
mod common;
mod creation;
mod dtypes;
mod extremes;
mod joining;
mod norm;
mod pad;
mod printing;
mod products;
mod random;
mod shaping;
mod statistics;

pub use closeness::{Tolerance, allclose, array_equal, isclose};
pub use creation::{Endpoint, Indexing, ix_, meshgrid};
pub use dtypes::{FloatInfo, IntegerInfo, result_type};
pub use joining::{concat, stack};
pub use pad::PadMode;
pub use printing::PrintOptions;
pub use products::{dot, kron, matmul, outer, tensordot, tensordot_along, vecdot};
pub use random::Generator;
pub use shaping::{broadcast_arrays, broadcast_shapes};
