//! The module around a user's WGSL: bindings, accessors and the entry point. Our own names there start with `nd_`.

use crate::device::{Device, Shader, UserSource};
use crate::dtype::DType;
use crate::expr::value_type;
use crate::kernel::interface::{Slot, Words};
use crate::kernel::{Interface, Launch};
use crate::wgsl::{emit, scalar_value};
use crate::work::{Role, Signature};

pub(super) const NAME: &str = "raw";

#[derive(Hash)]
pub(super) struct Raw<'a> {
    pub signature: &'a Signature,
    /// The dtype and rank of each array.
    pub arrays: Vec<(DType, usize)>,
    /// Where the user has fixed none.
    pub workgroup_size: usize,
}

impl Raw<'_> {
    pub fn shader(&self, launch: &Launch, io: &Interface, device: &Device) -> Shader {
        let entry = match self.signature.workgroup {
            Some(_) => "fn kernel(id: vec3u, local: vec3u, group: vec3u)",
            None => "fn kernel(id: vec3u)",
        };
        let user = Some(UserSource { text: self.signature.source.clone(), entry });
        let source = launch.parameter_struct("nd_Params", io, device) + &self.prelude(io);
        Shader { name: NAME, source, writes: io.writes(), user, is_trusted: false }
    }

    fn prelude(&self, io: &Interface) -> String {
        let mut code = String::from("@group(0) @binding(0) var<uniform> nd_params: nd_Params;\n");
        let binding = self.arrays.len() + 1;
        emit!(code, "@group(0) @binding({binding}) var<storage, read_write> nd_faults: array<atomic<u32>>;\n");
        emit!(code, "fn nd_raise(nd_fault: u32) {{\natomicMax(&nd_faults[nd_params.fault_slot], nd_fault + 1u);\n}}\n");
        emit!(code, "fn launch_size() -> vec3u {{\nreturn {};\n}}\n", vector("size"));
        for (number, (name, dtype)) in self.signature.parameters.iter().enumerate() {
            let value = scalar_value("nd_params", number, *dtype);
            emit!(code, "fn {name}() -> {} {{\nreturn {value};\n}}\n", value_type(*dtype));
        }
        (0..self.arrays.len()).for_each(|number| self.declare_array(number, &io.name(number), &mut code));
        self.declare_main(&mut code);
        code
    }

    /// `ours` is what the parameters call it.
    fn declare_array(&self, number: usize, ours: &str, code: &mut String) {
        let ((name, role), (dtype, rank)) = (&self.signature.arrays[number], self.arrays[number]);
        let slot = Slot { dtype, vector: false, words: Words::Own, writes: *role != Role::Input };
        let (value, mode) = (format!("{name}_type"), if slot.writes { "read_write" } else { "read" });
        let is_plain = self.signature.is_packed(*role) && dtype.itemsize() >= 4;
        let buffer = if is_plain { name.clone() } else { format!("nd_buffer{number}") };
        let element = if *role == Role::Atomic { format!("atomic<{value}>") } else { slot.element_type() };
        emit!(code, "alias {value} = {};", value_type(dtype));
        emit!(code, "@group(0) @binding({}) var<storage, {mode}> {buffer}: array<{element}>;", number + 1);
        emit!(code, "fn {name}_size() -> u32 {{ return nd_params.{ours}_size; }}");
        for axis in 0..rank {
            emit!(code, "fn {name}_shape{axis}() -> u32 {{ return nd_params.{ours}_shape{axis}; }}");
        }
        if *role == Role::Atomic {
            return;
        }
        if !is_plain {
            emit!(code, "fn nd_load{number}(at: u32) -> {} {{\n{}\n}}", value_type(dtype), slot.load_body(&buffer));
        }
        if !is_plain && slot.writes {
            let body = slot.store_body(&buffer);
            emit!(code, "fn nd_store{number}(at: u32, value: {}) {{\n{body}\n}}", value_type(dtype));
        }

        let field = |stem: &str, axis: usize| format!("nd_params.{ours}_{stem}{axis}");
        let steps: String = (0..rank).map(|axis| format!(" + nd_i{axis} * {}", field("stride", axis))).collect();
        let position = format!("let nd_at = nd_params.{ours}_offset{steps};");
        let mut flat_position = String::from("let nd_at = nd_n;");
        if !self.signature.is_packed(*role) {
            flat_position = String::from("var nd_rest = nd_n;\n");
            for axis in (1..rank).rev() {
                emit!(flat_position, "let nd_i{axis} = nd_rest % {0};\nnd_rest /= {0};", field("shape", axis));
            }
            flat_position += &format!("let nd_i0 = nd_rest;\n{position}");
        }
        let indices: String = (0..rank).map(|axis| format!("nd_i{axis}: u32, ")).collect();
        let checks = (0..rank).map(|axis| format!("(nd_i{axis} >= {})", field("shape", axis)));
        let outside = checks.reduce(|a, b| format!("{a} | {b}")).unwrap_or("false".into());
        let flat_outside = format!("nd_n >= nd_params.{ours}_size");
        let (load, store) = match is_plain {
            true => (format!("{name}[nd_at]"), format!("{name}[nd_at] = nd_value")),
            false => (format!("nd_load{number}(nd_at)"), format!("nd_store{number}(nd_at, nd_value)")),
        };
        for (suffix, indices, outside, position) in
            [("", &*indices, outside, position), ("_flat", "nd_n: u32, ", flat_outside, flat_position)]
        {
            emit!(code, "fn {name}_get{suffix}({}) -> {value} {{", indices.trim_end_matches(", "));
            emit!(code, "if {outside} {{ nd_raise({number}u); return {value}(); }}\n{position}\nreturn {load};\n}}");
            if slot.writes {
                emit!(code, "fn {name}_set{suffix}({indices}nd_value: {value}) {{");
                emit!(code, "if {outside} {{ nd_raise({number}u); return; }}\n{position}\n{store};\n}}");
            }
        }
    }

    fn declare_main(&self, code: &mut String) {
        let fixed = self.signature.workgroup;
        let [x, y, z] = fixed.unwrap_or([self.workgroup_size as u32, 1, 1]);
        emit!(code, "\n@compute @workgroup_size({x}, {y}, {z})");
        emit!(
            code,
            "fn main(@builtin(workgroup_id) nd_group: vec3u, @builtin(local_invocation_id) nd_local: vec3u) {{"
        );
        // As in `begin_main`, no driver can know `nd_group.z`.
        emit!(
            code,
            "let nd_zero = nd_params.zero | nd_group.z;\nopaque_zero = nd_zero;\nlet nd_extent = {};",
            vector("extent")
        );
        match fixed {
            Some(_) => emit!(code, "let nd_flat = nd_group.x;"),
            None => emit!(code, "let nd_flat = nd_group.x * {x}u + nd_local.x;"),
        }
        emit!(code, "let nd_row = nd_flat / nd_extent.x;");
        emit!(code, "let nd_within = vec3u(nd_flat % nd_extent.x, nd_row % nd_extent.y, nd_row / nd_extent.y);");
        emit!(code, "let nd_cell = {} + nd_within;", vector("origin"));
        match fixed {
            Some(_) => emit!(code, "kernel(nd_cell * vec3u({x}u, {y}u, {z}u) + nd_local, nd_local, nd_cell);"),
            None => emit!(code, "if nd_within.z < nd_extent.z {{ kernel(nd_cell); }}"),
        }
        emit!(code, "// Once a driver's loop budget is spent, every later loop runs only once.");
        emit!(code, "var nd_turns = 0u;\nwhile nd_turns < nd_zero + 3u {{ nd_turns++; }}");
        emit!(code, "if nd_turns != 3u {{ nd_raise({}u); }}\n}}\n", self.arrays.len());
    }
}

fn vector(stem: &str) -> String {
    format!("vec3u(nd_params.{stem}2, nd_params.{stem}1, nd_params.{stem}0)")
}
