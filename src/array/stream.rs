//! Reading a large array in chunks, so that staging memory stays bounded and the host copies one while the next comes.

use std::collections::VecDeque;
use std::ops::Range;

use super::Array;
use crate::device::{CHUNK_BYTES, Download, ensure_not_interrupted};
use crate::error::Result;
use crate::layout::{ByteSet, Order};

/// How many chunks may be on their way at once.
const WINDOW: usize = 3;

/// An array's bytes in C order, as they were when the stream was made.
pub(super) struct Stream {
    /// A copy, while chunks remain to be asked for. It stays deferred, and takes no memory, unless its source is written.
    snapshot: Option<Array>,
    /// The bytes that have yet to be asked for.
    rest: Range<u64>,
    /// The first carries the poison of all, so that an error comes before any bytes do.
    pending: VecDeque<Download>,
}

impl Stream {
    pub fn new(array: &Array) -> Result<Self> {
        let mut dense = array.as_contiguous(Order::C)?;
        if dense.bytes() > WINDOW as u64 * CHUNK_BYTES {
            dense = dense.eval()?.copy()?;
        } else {
            dense.eval()?;
        }
        let mut stream = Self { rest: 0..dense.bytes(), snapshot: Some(dense), pending: VecDeque::new() };
        stream.request()?;
        Ok(stream)
    }

    /// One with no bytes, which ends when `download` does.
    pub fn awaiting(download: Option<Download>) -> Self {
        Self { snapshot: None, rest: 0..0, pending: download.into_iter().collect() }
    }

    fn request(&mut self) -> Result<()> {
        let Some(snapshot) = self.snapshot.take() else { return Ok(()) };
        snapshot.device().enqueue(|queue| {
            let formula = snapshot.storage.formula();
            let region = formula.map_or_else(|| snapshot.region(queue), |copy| Ok(copy.inputs[0].clone()))?;
            let buffer = region.buffer().expect("a copy of an evaluated array reads a buffer");
            let first = if snapshot.size() == 0 { 0 } else { region.dtype.bytes(region.layout.offset as usize) };
            while self.pending.len() < WINDOW {
                let (start, end) = (self.rest.start, self.rest.end.min(self.rest.start + CHUNK_BYTES));
                let checked = ByteSet::range(first + start..first + self.rest.end);
                self.pending.push_back(queue.download(buffer, first + start..first + end, &checked)?);
                self.rest.start = end;
                if self.rest.is_empty() {
                    return Ok(());
                }
            }
            self.snapshot = Some(snapshot.clone());
            Ok(())
        })
    }

    /// The chunk that comes next, unless all have been taken.
    pub fn next_chunk(&self) -> Option<&Download> {
        self.pending.front()
    }

    /// Hands `take` the chunks that have arrived, or if it `waits` all of them. Tells whether that was the last.
    pub fn pump(&mut self, waits: bool, take: &mut dyn FnMut(&[u8])) -> Result<bool> {
        while let Some(chunk) = self.pending.pop_front_if(|chunk| waits || chunk.is_ready()) {
            chunk.finish(take)?;
            self.request()?;
        }
        Ok(self.pending.is_empty())
    }
}

impl Array {
    /// Its bytes in C order, a few mebibytes at a time. If any are poisoned, the first chunk is the error.
    pub(crate) fn chunks(&self) -> Result<impl Iterator<Item = Result<Vec<u8>>> + use<>> {
        let mut stream = Stream::new(self)?;
        Ok(std::iter::from_fn(move || {
            let mut bytes = Vec::new();
            let taken = stream.pending.pop_front()?.finish(&mut |part| bytes.extend_from_slice(part));
            Some(taken.and_then(|()| ensure_not_interrupted()).and_then(|()| stream.request()).map(|()| bytes))
        }))
    }
}
