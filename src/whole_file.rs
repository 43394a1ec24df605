//! Writes files whole or not at all, singly or together.
//!
//! Contents go into a draft, a hidden file beside the destination, which a rename then puts in its place.

use std::cell::Cell;
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use tempfile::{NamedTempFile, TempPath};

use crate::error::{Error, Result, ensure, error};

/// Linux's own limit.
const MOST_LINKS: usize = 40;

/// They are shared so that [`abandon_writes`] can remove them. The lock is held while they take their places.
static DRAFTS: Mutex<Vec<Draft>> = Mutex::new(Vec::new());

thread_local! {
    /// The innermost transaction of this thread.
    static CURRENT: Cell<Option<u64>> = const { Cell::new(None) };
}

/// Like [`std::fs::write`], but a failure leaves any earlier file of that name as it was.
#[doc(hidden)]
pub fn write_whole(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
    let path = path.as_ref();
    write(path, |file| file.write_all(contents.as_ref())).map_err(|cause| cannot_write(path, cause))
}

/// Runs `saves`. The files that ndgpu writes on this thread meanwhile appear when it has succeeded, or none does.
///
/// ```
/// # let folder = temp_dir::TempDir::new().unwrap();
/// # let (first, second) = (folder.path().join("x.npy"), folder.path().join("no such folder/y.npy"));
/// let x = ndgpu::default_device()?.array(&[1, 2, 3], &[3])?;
/// assert!(ndgpu::write_together(|| x.save(&first).and_then(|()| x.save(&second))).is_err());
/// assert!(!first.exists());
/// # Ok::<(), ndgpu::Error>(())
/// ```
pub fn write_together<T, E: From<Error>>(saves: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    let transaction = Transaction::begin();
    let value = saves()?;
    transaction.commit().map_err(|(path, cause)| cannot_write(&path, cause))?;
    Ok(value)
}

/// Refuses paths that can't be written, or of which two lead to one file. It changes nothing, so a program can ask
/// before a long computation.
#[doc(hidden)]
pub fn ensure_writable(paths: &[impl AsRef<Path>]) -> Result<()> {
    let mut seen: Vec<(&Path, PathBuf)> = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        let (shown, target) = (path.display(), behind_links(path));
        ensure!(!path.is_dir(), Io, "cannot write {shown}: it is a folder");
        if is_stream(path) {
            continue;
        }
        let folder = folder_of(&target);
        ensure!(folder.is_dir(), Io, "cannot write {shown}: there is no folder {}", folder.display());
        let (_, destination) = Transaction::begin().draft(path).map_err(|cause| cannot_write(path, cause))?;
        if let Some((first, _)) = seen.iter().find(|(_, known)| *known == destination) {
            return Err(error!(Value, "the output {shown} is given twice: {} is the same file", first.display()));
        }
        seen.push((path, destination));
    }
    Ok(())
}

/// Removes the drafts of files that are being written, and calls `end`, which must end the process. Files that are
/// taking their places finish first. It is for the thread that handles a program's signals.
#[doc(hidden)]
pub fn abandon_writes<T>(end: impl FnOnce() -> T) -> T {
    let mut drafts = DRAFTS.lock();
    drafts.clear();
    end()
}

/// Lets `fill` write a new file beside `path`, which replaces `path` only once it is complete.
pub(crate) fn write(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    if is_stream(path) {
        return fill(&mut OpenOptions::new().write(true).open(path)?);
    }
    let transaction = Transaction::begin();
    let (mut file, _) = transaction.draft(path)?;
    fill(&mut file)?;
    file.sync_all()?;
    drop(file);
    transaction.commit().map_err(|(_, cause)| cause)
}

struct Draft {
    transaction: u64,
    name: TempPath,
    destination: PathBuf,
}

/// Drafts that take their places together. Dropping it removes those that have not.
struct Transaction {
    id: u64,
    outer: Option<u64>,
}

impl Transaction {
    fn begin() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let id = COUNT.fetch_add(1, Ordering::Relaxed);
        Self { id, outer: CURRENT.replace(Some(id)) }
    }

    /// An empty draft, and its destination, which is absolute and has no links in it.
    fn draft(&self, path: &Path) -> io::Result<(File, PathBuf)> {
        // A rename would also replace a file that the user may not write, so ask first.
        let permissions = match OpenOptions::new().write(true).open(path) {
            Ok(existing) => Some(existing.metadata()?.permissions()),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let target = behind_links(path);
        let names_a_folder = target.to_string_lossy().ends_with(std::path::is_separator);
        let file_name = target.file_name().filter(|_| !names_a_folder).ok_or(ErrorKind::IsADirectory)?;
        let destination = folder_of(&target).canonicalize()?.join(file_name);

        let mut drafts = DRAFTS.lock();
        let (file, name) = hidden_beside(&destination, |name| File::create_new(name))?.into_parts();
        permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        drafts.push(Draft { transaction: self.id, name, destination: destination.clone() });
        Ok((file, destination))
    }

    /// Hands the drafts to the outer transaction, or else puts them in their places. If one is refused, the earlier
    /// files come back.
    fn commit(&self) -> Result<(), (PathBuf, io::Error)> {
        let mut drafts = DRAFTS.lock();
        let own: Vec<_> = drafts.extract_if(.., |draft| draft.transaction == self.id).collect();
        if let Some(transaction) = self.outer {
            drafts.extend(own.into_iter().map(|draft| Draft { transaction, ..draft }));
            return Ok(());
        }
        let (count, mut replaced) = (own.len(), Vec::new());
        for Draft { name, destination, .. } in own {
            match replace(&destination, name, replaced.len() + 1 < count) {
                Ok(backup) => replaced.push((destination, backup)),
                Err(cause) => {
                    for (path, backup) in replaced.iter().rev() {
                        // The first error is the one to report.
                        drop(backup.as_ref().map_or_else(|| fs::remove_file(path), |name| fs::rename(name, path)));
                    }
                    return Err((destination, cause));
                }
            }
        }
        Ok(())
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        CURRENT.set(self.outer);
        DRAFTS.lock().retain(|draft| draft.transaction != self.id);
    }
}

/// If it `may_be_undone`, it gives a backup of any file that was there.
fn replace(destination: &Path, draft: TempPath, may_be_undone: bool) -> io::Result<Option<NamedTempFile<()>>> {
    // Some file systems have no hard links.
    let back_up = |name: &Path| match fs::hard_link(destination, name) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => fs::copy(destination, name).map(drop),
        linked => linked,
    };
    let backup = (may_be_undone && destination.exists()).then(|| hidden_beside(destination, back_up)).transpose()?;
    draft.persist(destination)?;
    Ok(backup)
}

fn hidden_beside<T>(path: &Path, create: impl FnMut(&Path) -> io::Result<T>) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".ndgpu-").suffix(".part").make_in(folder_of(path), create)
}

fn cannot_write(path: &Path, cause: io::Error) -> Error {
    error!(Io, "cannot write {}: {cause}", path.display())
}

/// A pipe or a device has no contents to keep, and must stay what it is.
fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file())
}

/// Unlike `fs::canonicalize`, this follows a link to a file that does not exist yet.
fn behind_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    path
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_midway_changes_nothing() {
        let folder = temp_dir::TempDir::new().unwrap();
        let old = folder.path().join("old");
        fs::write(&old, "precious").unwrap();
        for path in [&old, &folder.path().join("new")] {
            let outcome = write(path, |file| file.write_all(b"half").and(Err(ErrorKind::StorageFull.into())));
            assert_eq!(outcome.unwrap_err().kind(), ErrorKind::StorageFull);
        }
        assert_eq!(fs::read_to_string(&old).unwrap(), "precious");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_refused_rename_brings_the_earlier_files_back() {
        let folder = temp_dir::TempDir::new().unwrap();
        let [old, new, last] = ["old", "new", "last"].map(|name| folder.path().join(name));
        fs::write(&old, "precious").unwrap();
        let outcome = write_together(|| {
            write_together(|| [&old, &new].into_iter().try_for_each(|path| write_whole(path, "draft")))?;
            write_whole(&last, "draft").map(|()| fs::create_dir(&last).unwrap())
        });
        assert!(outcome.unwrap_err().to_string().contains("last"));
        assert_eq!(fs::read_to_string(&old).unwrap(), "precious");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
        write_whole(&new, "alone").unwrap();
        assert_eq!(fs::read_to_string(&new).unwrap(), "alone");
    }

    #[cfg(unix)]
    #[test]
    fn links_and_permissions_survive() {
        use std::os::unix::fs::{PermissionsExt, symlink};

        let folder = temp_dir::TempDir::new().unwrap();
        let (link, target) = (folder.path().join("link"), folder.path().join("target"));
        symlink("target", &link).unwrap();
        write(&link, |file| file.write_all(b"first")).unwrap();
        fs::set_permissions(&target, fs::Permissions::from_mode(0o600)).unwrap();
        write(&link, |file| file.write_all(b"2nd")).unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&target).unwrap(), "2nd");
        assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o600);
    }
}
