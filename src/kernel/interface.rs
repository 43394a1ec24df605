//! A shader's parameters and bindings, and the functions that load and store each operand.
//!
//! Operands that are read are called `in0`, `in1`, ... and those that are written `out0`, `out1`, .... For `in0` there
//! is `load_in0(at)`, or `load4_in0(at)` if it is a vector; for `out0` there is also `store_out0(at, value)` or
//! `store4_out0(at, values)`. Positions count elements, and `params` has each operand's offset and strides.

use smallvec::SmallVec;

use crate::dtype::DType;
use crate::expr::value_type;
use crate::wgsl::{emit, list, scalar_value};

/// One storage binding.
#[derive(Clone, Copy, Hash)]
pub(super) struct Slot {
    pub dtype: DType,
    pub vector: bool,
    pub words: Words,
    pub writes: bool,
}

/// What elements move to and from memory as.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Words {
    Own,
    /// A vector of 4-byte elements moves as two 64-bit words.
    Paired,
    /// Native 64-bit values move as 32-bit words.
    Halved,
}

#[derive(Clone, Copy, Hash)]
pub(super) struct AccessKey {
    /// `None` for positions.
    pub slot: Option<usize>,
    pub writes: bool,
}

#[derive(Hash)]
pub(crate) struct Interface {
    pub rank: usize,
    pub(super) native_wide: bool,
    pub(super) copies_parameters: bool,
    pub(super) slots: SmallVec<[Slot; 8]>,
    pub(super) accesses: SmallVec<[AccessKey; 8]>,
    pub(super) scalars: SmallVec<[DType; 8]>,
    pub(super) words: SmallVec<[&'static str; 2]>,
    pub(super) may_fault: bool,
}

impl Slot {
    /// Types narrower than a word share words.
    fn per_word(&self) -> usize {
        4 / self.dtype.itemsize().min(4)
    }

    pub fn element_type(&self) -> String {
        match (self.per_word(), self.vector) {
            (1, false) if self.words == Words::Halved => format!("vec{}u", self.dtype.itemsize() / 4),
            (1, true) if self.words == Words::Halved => "array<vec4u, 2>".into(),
            (1, false) => value_type(self.dtype),
            (1, true) if self.words == Words::Paired => "vec2<u64>".into(),
            (1, true) => format!("vec4<{}>", value_type(self.dtype)),
            (2, true) => "vec2u".into(),
            (_, false) if self.writes => "atomic<u32>".into(),
            _ => "u32".into(),
        }
    }

    pub fn load_body(&self, buffer: &str) -> String {
        let (per_word, suffix) = (self.per_word(), self.dtype.suffix());
        let bits = 32 / per_word;
        match (per_word, self.vector) {
            (1, false) if self.words == Words::Halved => format!("return from_bits_{suffix}({buffer}[at]);"),
            (1, true) if self.words == Words::Halved => format!(
                "let low = {buffer}[at / 4u][0];\nlet high = {buffer}[at / 4u][1];\nreturn vec4({});",
                list(["low.xy", "low.zw", "high.xy", "high.zw"], |words| format!("from_bits_{suffix}({words})"))
            ),
            (1, false) => format!("return {buffer}[at];"),
            (1, true) if self.words == Words::Paired => format!(
                "let pairs = {buffer}[at / 4u];\n\
                 let words = vec4u(vec2u(pairs), vec2u(pairs >> vec2u(32u)));\n\
                 return bitcast<vec4<{}>>(words.xzyw);",
                value_type(self.dtype)
            ),
            (1, true) => format!("return {buffer}[at / 4u];"),
            (_, false) => {
                let word = format!("{buffer}[at / {per_word}u]");
                let word = if self.writes { format!("atomicLoad(&{word})") } else { word };
                format!("return from_bits_{suffix}({word} >> (at % {per_word}u * {bits}u));")
            }
            (_, true) => {
                let word = |lane: usize| if per_word == 2 { format!("packed[{}]", lane / 2) } else { "packed".into() };
                let lanes = list(0..4, |lane| format!("from_bits_{suffix}({} >> {}u)", word(lane), lane * bits % 32));
                format!("let packed = {buffer}[at / 4u];\nreturn vec4({lanes});")
            }
        }
    }

    pub fn store_body(&self, buffer: &str) -> String {
        let (per_word, suffix) = (self.per_word(), self.dtype.suffix());
        let bits = 32 / per_word;
        match (per_word, self.vector) {
            // Without the zero, the driver would take each word from the 64-bit register after all.
            (1, false) if self.words == Words::Halved => {
                format!("{buffer}[at] = to_bits_{suffix}(value) + opaque_zero;")
            }
            (1, true) if self.words == Words::Halved => format!(
                "{buffer}[at / 4u][0] = vec4u(to_bits_{suffix}(value.x), to_bits_{suffix}(value.y)) + opaque_zero;\n\
                 {buffer}[at / 4u][1] = vec4u(to_bits_{suffix}(value.z), to_bits_{suffix}(value.w)) + opaque_zero;"
            ),
            (1, false) => format!("{buffer}[at] = value;"),
            (1, true) if self.words == Words::Paired => format!(
                "let words = vec4<u64>(bitcast<vec4u>(value));\n\
                 {buffer}[at / 4u] = words.xz | (words.yw << vec2u(32u));"
            ),
            (1, true) => format!("{buffer}[at / 4u] = value;"),
            (_, false) => format!(
                "// Other invocations may be writing the rest of this word.\n\
                 let shift = at % {per_word}u * {bits}u;\n\
                 atomicAnd(&{buffer}[at / {per_word}u], ~({:#x}u << shift));\n\
                 atomicOr(&{buffer}[at / {per_word}u], to_bits_{suffix}(value) << shift);",
                (1u32 << bits) - 1
            ),
            (_, true) => {
                let lane = |lane: usize| format!("(to_bits_{suffix}(value[{lane}]) << {}u)", lane * bits % 32);
                let word =
                    |word: usize| (word * per_word..(word + 1) * per_word).map(lane).collect::<Vec<_>>().join(" | ");
                format!("{buffer}[at / 4u] = {}({});", self.element_type(), list(0..4 / per_word, word))
            }
        }
    }
}

impl Interface {
    /// The operand's name in the shader.
    pub fn name(&self, access: usize) -> String {
        let writes = self.accesses[access].writes;
        let number = self.accesses[..access].iter().filter(|earlier| earlier.writes == writes).count();
        format!("{}{number}", if writes { "out" } else { "in" })
    }

    pub fn dtype(&self, access: usize) -> DType {
        self.accesses[access].slot.map_or(DType::I64, |slot| self.slots[slot].dtype)
    }

    pub fn stride(&self, access: usize, axis: usize) -> String {
        format!("params.{}_stride{axis}", self.name(access))
    }

    /// How far the coordinates `i{axis}` of these axes move an operand.
    pub fn distance(&self, access: usize, axes: impl IntoIterator<Item = usize>) -> String {
        let terms: Vec<_> = axes.into_iter().map(|axis| format!("i{axis} * {}", self.stride(access, axis))).collect();
        if terms.is_empty() { "0u".into() } else { terms.join(" + ") }
    }

    /// An operand's position at the coordinates `i{axis}` of these axes, and zero along the others.
    pub fn position(&self, access: usize, axes: impl IntoIterator<Item = usize>) -> String {
        format!("params.{}_offset + {}", self.name(access), self.distance(access, axes))
    }

    /// The last position inside an operand's window.
    pub fn last_position(&self, access: usize) -> String {
        let number = self.accesses[access].slot.unwrap_or_default();
        let slot = self.slots[number];
        format!("arrayLength(&buffer{number}) * {}u - 1u", if slot.vector { 4 } else { slot.per_word() })
    }

    /// Has results stored as 32-bit words, unless their binding is read more than it is written: a word costs as much to
    /// load at either size.
    pub(super) fn narrow_stores(&mut self, is_elementwise: bool) {
        for (number, slot) in self.slots.iter_mut().enumerate().filter(|(_, slot)| slot.writes) {
            let readers = self.accesses.iter().filter(|access| access.slot == Some(number) && !access.writes);
            if readers.count() <= usize::from(is_elementwise) {
                slot.words = if slot.dtype.is_wide() { Words::Halved } else { Words::Own };
            }
        }
    }

    /// For each storage binding, whether it is written.
    pub(super) fn writes(&self) -> Vec<bool> {
        self.slots.iter().map(|slot| slot.writes).chain(self.may_fault.then_some(true)).collect()
    }

    /// All but the struct `Params`.
    pub(super) fn declarations(&self) -> String {
        let mut code = String::new();
        if self.copies_parameters {
            emit!(code, "var<private> params: Params;\n\nfn load_params() {{\nparams = uniforms;\n}}\n");
            emit!(code, "@group(0) @binding(0) var<uniform> uniforms: Params;");
        } else {
            emit!(code, "fn load_params() {{}}\n\n@group(0) @binding(0) var<uniform> params: Params;");
        }
        for (number, slot) in self.slots.iter().enumerate() {
            let (mode, element) = (if slot.writes { "read_write" } else { "read" }, slot.element_type());
            emit!(code, "@group(0) @binding({}) var<storage, {mode}> buffer{number}: array<{element}>;", number + 1);
        }
        if self.may_fault {
            let binding = self.slots.len() + 1;
            emit!(code, "@group(0) @binding({binding}) var<storage, read_write> faults: array<atomic<u32>>;\n");
            emit!(code, "fn raise_fault(fault: u32) {{\natomicMax(&faults[params.fault_slot], fault + 1u);\n}}");
        }
        code.push('\n');
        for (number, &dtype) in self.scalars.iter().enumerate() {
            let value = scalar_value("params", number, dtype);
            emit!(code, "fn scalar{number}() -> {} {{\nreturn {value};\n}}\n", value_type(dtype));
        }
        (0..self.accesses.len()).for_each(|access| self.declare_access(access, &mut code));
        code
    }

    fn declare_access(&self, access: usize, code: &mut String) {
        let name = self.name(access);
        let Some(number) = self.accesses[access].slot else {
            let base = format!("from_bits_i64(vec2u(params.{name}_base0, params.{name}_base1))");
            return emit!(
                code,
                "fn load_{name}(at: u32) -> I64 {{\nreturn add_i64({base}, cast_u32_to_i64(at));\n}}\n"
            );
        };
        let (slot, buffer) = (self.slots[number], format!("buffer{number}"));
        let value = value_type(slot.dtype);
        let (width, value) = if slot.vector { ("4", format!("vec4<{value}>")) } else { ("", value) };
        emit!(code, "fn load{width}_{name}(at: u32) -> {value} {{\n{}\n}}\n", slot.load_body(&buffer));
        if self.accesses[access].writes {
            emit!(code, "fn store{width}_{name}(at: u32, value: {value}) {{\n{}\n}}\n", slot.store_body(&buffer));
        }
    }
}
