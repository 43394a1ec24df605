//! Writes files whole or not at all, singly or together.
//!
//! Contents go into a draft beside the destination, which a rename then puts in its place. On Linux a draft has no name
//! until that moment, so even a process that is killed leaves none behind.

use std::cell::RefCell;
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::ReentrantMutex;

use crate::error::{Error, Result, ensure, error};

/// Linux's own limit.
const MOST_LINKS: usize = 40;

/// The hidden files of this process. The lock is held while drafts take their places.
static HIDDEN: ReentrantMutex<RefCell<Vec<PathBuf>>> = ReentrantMutex::new(RefCell::new(Vec::new()));

thread_local! {
    /// Inside [`write_together`], the drafts that wait for its end.
    static WAITING: RefCell<Option<Vec<Draft>>> = const { RefCell::new(None) };
}

/// Like [`std::fs::write`], but a failure leaves any earlier file of that name as it was.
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
    /// Ends the wait after a panic too.
    struct Restore(Option<Vec<Draft>>);
    impl Drop for Restore {
        fn drop(&mut self) {
            WAITING.set(self.0.take());
        }
    }
    let mut outer = Restore(WAITING.replace(Some(Vec::new())));
    let value = saves()?;
    let drafts = WAITING.take().unwrap_or_default();
    match &mut outer.0 {
        Some(waiting) => waiting.extend(drafts),
        None => publish(drafts).map_err(|(path, cause)| cannot_write(&path, cause))?,
    }
    Ok(value)
}

/// Refuses paths that can't be written, or of which two lead to one file. It changes nothing, so a program can ask
/// before a long computation.
pub fn ensure_writable(paths: &[impl AsRef<Path>]) -> Result<()> {
    let mut seen: Vec<(&Path, PathBuf)> = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        let (shown, destination) = (path.display(), behind_links(path));
        ensure!(!path.is_dir(), Io, "cannot write {shown}: it is a folder");
        if is_stream(path) {
            continue;
        }
        let folder = folder_of(&destination);
        ensure!(folder.is_dir(), Io, "cannot write {shown}: there is no folder {}", folder.display());
        let real = Draft::new(path).map_err(|cause| cannot_write(path, cause))?.destination;
        if let Some((first, _)) = seen.iter().find(|(_, known)| *known == real) {
            return Err(error!(Value, "the output {shown} is given twice: {} is the same file", first.display()));
        }
        seen.push((path, real));
    }
    Ok(())
}

/// Removes the drafts of files that are being written, and calls `end`, which should end the process. Files that are
/// taking their places finish first. It is for the thread that handles a program's signals.
pub fn abandon_writes<T>(end: impl FnOnce() -> T) -> T {
    let hidden = HIDDEN.lock();
    hidden.take().iter().for_each(|path| drop(fs::remove_file(path)));
    end()
}

fn cannot_write(path: &Path, cause: io::Error) -> Error {
    error!(Io, "cannot write {}: {cause}", path.display())
}

/// A pipe or a device has no contents to keep, and must stay what it is.
fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file())
}

/// Lets `fill` write a new file beside `path`, which replaces `path` only once it is complete.
pub(crate) fn write(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    if is_stream(path) {
        return fill(&mut OpenOptions::new().write(true).open(path)?);
    }
    let mut draft = Draft::new(path)?;
    fill(&mut draft.file)?;
    draft.file.sync_all()?;
    let mut drafts = vec![draft];
    WAITING.with_borrow_mut(|waiting| waiting.iter_mut().for_each(|waiting| waiting.append(&mut drafts)));
    publish(drafts).map_err(|(_, cause)| cause)
}

/// A hidden file, which is removed when this is dropped unless it has been renamed.
struct Hidden(PathBuf);

impl Hidden {
    fn beside<T>(path: &Path, create: impl Fn(&Path) -> io::Result<T>) -> io::Result<(Self, T)> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let hidden = HIDDEN.lock();
        loop {
            let number = COUNT.fetch_add(1, Ordering::Relaxed);
            let name = path.with_file_name(format!(".ndgpu-{}-{number}.part", std::process::id()));
            match create(&name) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                created => {
                    hidden.borrow_mut().push(name.clone());
                    return Ok((Self(name), created?));
                }
            }
        }
    }
}

impl Drop for Hidden {
    fn drop(&mut self) {
        let hidden = HIDDEN.lock();
        drop(fs::remove_file(&self.0));
        hidden.borrow_mut().retain(|path| *path != self.0);
    }
}

struct Draft {
    file: File,
    name: Option<Hidden>,
    /// Absolute, and with no links in it.
    destination: PathBuf,
}

impl Draft {
    fn new(path: &Path) -> io::Result<Self> {
        // A rename would also replace a file that the user may not write, so ask first.
        let (destination, permissions) = match OpenOptions::new().write(true).open(path) {
            Ok(existing) => (behind_links(path), Some(existing.metadata()?.permissions())),
            Err(error) if error.kind() == ErrorKind::NotFound => (behind_links(path), None),
            Err(error) => return Err(error),
        };
        let names_a_folder = destination.to_string_lossy().ends_with(std::path::is_separator);
        let file_name = destination.file_name().filter(|_| !names_a_folder).ok_or(ErrorKind::IsADirectory)?;
        let destination = folder_of(&destination).canonicalize()?.join(file_name);
        let (name, file) = match nameless::create(folder_of(&destination)) {
            Some(file) => (None, file),
            None => {
                Hidden::beside(&destination, |name| File::create_new(name)).map(|(name, file)| (Some(name), file))?
            }
        };
        permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        Ok(Self { file, name, destination })
    }

    /// Takes the destination's place. If it `may_be_undone`, it gives a second name of any file that was there.
    fn replace(self, may_be_undone: bool) -> io::Result<Option<Hidden>> {
        let Self { file, name, destination } = self;
        let link = || Hidden::beside(&destination, |name| nameless::link(&file, name)).map(|(name, ())| name);
        let name = name.map_or_else(link, Ok)?;
        drop(file);
        // Some file systems have no hard links.
        let keep = |name: &Path| match fs::hard_link(&destination, name) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => fs::copy(&destination, name).map(drop),
            linked => linked,
        };
        let earlier =
            (may_be_undone && destination.exists()).then(|| Hidden::beside(&destination, keep)).transpose()?;
        fs::rename(&name.0, &destination)?;
        Ok(earlier.map(|(name, ())| name))
    }
}

/// Puts every draft in its place. If one is refused, the earlier files come back.
fn publish(drafts: Vec<Draft>) -> Result<(), (PathBuf, io::Error)> {
    let (_turn, count, mut replaced) = (HIDDEN.lock(), drafts.len(), Vec::<(PathBuf, Option<Hidden>)>::new());
    for draft in drafts {
        let destination = draft.destination.clone();
        match draft.replace(replaced.len() + 1 < count) {
            Ok(earlier) => replaced.push((destination, earlier)),
            Err(cause) => {
                for (path, earlier) in replaced.iter().rev() {
                    // The first error is the one to report.
                    drop(earlier.as_ref().map_or_else(|| fs::remove_file(path), |name| fs::rename(&name.0, path)));
                }
                return Err((destination, cause));
            }
        }
    }
    Ok(())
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

#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, io};

    fn in_proc(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }

    /// `None` where the file system has no such files, or there is no /proc to name them through.
    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from(0o666)).ok()?);
        Path::new(&in_proc(&file)).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, in_proc(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::{ErrorKind, File, Path, io};

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }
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

    /// Elsewhere it would remove the drafts of other tests.
    #[cfg(target_os = "linux")]
    #[test]
    fn abandoning_removes_a_draft_that_has_a_name() {
        let folder = temp_dir::TempDir::new().unwrap();
        let _draft = Hidden::beside(&folder.path().join("x"), |name| File::create_new(name)).unwrap();
        let count = || fs::read_dir(folder.path()).unwrap().count();
        assert_eq!((count(), abandon_writes(count)), (1, 0));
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
