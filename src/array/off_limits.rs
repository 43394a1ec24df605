//! Arrays whose values are elsewhere for the moment, as a stepper's fields are while it reports its progress.

use std::cell::RefCell;

use super::Array;
use crate::error::{Result, ensure};

thread_local! {
    static OFF_LIMITS: RefCell<Vec<Array>> = const { RefCell::new(Vec::new()) };
}

/// Calls a user's function, in which any use of `arrays` is an error. A read would be stale, and a write lost.
pub(crate) fn without<T>(arrays: &[Array], callback: impl FnOnce() -> T) -> T {
    struct Restore(usize);
    impl Drop for Restore {
        fn drop(&mut self) {
            OFF_LIMITS.with_borrow_mut(|listed| listed.truncate(self.0));
        }
    }
    let _restore = Restore(OFF_LIMITS.with_borrow(Vec::len));
    OFF_LIMITS.with_borrow_mut(|listed| listed.extend_from_slice(arrays));
    callback()
}

impl Array {
    pub(super) fn ensure_usable(&self) -> Result<()> {
        // A thread that is ending has no list, and no stepper either.
        let is_listed = OFF_LIMITS.try_with(|listed| listed.borrow().iter().any(|array| array.may_share_memory(self)));
        ensure!(is_listed != Ok(true), Value, "a stepper's fields cannot be used while it runs; end the run first");
        Ok(())
    }
}
