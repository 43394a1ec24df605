//! Tells a user what was fused, and why a kernel ends where it does.

use std::cell::RefCell;
use std::fmt::{Arguments, Write};

thread_local! {
    static LINES: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs `work`, and gives a line for each unit of work that it queued on this thread, with its fused formula. Where an
/// array was stored that could have been fused into its reader, the next line says why. The text is no stable interface.
///
/// ```
/// let x = ndgpu::exp(ndgpu::default_device()?.array(&[1.0f32, 2.0], &[2])?)?;
/// let (totals, text) = ndgpu::explain(|| x.sum(..).and(x.max(..)));
/// totals?;
/// assert!(text.contains("exp(x0)") && text.contains("stored, since"), "{text}");
/// # Ok::<(), ndgpu::Error>(())
/// ```
pub fn explain<T>(work: impl FnOnce() -> T) -> (T, String) {
    struct Restore(Option<String>);
    impl Drop for Restore {
        fn drop(&mut self) {
            LINES.set(self.0.take());
        }
    }
    let outer = Restore(LINES.replace(Some(String::new())));
    let (value, lines) = (work(), LINES.take().unwrap_or_default());
    drop(outer);
    LINES.with_borrow_mut(|outer| outer.as_mut().map(|outer| outer.push_str(&lines)));
    (value, lines)
}

/// Adds a line to the log, and to any explanation.
pub(crate) fn note(line: Arguments) {
    log::trace!(target: "ndgpu::work", "{line}");
    LINES.with_borrow_mut(|lines| lines.as_mut().map(|lines| writeln!(lines, "{line}")));
}
