//! Stopping a long call from another thread.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Result, ensure};

thread_local! {
    static WATCHED: RefCell<Option<Interrupt>> = const { RefCell::new(None) };
}

/// A signal that stops long work between two dispatches, as Ctrl-C should. Clones are the same signal.
///
/// The interrupted call returns [`ErrorKind::Interrupted`](crate::ErrorKind::Interrupted). Its destination may be
/// partly written; every other array is as it was, and the device stays usable.
///
/// ```
/// let x = ndgpu::default_device()?.array(&[1.0f32, 2.0], &[2])?;
/// let interrupt = ndgpu::Interrupt::default();
/// interrupt.raise();
/// assert_eq!(interrupt.watch(|| x.assign(0)).unwrap_err().kind(), ndgpu::ErrorKind::Interrupted);
/// assert_eq!(x.sum(..)?.item::<f32>()?, 3.0);
/// # Ok::<(), ndgpu::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Stops the work that watches this signal, now or later.
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Runs `work`, during which this thread's operations heed the signal.
    pub fn watch<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Restore(Option<Interrupt>);
        impl Drop for Restore {
            fn drop(&mut self) {
                WATCHED.set(self.0.take());
            }
        }
        let _restore = Restore(WATCHED.replace(Some(self.clone())));
        work()
    }
}

pub(crate) fn ensure_not_interrupted() -> Result<()> {
    let raised = WATCHED.with_borrow(|watched| watched.as_ref().is_some_and(|signal| signal.0.load(Ordering::Relaxed)));
    ensure!(!raised, Interrupted, "the work was interrupted");
    Ok(())
}
