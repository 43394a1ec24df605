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
    pub fn downgrade(&self) -> WeakArray {
        WeakArray { storage: Arc::downgrade(&self.storage), dtype: self.dtype, layout: self.layout.clone() }
    }
}

impl WeakArray {
    /// The view, unless its elements have been freed.
    pub fn upgrade(&self) -> Option<Array> {
        Some(Array { storage: self.storage.upgrade()?, dtype: self.dtype, layout: self.layout.clone() })
    }
}
