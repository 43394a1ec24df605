//! Handles that keep no elements alive.

use std::sync::{Arc, Weak};

use super::Array;
use super::storage::Storage;
use crate::dtype::DType;
use crate::layout::Layout;

/// An [`Array`] that lasts only as long as some other handle or view holds its elements.
#[derive(Clone)]
pub struct WeakArray {
    storage: Weak<Storage>,
    dtype: DType,
    layout: Layout,
    is_read_only: bool,
}

impl Array {
    /// A handle to the same view that does not keep its memory.
    ///
    /// ```
    /// let x = ndgpu::default_device()?.array(&[1, 2], &[2])?;
    /// let last = x.slice(ndgpu::s![-1])?.downgrade();
    /// assert_eq!(last.upgrade().unwrap().item::<i32>()?, 2);
    /// drop(x);
    /// assert!(last.upgrade().is_none());
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    #[doc(hidden)]
    pub fn downgrade(&self) -> WeakArray {
        let Array { storage, dtype, layout, is_read_only } = self.clone();
        WeakArray { storage: Arc::downgrade(&storage), dtype, layout, is_read_only }
    }
}

impl WeakArray {
    /// The view, unless its elements have been freed.
    pub fn upgrade(&self) -> Option<Array> {
        let WeakArray { storage, dtype, layout, is_read_only } = self.clone();
        Some(Array { storage: storage.upgrade()?, dtype, layout, is_read_only })
    }
}
