//! Showing users the WGSL that their work becomes.

use std::cell::RefCell;

use super::{Device, Shader};
use crate::error::Result;

thread_local! {
    static CAPTURED: RefCell<Option<Vec<GeneratedShader>>> = const { RefCell::new(None) };
}

/// The WGSL of one kernel. See [`capture_shaders`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GeneratedShader {
    /// Its generator, such as `map` or `reduce`.
    pub name: &'static str,
    /// The whole module. Its text is no stable interface.
    pub source: String,
}

/// Runs `work`, and gives the shader of each kernel that it launched on this thread, once each and cached or not.
/// A deferred array launches none until it is evaluated.
///
/// ```
/// let x = ndgpu::default_device()?.array(&[1.0f32, 2.0], &[2])?;
/// for _ in 0..2 {
///     let (done, shaders) = ndgpu::capture_shaders(|| ndgpu::tanh(&x)?.eval().map(drop));
///     done?;
///     assert_eq!((shaders.len(), shaders[0].name), (1, "map"));
///     assert!(shaders[0].source.contains("fn tanh_f32"));
/// }
/// # Ok::<(), ndgpu::Error>(())
/// ```
pub fn capture_shaders<T>(work: impl FnOnce() -> T) -> (T, Vec<GeneratedShader>) {
    struct Restore(Option<Vec<GeneratedShader>>);
    impl Drop for Restore {
        fn drop(&mut self) {
            CAPTURED.set(self.0.take());
        }
    }
    let outer = Restore(CAPTURED.replace(Some(Vec::new())));
    let (value, shaders) = (work(), CAPTURED.take().unwrap_or_default());
    drop(outer);
    shaders.iter().for_each(|shader| keep(shader.name, &shader.source));
    (value, shaders)
}

pub(super) fn note(shader: &dyn Fn() -> Shader, device: &Device) -> Result<()> {
    if CAPTURED.with_borrow(Option::is_some) {
        let shader = shader();
        keep(shader.name, &shader.link(device)?);
    }
    Ok(())
}

fn keep(name: &'static str, source: &str) {
    CAPTURED.with_borrow_mut(|captured| match captured {
        Some(shaders) if shaders.iter().all(|known| known.source != source) => {
            shaders.push(GeneratedShader { name, source: source.into() })
        }
        _ => {}
    });
}
