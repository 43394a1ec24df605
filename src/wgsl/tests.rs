use super::library::{EMULATED, FILES, NATIVE, link};
use super::linker::Library;

fn library(text: &str, native_wide: bool) -> Library {
    Library::parse(&[("test.wgsl", text)], native_wide).unwrap()
}

fn mistake_in(text: &str) -> String {
    Library::parse(&[("test.wgsl", text)], false).err().unwrap()
}

#[test]
fn links_what_is_needed_in_the_library_order_and_then_the_source() {
    let text = "const A = 1;\nconst UNUSED = 2;\nstruct S { x: i32 };\nfn f() -> S { return S(A); }";
    let source = "fn main() { _ = f().UNUSED; /* UNUSED /* nested */ UNUSED */ } // UNUSED";
    let expected = format!("const A = 1;\nstruct S {{ x: i32 }}\nfn f() -> S {{ return S(A); }}\n{source}");
    assert_eq!(library(text, false).link(source), expected);
}

#[test]
fn the_source_replaces_library_items() {
    let library = library("const A = 1; const B = A; const C = 3; fn f() -> i32 { return B + C; }", false);
    let source = "@group(0) @binding(0) var<storage, read> B: i32; fn main() { let C = f(); }";
    assert_eq!(library.link(source), format!("const C = 3;\nfn f() -> i32 {{ return B + C; }}\n{source}"));
}

#[test]
fn directives_move_to_the_top_and_keep_the_source_in_place() {
    let linked = library("const A = 1;", true).link("enable f16;\nconst B = A;");
    assert_eq!(linked, "enable wgpu_f64;\nenable f16;\nconst A = 1;\n           \nconst B = A;");
}

#[test]
fn broken_source_is_left_for_the_compiler() {
    for source in ["", "}}};", "fn", "var<", "fn é( {", "/* open", "/*/", "\u{2028}"] {
        assert_eq!(link(source, false), source);
    }
}

#[test]
fn lists_zip_nest_and_end() {
    let text = "//! for T in c64 bool; R in f32 u8\n//! for OP in add sub\nfn OP_T_R(TT: T) {}\n//! once\nconst T = 1;";
    let library = library(text, false);
    let mut names: Vec<_> = library.names().collect();
    names.sort_unstable();
    assert_eq!(names, ["T", "add_bool_u8", "add_c64_f32", "sub_bool_u8", "sub_c64_f32"]);
    assert!(
        library.link("add_c64_f32 sub_bool_u8").starts_with("fn add_c64_f32(TT: C64) {}\nfn sub_bool_u8(TT: Bool)")
    );
}

#[test]
fn each_mode_has_its_own_sections_and_literals() {
    let text = "//! only native\nconst A = lit_f64(-0.1);\n//! only emulated\nconst A = lit_f64( -0.1 );";
    assert_eq!(library(text, true).link("A"), "enable wgpu_f64;\nconst A = (-0.1lf);\nA");
    assert_eq!(library(text, false).link("A"), "const A = vec2u(0x9999999au, 0xbfb99999u);\nA");
}

#[test]
fn the_largest_f32_is_written_so_that_chromium_accepts_it() {
    let linked = library("const A = lit_f32(3.4028235e38) / lit_f32(2);", false).link("A");
    assert_eq!(linked, "const A = 3.4028234663852886e38f / 2.0f;\nA");
}

#[test]
fn mistakes_in_the_library_name_their_file() {
    assert_eq!(mistake_in("const A = 1; fn A() {}"), "test.wgsl: `A` is defined twice");
    assert_eq!(mistake_in("//! for T in a b; R in c\n"), "test.wgsl: bad directive `for T in a b; R in c`");
    assert_eq!(mistake_in("const A = lit_f32(1e39);"), "test.wgsl: `lit_f32(1e39);` needs a finite decimal number");
}

#[test]
fn every_file_is_listed() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/math")).unwrap() {
        let name = entry.unwrap().file_name();
        assert!(FILES.iter().any(|file| file.0 == name), "{name:?} is missing from FILES");
    }
}

#[test]
fn every_item_is_valid_wgsl_in_both_modes() {
    use wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};

    let wide = Capabilities::FLOAT64 | Capabilities::SHADER_INT64;
    for (library, capabilities) in [(&*NATIVE, wide), (&*EMULATED, Capabilities::empty())] {
        let mentions = library.names().collect::<Vec<_>>().join(" ");
        let linked = library.link(&mentions);
        let source = linked.strip_suffix(&mentions).unwrap();
        let module = wgpu::naga::front::wgsl::parse_str(source)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
        if let Err(error) = Validator::new(ValidationFlags::all(), capabilities).validate(&module) {
            panic!("{}", error.emit_to_string(source));
        }
    }
}

#[test]
fn bare_text_keeps_its_code_and_its_directives() {
    const TEXT: &str = "//! for T in f32\n// Why.\nfn f() {\n    a / b; // Because /x/.\n}";
    let (bytes, length) = super::text::bare::<{ TEXT.len() }>(TEXT);
    assert_eq!(str::from_utf8(&bytes[..length]), Ok("//! for T in f32\n\nfn f() {\na / b; \n}"));
}
