//! Reference-counted handles. A handle is a serial number in a registry and is never dereferenced, so one that is
//! released, made up or of the wrong type is an error and not undefined behaviour.

use std::any::Any;
use std::collections::HashMap;
use std::collections::hash_map::Entry::Vacant;
use std::ffi::c_void;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};

use ndgpu::{Error, ErrorKind, Result};
use parking_lot::Mutex;

use crate::status::{guard, invalid, ndgpu_status};

/// An opaque C type, and the object that stands behind a pointer to it. No two share a type of object.
pub(crate) trait Handle {
    type Object: Any + Send + Sync;
    /// The C type's name.
    const NAME: &str;
}

/// `handle!(ndgpu_array => Array)` ties an opaque type to its object.
macro_rules! handle {
    ($name:ident => $object:ty) => {
        impl $crate::handle::Handle for $name {
            type Object = $object;
            const NAME: &str = stringify!($name);
        }
    };
}

pub(crate) use handle;

type Object = Arc<dyn Any + Send + Sync>;

struct Entry {
    object: Object,
    type_name: &'static str,
    references: u64,
}

struct Registry {
    entries: HashMap<usize, Entry>,
    first: usize,
    next: usize,
}

/// Handles look like aligned addresses, for languages that keep tags in a pointer's spare bits.
const SPACING: usize = 16;

static REGISTRY: LazyLock<Mutex<Registry>> = LazyLock::new(|| {
    // A random start keeps two copies of the library in one process from accepting each other's handles.
    let lowest = 1usize << (usize::BITS * 45 / 64);
    let first = lowest + RandomState::new().hash_one(0) as usize % lowest / SPACING * SPACING;
    Mutex::new(Registry { entries: HashMap::new(), first, next: first })
});

impl Registry {
    fn entry(&mut self, handle: usize, name: &str) -> Result<&mut Entry> {
        let was_issued = (self.first..self.next).contains(&handle) && handle.is_multiple_of(SPACING);
        self.entries.get_mut(&handle).ok_or_else(|| match handle {
            0 => invalid(format!("`{name}` is null")),
            _ if was_issued => Error::new(ErrorKind::Destroyed, format!("`{name}` was released")),
            _ => invalid(format!("`{name}` is not a handle of this library")),
        })
    }
}

/// A new handle with one reference.
pub(crate) fn register<H: Handle>(object: H::Object) -> *mut H {
    let entry = Entry { object: Arc::new(object), type_name: H::NAME, references: 1 };
    let mut registry = REGISTRY.lock();
    loop {
        let handle = registry.next;
        // Only 32-bit numbers ever come round again.
        registry.next = handle.checked_add(SPACING).unwrap_or(registry.first);
        if let Vacant(place) = registry.entries.entry(handle) {
            place.insert(entry);
            return std::ptr::without_provenance_mut(handle);
        }
    }
}

/// The object behind a handle of any type, and that type's name. `name` is the argument's, for messages.
pub(crate) fn get_any(handle: *const c_void, name: &str) -> Result<(Object, &'static str)> {
    REGISTRY.lock().entry(handle.addr(), name).map(|entry| (entry.object.clone(), entry.type_name))
}

/// The object behind a handle. It outlives a release by another thread.
pub(crate) fn get<H: Handle>(handle: *mut H, name: &str) -> Result<Arc<H::Object>> {
    let (object, found) = get_any(handle.cast(), name)?;
    object.downcast().map_err(|_| invalid(format!("`{name}` is an {found}, not an {}", H::NAME)))
}

/// Adds a reference to a handle of any type.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_retain(handle: *mut c_void) -> ndgpu_status {
    guard(|| REGISTRY.lock().entry(handle.addr(), "handle").map(|entry| entry.references += 1))
}

/// Drops a reference to a handle of any type. Like `free`, it accepts NULL.
/// Objects keep alive what they need, so handles can be released in any order.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_release(handle: *mut c_void) -> ndgpu_status {
    guard(|| {
        if handle.is_null() {
            return Ok(());
        }
        let mut registry = REGISTRY.lock();
        let entry = registry.entry(handle.addr(), "handle")?;
        entry.references -= 1;
        let last = (entry.references == 0).then(|| registry.entries.remove(&handle.addr()));
        // Dropping an object may wait for a device, which must not hold up other threads.
        drop(registry);
        drop(last);
        Ok(())
    })
}

/// How many handles are alive in the process, for finding leaks.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_live_handles() -> usize {
    REGISTRY.lock().entries.len()
}
