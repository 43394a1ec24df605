//! The WGSL that joins a model's functions to the skeleton in `shaders/sas/`.

use super::definition::{FormFactor, Symmetry};
use super::ladder::margin;
use super::mesh::Layout;
use super::{ParameterKind, Precision, Table};
use crate::wgsl::substitute;

const SKELETON: &str = concat!(
    include_str!("../../shaders/sas/forms.wgsl"),
    include_str!("../../shaders/sas/orientation.wgsl"),
    include_str!("../../shaders/sas/mesh.wgsl"),
);
const SINGLE: &str =
    concat!(include_str!("../../shaders/sas/table_f32.wgsl"), include_str!("../../shaders/sas/waves_f32.wgsl"));
const DOUBLE: &str = include_str!("../../shaders/sas/waves_f64.wgsl");

/// The functions that a model may leave out: a name, the arguments, the result's type, and what stands in for it.
const OPTIONAL: [(&str, &str, &str, &str); 4] = [
    ("form_volume", "p: Parameters", "real", "1.0"),
    ("shell_volume", "p: Parameters", "real", "form_volume(p)"),
    ("radius_effective", "mode: u32, p: Parameters", "real", "0.0"),
    ("valid", "p: Parameters", "bool", "true"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Variant {
    /// Whether the particle has an orientation on a detector. An isotropic model needs only |q|, even in 2-D.
    pub is_2d: bool,
    /// How many q points an invocation takes: 1, 2, 4, 8 or 16.
    pub tile: usize,
}

/// How the functions that a model defines must be declared.
pub(super) fn signatures(form: &FormFactor) -> Vec<String> {
    let components = form.symmetry.components().join(": real, ");
    let defined = OPTIONAL.iter().filter(|(name, ..)| form.outline.functions.contains(*name));
    let others = defined.map(|(name, arguments, result, _)| format!("fn {name}({arguments}) -> {result}"));
    [format!("fn {}({components}: real, p: Parameters) -> real", form.function)].into_iter().chain(others).collect()
}

/// All that follows the model's own code.
pub(super) fn generate(table: &Table, form: &FormFactor, precision: Precision, variant: Variant) -> String {
    let Layout { row, header } = Layout::new(table, form, variant.is_2d);
    let sizes = table.parameters.iter().filter(|parameter| parameter.kind == ParameterKind::Volume).count();
    let (per_root, least) = margin(precision);
    let orientation = match (form.symmetry, variant.is_2d) {
        (Symmetry::Isotropic, _) => "sas_isotropic",
        (Symmetry::Axial, false) => "sas_axial_average",
        (Symmetry::Triaxial, false) => "sas_triaxial_average",
        (Symmetry::Axial, true) => "sas_axial",
        (Symmetry::Triaxial, true) => "sas_triaxial",
    };
    let mut lines = vec![
        format!("\nalias real = {};", precision.wgsl()),
        format!("const SAS_ROW = {row}u;\nconst SAS_HEADER = {header}u;\nconst SAS_AXES = {}u;", 1 + sizes),
        format!("const SAS_IS_2D = {};\nconst SAS_IS_AMPLITUDE = {};", variant.is_2d, form.has_amplitude()),
        format!("const SAS_QUADRANTS = {}u;", quadrants(table)),
        format!("const SAS_MARGIN = vec2f({per_root:?}, {least:?});"),
        format!("fn sas_oriented(view: SasView, row: u32, p: Parameters) -> SasSums {{"),
        format!("    return {orientation}(view, row, p);\n}}"),
        parameters(table),
        tiles(form, variant.tile),
    ];
    for (name, arguments, result, value) in OPTIONAL {
        if !form.outline.functions.contains(name) {
            lines.push(format!("fn {name}({arguments}) -> {result} {{ return {value}; }}"));
        }
    }
    let mut first = 0;
    for count in &form.outline.gauss_rules {
        lines.push(format!("fn gauss{count}(i: u32) -> Node {{ return sas_gauss({first}u, {count}u, i); }}"));
        first += count;
    }
    lines.push(format!("const SAS_LADDER = {first}u;"));
    lines.extend([if precision == Precision::Single { SINGLE } else { DOUBLE }, SKELETON].map(String::from));
    lines.join("\n")
}

/// How many quarter turns about the c axis an average covers.
pub(super) fn quadrants(table: &Table) -> usize {
    if table.mirror_symmetric { 1 } else { 4 }
}

/// The struct, and how it is read from a set's header and from a row of the mesh.
fn parameters(table: &Table) -> String {
    let (mut fields, mut fixed, mut sizes) = (String::new(), Vec::new(), Vec::new());
    for parameter in &table.parameters {
        let name = &parameter.name;
        fields += &format!("    {name}: real,\n");
        let (lines, first) =
            if parameter.kind == ParameterKind::Volume { (&mut sizes, 1) } else { (&mut fixed, Layout::COUNTS) };
        lines.push(format!("    p.{name} = sas_mesh[at + {}u];\n", first + lines.len()));
    }
    if fields.is_empty() {
        fields += "    sas_nothing: real,\n";
    }
    format!(
        "struct Parameters {{\n{fields}}}\n\
         fn sas_fixed(at: u32) -> Parameters {{\n    var p: Parameters;\n{}    return p;\n}}\n\
         fn sas_sized(fixed: Parameters, at: u32) -> Parameters {{\n    var p = fixed;\n{}    return p;\n}}",
        fixed.concat(),
        sizes.concat(),
    )
}

/// A tile holds a number for each of an invocation's q points: a scalar, a vector, or a matrix of vectors. All three
/// can be added and scaled, and the functions here do the rest.
fn tiles(form: &FormFactor, tile: usize) -> String {
    let (kind, lanes): (String, Vec<String>) = match tile {
        1 => ("real".into(), vec![String::new()]),
        2 | 4 => (format!("vec{tile}<real>"), (0..tile).map(|lane| format!("[{lane}]")).collect()),
        _ => (
            format!("mat{}x4<real>", tile / 4),
            (0..tile).map(|lane| format!("[{}][{}]", lane / 4, lane % 4)).collect(),
        ),
    };
    // Repeats the code for each lane, whose number is `LANE`. `A`, `B` and `C` are its parts of the tiles `a`, `b`
    // and `c`.
    let each = |code: &str| -> String {
        let copy = |(number, lane): (usize, &String)| {
            let [a, b, c] = ["a", "b", "c"].map(|tile| format!("{tile}{lane}"));
            substitute(code, &[("LANE", &format!("{number}u")), ("A", &a), ("B", &b), ("C", &c)])
        };
        lanes.iter().enumerate().map(copy).collect()
    };
    let components = match form.symmetry {
        Symmetry::Isotropic => "A",
        Symmetry::Axial => "A, C",
        Symmetry::Triaxial => "A, B, C",
    };
    let tile_of = |signature: &str, lane: &str| {
        format!("fn {signature} -> SasTile {{\n    return SasTile({});\n}}", each(&format!("{lane}, ")))
    };
    [
        format!("const SAS_TILE = {tile}u;\nalias SasTile = {kind};"),
        tile_of("sas_load(at: u32)", "sas_q[at + LANE]"),
        tile_of("sas_squares(a: SasTile)", "A * A"),
        tile_of("sas_lengths(a: SasTile, b: SasTile)", "sqrt(A * A + B * B)"),
        tile_of(
            "sas_model(a: SasTile, b: SasTile, c: SasTile, p: Parameters)",
            &format!("{}({components}, p)", form.function),
        ),
        format!("fn sas_store(at: u32, a: SasTile) {{\n{}}}", each("    sas_partials[at + LANE] = A;\n")),
        format!(
            "fn sas_largest(a: SasTile) -> f32 {{\n    var most = 0.0;\n{}    return most;\n}}",
            each("    most = max(most, f32(A));\n")
        ),
    ]
    .join("\n")
}
