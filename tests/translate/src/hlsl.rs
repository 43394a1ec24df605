//! Writes HLSL, and finds the functions that it defines twice, which Microsoft's compilers refuse and naga doesn't.

use std::collections::HashSet;

use naga::Module;
use naga::back::hlsl;
use naga::valid::Capabilities;

use crate::aliases::merge_aliases;
use crate::{Result, validate};

/// Each way in which a user's aliases can lead to a helper, beside the same without an alias.
const ALIASED: &str = "
alias Word = u32;
alias Pair = vec2u;
alias Row = array<f32, 2>;
alias Real = f32;
struct Rows { named: Row, plain: array<f32, 2>, of_named: array<Real, 2> }
const NOTHING = Pair();
override SCALE: Real = 2.0;
@group(0) @binding(0) var<storage, read_write> rows: Rows;
@group(0) @binding(1) var<storage, read_write> count: atomic<Word>;
var<workgroup> agreed: Pair;

fn first(row: ptr<function, Row>) -> Real { return (*row)[0]; }

@compute @workgroup_size(1)
fn main(@builtin(workgroup_id) id: vec3u) {
    var row = Row(rows.plain[0], f32());
    let loaded = rows;
    for (var turn = Word(); turn < id.x + u32(); turn++) {
        var fresh: Pair;
        agreed = max(fresh + id.xy, vec2<u32>()) + NOTHING;
    }
    let seen = atomicCompareExchangeWeak(&count, workgroupUniformLoad(&agreed).x, atomicAdd(&count, 1u));
    let plain = array(frexp(loaded.named[1]).fract, bitcast<Real>(seen.old_value));
    rows = Rows(Row(), plain, array<Real, 2>(first(&row), Real()));
    rows.plain = array<f32, 2>();
}";

pub fn write(module: &Module) -> Result<String> {
    let info = validate(module, Capabilities::empty())?;
    let (module, info) = naga::back::pipeline_constants::process_overrides(module, &info, None, &Default::default())?;
    let (mut text, options, pipeline) = Default::default();
    let written = hlsl::Writer::<&mut String>::new(&mut text, &options, &pipeline).write(&module, &info, None)?;
    // A failure in an entry point is reported apart from the module's.
    written.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
    // naga starts a function at the margin, and gives its helpers' parameters the same names each time.
    let mut seen = HashSet::new();
    let mut heads = text.lines().filter(|line| line.starts_with(char::is_alphabetic) && line.ends_with(") {"));
    match heads.find(|head| !seen.insert(*head)) {
        Some(head) => Err(format!("the HLSL defines `{}` twice", head.trim_end_matches(" {")).into()),
        None => Ok(text),
    }
}

pub fn check_aliases() -> Result<()> {
    let module = naga::front::wgsl::parse_str(ALIASED)?;
    if write(&module).is_ok() {
        return Err("aliases no longer show as a fault: either naga is mended, or this check is blind".into());
    }
    write(&merge_aliases(module)).map(drop)
}
