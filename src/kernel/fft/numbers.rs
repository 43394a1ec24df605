//! How a transform's shaders hold, load and store complex numbers, which they call `Z`.

use crate::device::Device;
use crate::dtype::DType;
use crate::expr::value_type;
use crate::kernel::{Access, Interface};
use crate::wgsl::emit;

#[derive(Clone, Copy, Hash)]
pub(super) struct Numbers {
    /// Complex64 or complex128.
    pub dtype: DType,
    pub are_emulated: bool,
    /// Whether a complex64 moves as one 64-bit word. See `Tuning::pairs_words`.
    move_as_words: bool,
}

impl Numbers {
    pub fn new(real_or_complex: DType, device: &Device) -> Self {
        let (dtype, is_native) = (real_or_complex.promote(DType::C64), device.has_native_f64());
        let move_as_words = is_native && device.tuning().pairs_words;
        Self { dtype, are_emulated: dtype == DType::C128 && !is_native, move_as_words }
    }

    /// Roughly what this many real operations count for in a launch's work.
    pub fn work(&self, operations: usize) -> usize {
        operations * if self.are_emulated { 140 } else { 1 }
    }

    /// The most points of a line that a binding holds.
    pub fn capacity(&self, device: &Device) -> usize {
        device.limits().max_binding_size as usize / self.dtype.itemsize()
    }

    /// Gives the operands the dtypes that they move as.
    pub fn retype(&self, accesses: &mut [Access]) {
        for access in accesses.iter_mut().filter(|access| self.move_as_words && access.region.dtype == DType::C64) {
            access.region.dtype = DType::U64;
        }
    }

    pub fn literal(&self, value: f64) -> String {
        if self.dtype == DType::C64 { format!("{:?}f", value as f32) } else { format!("{value:?}lf") }
    }

    /// Declares the arithmetic, and for each operand such as `in0` either `read_in0(at)` or `write_out0(at, z)`.
    /// A real operand has no imaginary parts to give or to take.
    pub fn declare(&self, io: &Interface) -> String {
        let mut code = format!("alias Real = {};\n\n", self.real_type());
        code += match self.are_emulated {
            true => include_str!("../../../shaders/fft/emulated.wgsl"),
            false => include_str!("../../../shaders/fft/native.wgsl"),
        };
        emit!(code, "\n{}", include_str!("../../../shaders/fft/common.wgsl"));
        for access in 0..io.accesses.len() {
            let (loaded, stored) = match io.dtype(access) {
                DType::U64 => ("bitcast<vec2f>(to_bits_u64(value))", "from_bits_u64(bitcast<vec2u>(z))"),
                DType::C64 => ("value", "z"),
                DType::C128 => ("Z(value.re, value.im)", "C128(z.x, z.y)"),
                _ => ("Z(value, Real(0))", "z.x"),
            };
            let name = io.name(access);
            match io.accesses[access].writes {
                true => emit!(code, "fn write_{name}(at: u32, z: Z) {{\nstore_{name}(at, {stored});\n}}\n"),
                false => {
                    emit!(code, "fn read_{name}(at: u32) -> Z {{\nlet value = load_{name}(at);\nreturn {loaded};\n}}\n")
                }
            }
        }
        code
    }

    fn real_type(&self) -> String {
        value_type(self.dtype.real())
    }
}
