//! Linux's drivers at exit, which destroys their globals while their threads may still be compiling our shaders.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once, Weak};
use std::time::Duration;

use parking_lot::Mutex;

use super::is_forked;
use crate::device::gpu::Serialized;
use crate::device::{Device, Shared};

/// Longer than any shader takes to compile. It keeps a device that hangs from hanging the process too.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

static DEVICES: Mutex<Vec<Weak<Serialized<Shared>>>> = Mutex::new(Vec::new());
static EXITING: AtomicBool = AtomicBool::new(false);

/// glibc drops the exiting thread's locals before it runs any exit handler. LLVM registers some of those only as
/// it compiles, so they would run before ours.
struct MainThreadGuard;

thread_local! {
    static GUARD: MainThreadGuard = const { MainThreadGuard };
    /// The thread that exits may go on using devices, in the program's own exit handlers.
    static IS_EXEMPT: Cell<bool> = const { Cell::new(false) };
}

impl Drop for MainThreadGuard {
    fn drop(&mut self) {
        // SAFETY: the call takes no argument and cannot fail.
        let thread = unsafe { libc::syscall(libc::SYS_gettid) };
        if u32::try_from(thread) == Ok(std::process::id()) && !is_forked() {
            finish_work();
        }
    }
}

unsafe extern "C" {
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

extern "C" fn at_exit(status: c_int, _: *mut c_void) {
    if !is_forked() {
        return finish_work();
    }
    // The driver's handlers come next, and would join threads that a child doesn't have.
    // SAFETY: a null stream means all of them, and `_exit` may be called at any time.
    unsafe {
        libc::fflush(null_mut());
        libc::_exit(status);
    }
}

/// Stops other threads from starting more work, and waits for what has been submitted.
fn finish_work() {
    if DEVICES.lock().is_empty() {
        return;
    }
    IS_EXEMPT.set(true);
    EXITING.store(true, Ordering::Relaxed);
    let (alive, ended) = std::sync::mpsc::channel::<()>();
    // This thread's locals may be gone, and wgpu needs its own.
    let _ = std::thread::Builder::new().spawn(move || {
        IS_EXEMPT.set(true);
        let devices: Vec<_> = DEVICES.lock().iter().filter_map(Weak::upgrade).map(Device).collect();
        for device in devices {
            let _turn = device.lock();
            let _ = device.0.gpu.wait(None);
        }
        drop(alive);
    });
    let _ = ended.recv_timeout(LONGEST_WAIT);
}

/// Drivers keep pointers to our functions for good, so a library that holds us must not be unloaded.
fn stay_loaded() {
    let mut found = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` fills `found` if it succeeds, and with `RTLD_NOLOAD` nothing new is loaded or run.
    unsafe {
        if libc::dladdr(stay_loaded as *const c_void, found.as_mut_ptr()) != 0 {
            libc::dlopen(found.assume_init().dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE);
        }
    }
}

/// Mesa looks for a Wayland display, and where there can be none, libwayland prints an "error" each time.
fn silence_wayland() {
    type Logger = extern "C" fn(*const c_char, *mut c_void);
    extern "C" fn ignore(_: *const c_char, _: *mut c_void) {}
    if std::env::var_os("XDG_RUNTIME_DIR").is_some_and(|folder| std::path::Path::new(&folder).is_absolute()) {
        return;
    }
    // SAFETY: the names are C strings, null results are checked, and the function has this signature in
    // wayland-client-core.h. The library is never closed.
    unsafe {
        let library = libc::dlopen(c"libwayland-client.so.0".as_ptr(), libc::RTLD_LAZY);
        let set = if library.is_null() { library } else { libc::dlsym(library, c"wl_log_set_handler_client".as_ptr()) };
        if !set.is_null() {
            std::mem::transmute::<*mut c_void, extern "C" fn(Logger)>(set)(ignore);
        }
    }
}

pub fn before_loading_drivers() {
    static PREPARED: Once = Once::new();
    PREPARED.call_once(silence_wayland);
}

/// Handlers run in the reverse order of their registration, so ours is registered again whenever a driver may
/// have added one.
pub fn watch_for_exit(opened: Option<&Device>) {
    stay_loaded();
    note_thread();
    let mut devices = DEVICES.lock();
    devices.retain(|device| device.strong_count() > 0);
    devices.extend(opened.map(|device| Arc::downgrade(&device.0)));
    // SAFETY: the handler ignores its argument, and stays loaded.
    unsafe { on_exit(at_exit, null_mut()) };
}

/// The thread that loads us is nearly always the main one, which may leave all use of devices to others.
// SAFETY: the loader calls each entry of this section as a C function, and ours needs nothing to be initialised.
#[unsafe(link_section = ".init_array")]
#[used]
static ON_LOAD: extern "C" fn() = note_thread;

extern "C" fn note_thread() {
    let _ = GUARD.try_with(|_| ());
}

/// Whether another thread is ending the process.
pub fn is_exiting() -> bool {
    EXITING.load(Ordering::Relaxed) && !IS_EXEMPT.get()
}

/// Lets this thread use devices during exit, for one that has the right to and waits for it.
pub fn exempt_this_thread() {
    IS_EXEMPT.set(true);
}
