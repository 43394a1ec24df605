//! Storage that is too large for one wgpu buffer, and so lies in several parts.
//!
//! All else counts its bytes as if they were one run. Here those counts become places in the parts, and a binding that
//! crosses a seam gets a buffer to stand in for it. The splitter keeps such bindings few and small.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::batch::{Batcher, Binding};
use super::encode::{BoundRange, Command};
use super::{Buffer, Device};
use crate::error::Result;

impl Buffer {
    pub fn has_seams(&self) -> bool {
        self.part_bytes() < self.bytes()
    }

    /// The starts of parts that lie inside these bytes.
    pub fn seams(&self, bytes: Range<u64>) -> impl Iterator<Item = u64> + use<> {
        let part = self.part_bytes();
        (bytes.start / part + 1..bytes.end.div_ceil(part)).map(move |number| number * part)
    }

    /// Where these bytes lie, in order.
    pub(super) fn locate(&self, bytes: Range<u64>) -> impl Iterator<Item = BoundRange> {
        let part = self.part_bytes();
        (bytes.start / part..bytes.end.div_ceil(part)).map(move |number| {
            let start = number * part;
            let bytes = bytes.start.saturating_sub(start)..part.min(bytes.end - start);
            BoundRange { buffer: self.part(number as usize), bytes }
        })
    }
}

/// What a dispatch really binds, and the copies that go before and after it.
#[derive(Default)]
pub(super) struct Bound {
    pub ranges: SmallVec<[BoundRange; 4]>,
    pub before: Vec<Command>,
    pub after: Vec<Command>,
    /// They may return to the pool once the commands are in the batch, since the queue runs in order.
    pub stand_ins: Vec<Arc<Buffer>>,
}

impl Bound {
    pub fn new(device: &Device, batcher: &mut Batcher, bindings: &[Binding]) -> Result<Self> {
        let mut bound = Self::default();
        for Binding { buffer, bytes, writes } in bindings {
            if !buffer.has_seams() {
                bound.ranges.push(BoundRange { buffer: buffer.part(0), bytes: bytes.clone() });
            } else if buffer.seams(bytes.clone()).next().is_none() {
                bound.ranges.extend(buffer.locate(bytes.clone()));
            } else {
                let (stand_in, mut end) = (Buffer::allocate(device, batcher, bytes.end - bytes.start)?, 0);
                for own in buffer.locate(bytes.clone()) {
                    let copy = BoundRange { buffer: stand_in.part(0), bytes: end..end + own.length() };
                    end = copy.bytes.end;
                    // A kernel may write only some of what it binds, so even an output is copied in.
                    bound.after.extend(writes.then(|| Command::Copy { from: copy.clone(), to: own.clone() }));
                    bound.before.push(Command::Copy { from: own, to: copy });
                }
                bound.ranges.push(BoundRange { buffer: stand_in.part(0), bytes: 0..end });
                bound.stand_ins.push(stand_in);
            }
        }
        Ok(bound)
    }
}
