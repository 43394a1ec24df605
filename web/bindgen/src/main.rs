//! `ndgpu-bindgen MODULE FOLDER NAME` stands in for the `wasm-bindgen` command, whose version must match the crate's.

use std::error::Error;

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, module, folder, name] = &std::env::args_os().collect::<Vec<_>>()[..] else {
        return Err("usage: ndgpu-bindgen MODULE FOLDER NAME".into());
    };
    let mut bindgen = Bindgen::new();
    bindgen
        .input_path(module)
        .out_name(&name.to_string_lossy())
        .web(true)?
        .typescript(true)
        .omit_default_module_path(false);
    Ok(bindgen.remove_name_section(true).remove_producers_section(true).generate(folder)?)
}
