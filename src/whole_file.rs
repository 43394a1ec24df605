//! Writes a file whole or not at all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use crate::error::{Result, error};

/// Linux's own limit.
const MOST_LINKS: usize = 40;

/// Like [`std::fs::write`], but a failure leaves any earlier file of that name as it was.
pub fn write_whole(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
    let path = path.as_ref();
    write(path, |file| file.write_all(contents.as_ref()))
        .map_err(|cause| error!(Io, "cannot write {}: {cause}", path.display()))
}

/// Lets `fill` write a new file beside `path`, which replaces `path` only once it is complete.
pub(crate) fn write(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    // A rename would also replace a file that the user may not write, so ask first.
    let permissions = match OpenOptions::new().write(true).open(path) {
        Ok(mut existing) => {
            let metadata = existing.metadata()?;
            if !metadata.is_file() {
                // A pipe or a device has no contents to keep, and must stay what it is.
                return fill(&mut existing);
            }
            Some(metadata.permissions())
        }
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };

    let destination = behind_links(path);
    let (draft_path, mut draft) = create_beside(&destination)?;
    let filled = permissions
        .map_or(Ok(()), |permissions| draft.set_permissions(permissions))
        .and_then(|()| fill(&mut draft))
        .and_then(|()| draft.sync_all());
    drop(draft);
    filled.and_then(|()| fs::rename(&draft_path, &destination)).inspect_err(|_| {
        // The first error is the one to report.
        let _ = fs::remove_file(&draft_path);
    })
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

fn create_beside(path: &Path) -> io::Result<(PathBuf, File)> {
    static DRAFTS: AtomicU64 = AtomicU64::new(0);
    loop {
        let name = format!(".ndgpu-{}-{}.part", std::process::id(), DRAFTS.fetch_add(1, Ordering::Relaxed));
        let draft = path.with_file_name(name);
        match File::create_new(&draft) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => return Ok((draft, created?)),
        }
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
