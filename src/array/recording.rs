//! Capturing a sequence of operations, to run it again with no planning and no allocation.

use std::fmt;

use crate::device::{Device, Queue, Tape};
use crate::error::{Error, Result, error};

/// Operations that [`Device::capture`] saw. It keeps the memory of every array that they use.
///
/// ```
/// let device = ndgpu::default_device()?;
/// let x = device.array(&[1.0f32, 3.0], &[2])?;
/// let (doubling, ()) = device.capture(|| x.assign(&x * 2))?; // Capturing runs it once.
/// doubling.replay()?;
/// assert_eq!(x.to_vec::<f32>()?, [4.0, 12.0]);
///
/// assert!(device.capture(|| x.to_vec::<f32>()).is_err_and(|error| error.kind() == ndgpu::ErrorKind::Value));
/// # Ok::<(), ndgpu::Error>(())
/// ```
///
/// # Errors
///
/// [`Device::capture`] returns [`Value`](crate::ErrorKind::Value) for work that a replay could not repeat, such as
/// reading an array or drawing random numbers. If a replay fails, reading what it had yet to write returns its error.
pub struct Recording {
    device: Device,
    tape: Tape,
}

/// Ends a capture whose work has failed or panicked.
struct Capturing<'a>(&'a Device);

impl Drop for Capturing<'_> {
    fn drop(&mut self) {
        let _ = self.0.enqueue(|queue| Ok(queue.taping().close()));
    }
}

impl Device {
    /// Runs `work`, and records what this thread does on the device meanwhile.
    ///
    /// A replay reads the same arrays as they are by then, and writes the same arrays, including those that `work`
    /// made. Shapes, numbers and host data stay as they were. Reading an array, drawing random numbers, and using a
    /// `Map` view or another device are errors inside `work`.
    ///
    /// ```
    /// let device = ndgpu::default_device()?;
    /// let x = device.array(&[1.0f32, 2.0], &[2])?;
    /// let (recording, norm) = device.capture(|| (&x * &x).sum(..))?;
    /// x.assign(3)?;
    /// recording.replay()?;
    /// assert_eq!(norm.item::<f32>()?, 18.0);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn capture<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<(Recording, T)> {
        let in_capture = |error: Error| error.during("capture");
        self.enqueue(|queue| queue.taping().open()).map_err(in_capture)?;
        let _capturing = Capturing(self);
        let value = work()?;
        let finish = |queue: &mut Queue| {
            queue.taping().deferred().iter().try_for_each(|array| array.compute(queue))?;
            queue.taping().close().ok_or_else(|| error!(Value, "it ended on another thread"))
        };
        let tape = self.enqueue(finish).map_err(in_capture)?;
        Ok((Recording { device: self.clone(), tape }, value))
    }
}

impl Recording {
    /// Queues the operations again. If that fails midway, what it had yet to write is poisoned.
    pub fn replay(&self) -> Result<()> {
        self.device.enqueue(|queue| self.tape.replay(queue)).map_err(|error| error.during("replay"))
    }

    /// The dispatches in one replay.
    pub fn dispatches(&self) -> usize {
        self.tape.dispatches().count()
    }

    /// Roughly how many arithmetic operations one replay does, in the unit of [`Limits`](crate::Limits)' work.
    pub fn work(&self) -> u64 {
        self.tape.dispatches().fold(0, u64::saturating_add)
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Recording({} dispatches on {})", self.dispatches(), self.device)
    }
}
