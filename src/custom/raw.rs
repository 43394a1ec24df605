//! Kernels that users write in WGSL.

use std::sync::Arc;

use super::{Arguments, find_argument};
use crate::array::{Array, Operand, ensure_separate_targets};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::expr::RunScalar;
use crate::kernel::raw;
use crate::work::{Kind, RawCall, Role, Signature, Work};

const NAME: &str = "raw kernel";

/// A WGSL function, `fn kernel(id: vec3u)`, that runs once for each index of a launch.
///
/// For an array `x`, the source can call `x_get(i, j)`, `x_set(i, j, value)`, `x_get_flat(n)`, `x_set_flat(n, value)`,
/// `x_size()` and `x_shape0()`, `x_shape1()` and so on, whatever its dtype and strides. `x_type` is the type of its
/// values. A parameter `a` is `a()`. The maths library is there too, as `sin_f32`, `add_f64` and the like.
///
/// ```
/// use ndgpu::{DType, RawKernel, args};
///
/// let device = ndgpu::default_device()?;
/// let (x, y) = (device.array(&[1.0f32, 2.0, 3.0], &[3])?, device.zeros(&[3], DType::F32)?);
/// let kernel = RawKernel::new("fn kernel(id: vec3u) { y[id.x] = a() * x[2 - id.x]; }");
/// let kernel = kernel.input("x").output("y").parameter("a", DType::F32).contiguous(true);
/// kernel.launch(&[3], args![x = &x, y = &y, a = 10])?;
/// assert_eq!(y.to_vec::<f32>()?, [30.0, 20.0, 10.0]);
/// # Ok::<(), ndgpu::Error>(())
/// ```
///
/// # Errors
///
/// [`launch`](Self::launch) returns:
///
/// - [`Shader`](crate::ErrorKind::Shader) for a mistake in the source, with its line;
/// - [`Value`](crate::ErrorKind::Value) if the arguments don't match the declarations, or the source is too long or too
///   deep;
/// - [`DType`](crate::ErrorKind::DType) if a number doesn't fit its parameter's dtype;
///
/// - [`Limit`](crate::ErrorKind::Limit) for an array that is larger than a binding, or for too many arrays.
///
/// An index out of range in an accessor, or a loop that the driver cut short, is returned when an output is read.
#[derive(Clone, Debug)]
#[must_use]
pub struct RawKernel {
    signature: Signature,
    work: u64,
}

impl RawKernel {
    /// The most bytes of source.
    pub const MAX_SOURCE_LENGTH: usize = 1 << 18;

    /// Takes the source, which is checked at the first launch, when the dtypes are known.
    pub fn new(source: impl Into<Arc<str>>) -> Self {
        Self { signature: Signature { source: source.into(), ..Signature::default() }, work: 4096 }
    }

    fn array(mut self, name: &str, role: Role) -> Self {
        self.signature.arrays.push((name.into(), role));
        self
    }

    /// Declares an array that is only read. It keeps its old values throughout, even where an output overlaps it.
    pub fn input(self, name: &str) -> Self {
        self.array(name, Role::Input)
    }

    /// Declares an array that is written, and may be read. Elements that are not written keep their values.
    pub fn output(self, name: &str) -> Self {
        self.array(name, Role::Output)
    }

    /// Declares an int32 or uint32 output as a WGSL array of atomics in C order: `atomicAdd(&counts[n], 1)`.
    pub fn atomic(self, name: &str) -> Self {
        self.array(name, Role::Atomic)
    }

    /// Declares a number that is given at each launch. Changing it compiles nothing.
    pub fn parameter(mut self, name: &str, dtype: DType) -> Self {
        self.signature.parameters.push((name.into(), dtype));
        self
    }

    /// Also makes each array of 4 or more bytes an element a plain WGSL array in C order, so that `x[n]` works.
    /// Views are copied in and out as needed. Unlike the accessors, `x[n]` does not report a bad index.
    pub fn contiguous(mut self, contiguous: bool) -> Self {
        self.signature.contiguous = contiguous;
        self
    }

    /// Fixes the workgroup's shape, so that the source can use barriers and workgroup memory. It then defines
    /// `fn kernel(id: vec3u, local: vec3u, group: vec3u)`, and a launch must be a whole number of workgroups.
    pub fn workgroup(mut self, shape: [u32; 3]) -> Self {
        self.signature.workgroup = Some(shape);
        self
    }

    /// Tells roughly how many operations an invocation does; 4096 is assumed. Launches are cut so that no part
    /// runs long enough for a driver's watchdog.
    pub fn work_per_invocation(self, operations: u64) -> Self {
        Self { work: operations, ..self }
    }

    /// Queues the kernel for each `id` below `size`, which has one to three numbers: x, then y, then z.
    pub fn launch(&self, size: &[usize], arguments: &[(&str, Operand)]) -> Result<()> {
        self.run(size, arguments).map_err(|error| error.during(NAME))
    }

    /// Compiles the kernel for these arguments, and writes nothing. A browser finds mistakes in the source only in
    /// the background, so that there an unchecked `launch` succeeds, and its outputs read as the error.
    pub fn check(&self, arguments: &[(&str, Operand)]) -> impl Future<Output = Result<()>> + use<> {
        let pipeline = self.bind(arguments).and_then(|(arrays, scalars)| {
            let call = RawCall { signature: &self.signature, scalars: &scalars, size: &[0; 3], work: self.work };
            let types: Vec<_> = arrays.iter().map(|array| (array.dtype(), array.ndim())).collect();
            raw::compile(call, &types, arrays[0].device())
        });
        async { async { pipeline?.accepted().await }.await.map_err(|error| error.during(NAME)) }
    }

    /// The arrays and the parameters, as they were declared.
    fn bind<'a>(&self, arguments: Arguments<'a>) -> Result<(Vec<&'a Array>, Vec<RunScalar>)> {
        let signature = &self.signature;
        self.check_names(arguments)?;
        let argument = |name: &str| find_argument(arguments, name).map(|place| &arguments[place].1);
        let mut arrays = Vec::new();
        for (name, role) in &signature.arrays {
            let Operand::Array(array) = argument(name)? else { return Err(error!(Value, "`{name}` must be an array")) };
            let (dtype, has_atomics) = (array.dtype(), matches!(array.dtype(), DType::I32 | DType::U32));
            ensure!(
                has_atomics || *role != Role::Atomic,
                DType,
                "atomic `{name}` must be int32 or uint32, not {dtype}"
            );
            arrays.push(array);
        }
        let scalar = |(name, dtype): &(String, DType)| match argument(name)? {
            Operand::Scalar(value) => {
                let keeps_kind = dtype.promote_scalar(*value) == *dtype;
                ensure!(keeps_kind, DType, "`{name}` is {dtype}, and cannot hold {value}");
                RunScalar::new(*value, *dtype).map_err(|error| error.during(name))
            }
            Operand::Array(_) => Err(error!(Value, "`{name}` must be a number")),
        };
        let scalars: Vec<_> = signature.parameters.iter().map(scalar).collect::<Result<_>>()?;
        ensure!(signature.arrays.iter().any(|(_, role)| *role != Role::Input), Value, "no output is declared");
        Ok((arrays, scalars))
    }

    fn run(&self, size: &[usize], arguments: Arguments) -> Result<()> {
        let (signature, (arrays, scalars)) = (&self.signature, self.bind(arguments)?);
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for ((_, role), array) in signature.arrays.iter().zip(arrays) {
            if *role == Role::Input { inputs.push(array) } else { outputs.push(array) }
        }
        ensure_separate_targets(&outputs)?;

        Work::new(Kind::Raw(RawCall { signature, scalars: &scalars, size, work: self.work }), inputs, outputs).run()
    }

    fn check_names(&self, arguments: Arguments) -> Result<()> {
        let Signature { source, arrays, parameters, .. } = &self.signature;
        let (length, limit) = (source.len(), Self::MAX_SOURCE_LENGTH);
        ensure!(length <= limit, Value, "the source has {length} bytes, but the limit is {limit}");
        ensure!(parameters.len() <= 512, Value, "there are {} parameters, but the limit is 512", parameters.len());
        let names: Vec<&str> =
            arrays.iter().map(|(name, _)| &**name).chain(parameters.iter().map(|(name, _)| &**name)).collect();
        for (place, name) in names.iter().enumerate() {
            let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic())
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            ensure!(is_plain, Value, "{name:?} is not a name: use an ASCII letter, then letters, digits and `_`");
            ensure!(!names[..place].contains(name), Value, "`{name}` is declared twice");
        }
        match arguments.iter().find(|(name, _)| !names.contains(name)) {
            Some((name, _)) => Err(error!(Value, "`{name}` is not declared; the names are ({})", names.join(", "))),
            None => Ok(()),
        }
    }
}
