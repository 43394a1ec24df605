//! NumPy's .npy files.

mod header;

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use crate::array::Array;
use crate::device::Device;
use crate::error::{Error, ErrorKind, Result, ensure, warn};
use crate::layout::{Order, Tuple, checked_size};
use crate::whole_file;
use header::{Header, MAGIC};

impl Device {
    /// Reads a .npy file into a new array, which keeps the file's C or Fortran order.
    ///
    /// It takes versions 1 to 3, either byte order and every [`DType`](crate::DType). Anything else, such as a
    /// truncated file or pickled objects, is an error that names the file.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Array> {
        self.load_with(path, |_, _| {})
    }

    /// Like [`load`](Self::load), and tells `progress` how many bytes have been read, and of how many.
    pub fn load_with(&self, path: impl AsRef<Path>, mut progress: impl FnMut(u64, u64)) -> Result<Array> {
        let path = path.as_ref();
        self.read_npy(path, &mut progress).map_err(|error| error.during(&format!("cannot load {}", path.display())))
    }

    fn read_npy(&self, path: &Path, progress: &mut dyn FnMut(u64, u64)) -> Result<Array> {
        let mut file = File::open(path).map_err(from_io)?;
        let header = Header::read(&mut file).map_err(from_io)?;
        let needed = header.data_bytes().map_err(from_io)?;
        checked_size(&header.shape)?;
        let holds_enough = |held: u64| {
            let (shape, dtype) = (Tuple(&header.shape), header.dtype);
            let enough = held >= needed as u64;
            ensure!(enough, Format, "the file is truncated: shape {shape} of {dtype} takes {needed} bytes, not {held}");
            Ok(())
        };

        // A pipe's length is unknown until it ends.
        bytes_left(&mut file).map_err(from_io)?.map_or(Ok(()), holds_enough)?;
        let (order, mut done) = (if header.fortran_order { Order::F } else { Order::C }, 0);
        let array = self.array_from_chunks(header.dtype, &header.shape, order, &mut |chunk| {
            let wanted = chunk.len() as u64;
            let read = io::copy(&mut (&file).take(wanted), &mut &mut *chunk).map_err(from_io)?;
            done += read;
            if read < wanted {
                holds_enough(done)?;
            }
            if header.big_endian {
                chunk.chunks_exact_mut(header.dtype.real().itemsize()).for_each(<[u8]>::reverse);
            }
            progress(done, needed as u64);
            Ok(())
        })?;

        let mut excess = Vec::new();
        file.take(MAGIC.len() as u64).read_to_end(&mut excess).map_err(from_io)?;
        if excess == MAGIC {
            warn(&format!("{} holds several arrays; only the first is loaded", path.display()));
        } else {
            let (shape, dtype) = (Tuple(&header.shape), header.dtype);
            ensure!(excess.is_empty(), Format, "the file holds more data than its header's shape {shape} of {dtype}");
        }
        Ok(array)
    }
}

impl Array {
    /// Writes a .npy file at exactly this path. A failure leaves no partial file, and keeps any that was there.
    ///
    /// ```
    /// # let folder = temp_dir::TempDir::new().unwrap();
    /// # let path = folder.path().join("x.npy");
    /// let device = ndgpu::default_device()?;
    /// device.array(&[1i16, 2, 3], &[3])?.save(&path)?;
    /// assert_eq!(device.load(&path)?.to_vec::<i16>()?, [1, 2, 3]);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_with(path, |_, _| {})
    }

    /// Like [`save`](Self::save), and tells `progress` how many bytes have been written, and of how many.
    pub fn save_with(&self, path: impl AsRef<Path>, mut progress: impl FnMut(u64, u64)) -> Result<()> {
        let path = path.as_ref();
        self.write_npy(path, &mut progress).map_err(|error| error.during(&format!("cannot save {}", path.display())))
    }

    fn write_npy(&self, path: &Path, progress: &mut dyn FnMut(u64, u64)) -> Result<()> {
        let fortran_order = self.is_contiguous(Order::F) && !self.is_contiguous(Order::C);
        let header = Header { dtype: self.dtype(), big_endian: false, fortran_order, shape: self.shape().to_vec() };
        let mut chunks = if fortran_order { self.t().chunks() } else { self.chunks() }?;
        // A pipe gets nothing of an array that can't be read.
        let (first, mut done) = (chunks.next().transpose()?, 0);
        let write = |file: &mut File| {
            file.write_all(&header.to_bytes())?;
            for chunk in first.into_iter().map(Ok).chain(chunks) {
                let chunk = chunk.map_err(io::Error::other)?;
                file.write_all(&chunk)?;
                done += chunk.len() as u64;
                progress(done, self.bytes());
            }
            Ok(())
        };
        whole_file::write(path, write).map_err(|cause| cause.downcast().unwrap_or_else(from_io))
    }
}

/// `None` for anything but a regular file.
fn bytes_left(file: &mut File) -> io::Result<Option<u64>> {
    let metadata = file.metadata()?;
    metadata.is_file().then(|| Ok(metadata.len().saturating_sub(file.stream_position()?))).transpose()
}

fn from_io(cause: io::Error) -> Error {
    let kind = if cause.kind() == io::ErrorKind::InvalidData { ErrorKind::Format } else { ErrorKind::Io };
    Error::new(kind, cause.to_string())
}
