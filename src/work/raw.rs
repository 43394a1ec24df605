//! A user's WGSL, as a unit of work.

use std::sync::Arc;

use crate::dtype::DType;
use crate::expr::RunScalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Input,
    Output,
    Atomic,
}

/// All that the user says about a kernel before launching it.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub(crate) struct Signature {
    pub source: Arc<str>,
    pub arrays: Vec<(String, Role)>,
    pub parameters: Vec<(String, DType)>,
    pub contiguous: bool,
    pub workgroup: Option<[u32; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct RawCall<'a> {
    pub signature: &'a Signature,
    /// A value for each parameter.
    pub scalars: &'a [RunScalar],
    /// The invocations along x, then y, then z.
    pub size: &'a [usize],
    /// Roughly, the operations of one invocation.
    pub work: u64,
}
