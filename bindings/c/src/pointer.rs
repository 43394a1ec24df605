//! Reading and writing through the caller's pointers. Each function needs a pointer that is null, misaligned, or
//! valid for what it reads or writes. `name` is the argument's, for messages.

#![deny(unsafe_op_in_unsafe_fn)]

use std::ffi::{CStr, c_char};

use ndgpu::{Axes, Error, ErrorKind, MAX_RANK, Result};

use crate::handle::{Handle, register};
use crate::status::{guard_as, invalid, ndgpu_status};

/// No list of arguments is this long, so such a count is a negative number or garbage.
const MAX_COUNT: usize = 1 << 24;

pub(crate) fn check<T>(pointer: *const T, name: &str) -> Result<()> {
    match () {
        () if pointer.is_null() => Err(invalid(format!("`{name}` is null"))),
        () if !pointer.is_aligned() => Err(invalid(format!("`{name}` is misaligned"))),
        () => Ok(()),
    }
}

fn check_list<T>(items: *const T, count: usize, name: &str) -> Result<()> {
    match count {
        0 => Ok(()),
        1..=MAX_COUNT => check(items, name),
        _ => Err(invalid(format!("`{name}` cannot have {count} items"))),
    }
}

/// `count` items. An empty list may be null.
pub(crate) unsafe fn list<'a, T>(items: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    check_list(items, count, name)?;
    // SAFETY: it is aligned and not null, and the caller vouches for `count` items.
    Ok(if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(items, count) } })
}

/// A list with at most one item for each axis of an array.
pub(crate) unsafe fn per_axis<'a, T>(items: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count > MAX_RANK {
        return Err(Error::new(ErrorKind::Shape, format!("`{name}` has {count} axes, but the limit is {MAX_RANK}")));
    }
    // SAFETY: the contract is the same.
    unsafe { list(items, count, name) }
}

/// A list of axes, or all of them for a count of `NDGPU_ALL_AXES`.
pub(crate) unsafe fn to_axes(axes: *const isize, count: usize) -> Result<Axes> {
    // SAFETY: the contract is the same.
    if count == usize::MAX { Ok((..).into()) } else { unsafe { per_axis(axes, count, "axes") }.map(Axes::from) }
}

/// UTF-8 that ends in a zero byte.
pub(crate) unsafe fn text<'a>(text: *const c_char, name: &str) -> Result<&'a str> {
    check(text, name)?;
    // SAFETY: it is not null, and the caller vouches for the zero at its end.
    unsafe { CStr::from_ptr(text) }.to_str().map_err(|_| invalid(format!("`{name}` is not UTF-8")))
}

/// Fills the start of a list that has room for `capacity` items.
pub(crate) unsafe fn write_list<T: Copy>(items: &[T], out: *mut T, capacity: usize, name: &str) -> Result<()> {
    if capacity < items.len() {
        return Err(invalid(format!("`{name}` has room for {capacity} items, but needs {}", items.len())));
    }
    if !items.is_empty() {
        check(out, name)?;
        // SAFETY: it is aligned and not null, the caller vouches for the room, and `items` is our own memory.
        unsafe { out.copy_from_nonoverlapping(items.as_ptr(), items.len()) };
    }
    Ok(())
}

/// Hands out text as `snprintf` does: cut to fit, with the whole length in `length` unless that is null.
pub(crate) unsafe fn write_text(text: &str, buffer: *mut c_char, capacity: usize, length: *mut usize) -> Result<()> {
    if capacity > 0 {
        let kept = [&text.as_bytes()[..text.floor_char_boundary(capacity - 1)], &[0]].concat();
        // SAFETY: the caller vouches for `capacity` bytes.
        unsafe { write_list(&kept, buffer.cast(), capacity, "buffer") }?;
    }
    // SAFETY: the caller vouches for one item.
    if length.is_null() { Ok(()) } else { unsafe { write_list(&[text.len()], length, 1, "length") } }
}

/// The body of a function that gives a plain value. `out` is checked first, and written only on success.
pub(crate) unsafe fn give<T: Copy, Body: FnOnce() -> Result<T>>(out: *mut T, body: Body) -> ndgpu_status {
    guard_as::<Body>(|| {
        check(out, "out")?;
        // SAFETY: the caller vouches for one item.
        unsafe { write_list(&[body()?], out, 1, "out") }
    })
}

/// The body of a function that gives a new handle.
pub(crate) unsafe fn create<H: Handle, Body>(out: *mut *mut H, body: Body) -> ndgpu_status
where
    Body: FnOnce() -> Result<H::Object>,
{
    guard_as::<Body>(|| {
        check(out, "out")?;
        // SAFETY: the caller vouches for one item.
        unsafe { write_list(&[register(body()?)], out, 1, "out") }
    })
}

/// The body of a function that gives exactly `count` new handles.
pub(crate) unsafe fn create_several<H: Handle, Body>(out: *mut *mut H, count: usize, body: Body) -> ndgpu_status
where
    Body: FnOnce() -> Result<Vec<H::Object>>,
{
    guard_as::<Body>(|| {
        check_list(out, count, "out")?;
        let objects = body()?;
        if objects.len() != count {
            return Err(invalid(format!("the number of results is {}, but `out` has {count}", objects.len())));
        }
        // SAFETY: the caller vouches for `count` items.
        unsafe { write_list(&objects.into_iter().map(register).collect::<Vec<_>>(), out, count, "out") }
    })
}

/// The body of a function that gives at most `capacity` new handles, and their number in `count` unless that is null.
pub(crate) unsafe fn create_up_to<H: Handle, Body>(
    out: *mut *mut H,
    capacity: usize,
    count: *mut usize,
    body: Body,
) -> ndgpu_status
where
    Body: FnOnce() -> Result<Vec<H::Object>>,
{
    guard_as::<Body>(|| {
        check(out, "out")?;
        let objects = body()?;
        if objects.len() > capacity {
            return Err(invalid(format!("`out` has room for {capacity} results, but needs {}", objects.len())));
        }
        if !count.is_null() {
            // SAFETY: the caller vouches for one item.
            unsafe { write_list(&[objects.len()], count, 1, "out_count") }?;
        }
        // SAFETY: the caller vouches for `capacity` items.
        unsafe { write_list(&objects.into_iter().map(register).collect::<Vec<_>>(), out, capacity, "out") }
    })
}
