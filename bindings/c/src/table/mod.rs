//! Versions, and the table through which a plug-in calls its host's copy of the library.

use std::ffi::c_char;

mod functions;

/// The version of this header: major * 1000000 + minor * 1000 + patch.
pub const NDGPU_VERSION_NUMBER: u32 = 1000;
/// The number in the shared library's name. It changes only if a function or a layout does.
pub const NDGPU_ABI_VERSION: u32 = 1;

/// Every function as a pointer. ndgpu_api.h has its members.
pub struct ndgpu_api;

/// The layout behind [`ndgpu_api`].
#[repr(C)]
struct Table {
    abi_version: u32,
    function_count: u32,
    functions: [*const (); functions::COUNT],
}

// SAFETY: it is never written, and points only to code.
unsafe impl Sync for Table {}

static TABLE: Table =
    Table { abi_version: NDGPU_ABI_VERSION, function_count: functions::COUNT as u32, functions: functions::ALL };

/// The table of this library's functions, to hand to a plug-in. It is never freed.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_get_api() -> *const ndgpu_api {
    (&raw const TABLE).cast()
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// The library's NDGPU_VERSION_NUMBER, which may be later than the header's.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_version_number() -> u32 {
    NDGPU_VERSION_NUMBER
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_version_number_is_the_package_s() {
        let parts = [env!("CARGO_PKG_VERSION_MAJOR"), env!("CARGO_PKG_VERSION_MINOR"), env!("CARGO_PKG_VERSION_PATCH")];
        let number = parts.iter().fold(0, |number, part| number * 1000 + part.parse::<u32>().unwrap());
        assert_eq!(super::NDGPU_VERSION_NUMBER, number);
    }
}
