//! A kernel's WGSL, before it is linked and compiled.

use std::sync::Arc;

use super::{Backend, Device};
use crate::error::{Error, Result, error};
use crate::wgsl::{self, Nesting};

/// Its entry point is `main`. Binding 0 holds its parameters, and the storage buffers follow.
pub(crate) struct Shader {
    /// Ours, and never a user's text: it names files and driver objects.
    pub name: &'static str,
    /// What the engine wrote, without the library.
    pub source: String,
    /// For each storage buffer, whether the shader writes it.
    pub writes: Vec<bool>,
    pub user: Option<UserSource>,
    /// Whether it may run without wgpu's checks. See `Kernel::IS_TRUSTED`.
    pub is_trusted: bool,
}

/// Opens the source of a trusted shader, so that tools which read a dump can compile it as wgpu does.
const TRUSTED: &str = "// Trusted: runs without wgpu's checks.\n";

/// WGSL that a user wrote, with which the module ends.
#[derive(Clone)]
pub(crate) struct UserSource {
    pub text: Arc<str>,
    /// The function that it must define.
    pub entry: &'static str,
}

impl Shader {
    /// The whole module.
    pub(super) fn link(&self, device: &Device) -> Result<String> {
        let (source, info, native_wide) = (wgsl::indent(&self.source), device.info(), device.has_native_f64());
        let module = match &self.user {
            // A browser demands the directive, and naga refuses it.
            None if cfg!(target_family = "wasm") && source.contains("@builtin(subgroup_size)") => {
                "enable subgroups;\n".to_owned() + &wgsl::link(&source, native_wide)
            }
            None if self.is_trusted => wgsl::link(&format!("{TRUSTED}{source}"), native_wide),
            None => wgsl::link(&source, native_wide),
            Some(user) => {
                let nesting = Nesting::on_adapter(&info.name, info.backend == Backend::Gl);
                wgsl::link_user(&user.text, &source, native_wide, nesting)?
            }
        };
        Ok(device.drop_needless_precautions(module))
    }
}

impl UserSource {
    /// Makes an error from a compiler's message, and the byte offsets in the module that it concerns, the most telling
    /// first.
    pub(super) fn explain(&self, module_length: usize, message: &str, offsets: &[usize]) -> Error {
        let Self { text, entry } = self;
        match offsets.iter().find_map(|offset| offset.checked_sub(module_length - text.len())) {
            Some(offset) => error!(Shader, "{message}").at(text, offset),
            None if offsets.is_empty() => error!(Shader, "{message}"),
            None => error!(Shader, "{message} (the source must define `{entry}`, and no declared name may be WGSL's)"),
        }
    }
}
