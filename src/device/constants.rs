//! Buffers whose contents depend only on a key, such as the twiddle factors of a transform, kept under a bound.
//!
//! They are buffers and not arrays, since an array would keep its own device alive.

use std::num::NonZeroUsize;
use std::sync::Arc;

use lru::LruCache;
use parking_lot::Mutex;

use super::{Buffer, Device, Key};
use crate::layout::ByteSet;

const MAX_BUFFERS: NonZeroUsize = NonZeroUsize::new(256).unwrap();
const MAX_BYTES: u64 = 128 << 20;

pub(super) struct Constants(Mutex<LruCache<Key, Arc<Buffer>>>);

impl Default for Constants {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(MAX_BUFFERS)))
    }
}

impl Constants {
    pub fn clear(&self) {
        self.0.lock().clear();
    }
}

impl Device {
    /// The buffer that is kept under `key`, unless the work that filled it is known to have failed.
    pub(crate) fn constant(&self, key: &Key) -> Option<Arc<Buffer>> {
        let buffer = self.0.constants.0.lock().get(key)?.clone();
        buffer.dependencies_of(&ByteSet::all()).failure().is_none().then_some(buffer)
    }

    /// Keeps a buffer that nothing will write again, if it is under the bound, in place of the least recently used.
    pub(crate) fn keep_constant(&self, key: Key, buffer: &Arc<Buffer>) {
        if buffer.bytes() > MAX_BYTES {
            return;
        }
        let mut kept = self.0.constants.0.lock();
        kept.put(key, buffer.clone());
        while kept.iter().map(|(_, buffer)| buffer.bytes()).sum::<u64>() > MAX_BYTES {
            kept.pop_lru();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::status::{Dependencies, Status};
    use crate::error::error;

    fn keep(device: &Device, name: &str, bytes: u64) -> Arc<Buffer> {
        let buffer = device.enqueue(|queue| queue.allocate(bytes)).unwrap();
        device.keep_constant(Key::new(&name), &buffer);
        buffer
    }

    #[test]
    fn the_least_recently_used_and_the_failed_are_forgotten() {
        let device = Device::options().open().unwrap();
        let has = |name: &str| device.constant(&Key::new(&name)).is_some();
        let first = keep(&device, "first", 64);
        keep(&device, "second", MAX_BYTES / 2);
        assert!(has("second") && has("first"));
        keep(&device, "third", MAX_BYTES / 2);
        assert!(has("first") && !has("second") && has("third"));

        let failed = Status::default();
        failed.settle(Err(error!(Device, "its batch was refused")));
        first.poison().mark(&ByteSet::all(), &Dependencies::from(&failed));
        assert!(!has("first"));
    }

    #[test]
    fn constants_do_not_keep_their_device_alive() {
        let device = Device::options().open().unwrap();
        keep(&device, "table", 64);
        let shared = Arc::downgrade(&device.0);
        drop(device);
        assert!(shared.upgrade().is_none());
    }
}
