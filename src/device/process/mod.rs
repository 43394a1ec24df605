//! Surviving the process's `fork` and `exit`, which drivers don't.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod linux;

use std::sync::atomic::{AtomicBool, Ordering};

use super::Device;
use crate::error::{Result, ensure};

/// A forked child has the driver's locks and objects, but not its threads.
static FORKED: AtomicBool = AtomicBool::new(false);

/// Whether this process was forked from one that had loaded a driver. Every use of a device is then an error.
pub fn is_forked() -> bool {
    cfg!(unix) && FORKED.load(Ordering::Relaxed)
}

/// Gives an error in a process that [`is_forked`].
pub fn ensure_not_forked() -> Result<()> {
    ensure!(
        !is_forked(),
        Device,
        "ndgpu cannot be used in a process that was forked after a device was opened; start a fresh process, as with \
         multiprocessing's 'spawn' or 'forkserver' start method"
    );
    Ok(())
}

/// Call it when adapters have been listed, or a device has been opened.
pub(super) fn after_loading_drivers(opened: Option<&Device>) {
    watch_for_exit(opened);
    #[cfg(unix)]
    {
        static WATCHING: std::sync::Once = std::sync::Once::new();
        extern "C" fn in_child() {
            FORKED.store(true, Ordering::Relaxed);
        }
        // SAFETY: the handler only stores to an atomic, which a child of a threaded process may do.
        WATCHING.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub(super) use linux::*;

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub(super) use elsewhere::*;

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
mod elsewhere {
    pub fn before_loading_drivers() {}

    pub fn watch_for_exit(_: Option<&crate::Device>) {}

    #[cfg(not(target_family = "wasm"))]
    pub fn exempt_this_thread() {}

    pub fn is_exiting() -> bool {
        false
    }
}
