//! Reading files of bounded size, and replacing them whole or not at all.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rubblestep::file::{FileError, Header};
use tempfile::NamedTempFile;

/// The start of an error message about a file.
pub fn named(path: &Path) -> impl Fn() -> String {
    move || path.display().to_string()
}

/// The bytes of a file of at most `limit` bytes. Errors name the file.
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let read = || {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        let too_large = || format!("the file is over the limit of {} MiB", limit >> 20);
        ensure!(length <= limit, too_large());
        // A pipe or a device has no length, so the reading is bounded too.
        let mut bytes = Vec::with_capacity(length as usize + 1);
        file.take(limit + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= limit, too_large());
        Ok(bytes)
    };
    read().with_context(named(path))
}

/// Whether a file begins as snapshots and recordings do. A pipe is not read, and so does not.
pub fn is_stored(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = |file: File| file.take(Header::BYTES).read_to_end(&mut start);
    path.is_file()
        && File::open(path).and_then(read).is_ok()
        && Header::read(&start) != Err(FileError::Foreign)
}

/// A draft is locked while it is written, so one that can be locked was left by a run that was killed.
fn remove_abandoned_drafts(folder: &Path, prefix: &str) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_draft = entry.file_name().to_string_lossy().starts_with(prefix)
            && entry.file_type().is_ok_and(|it| it.is_file());
        if is_draft && File::open(entry.path()).is_ok_and(|it| it.try_lock().is_ok()) {
            // One that cannot be removed does no harm to this run.
            _ = fs::remove_file(entry.path());
        }
    }
}

/// A file that is about to be written. Making one before long work shows early that it can be.
#[derive(Debug, PartialEq, Eq)]
pub struct Output {
    path: PathBuf,
}

impl Output {
    /// Checks that `path` can be replaced, and is none of the `inputs`.
    pub fn new(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        // Following a link replaces the file that it points at, and keeps the link.
        let output = Self {
            path: path.canonicalize().or_else(|_| path::absolute(path))?,
        };
        let check = || {
            let is_output =
                |input: &PathBuf| input.canonicalize().is_ok_and(|it| it == output.path);
            ensure!(!inputs.iter().any(is_output), "it is an input of this run");
            let is_file = fs::metadata(path).map_or(true, |existing| existing.is_file());
            let names_folder = path.to_string_lossy().ends_with(path::is_separator);
            ensure!(is_file && !names_folder, "it is not an ordinary file");
            output.draft().map(drop)
        };
        check().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(output)
    }

    fn draft(&self) -> Result<NamedTempFile> {
        let folder = self.path.parent().unwrap_or(&self.path);
        ensure!(folder.is_dir(), "there is no folder {}", folder.display());
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let prefix = format!(".{}.draft-", &name[..name.floor_char_boundary(128)]);
        remove_abandoned_drafts(folder, &prefix);
        // Made as any file is, so that it takes the usual permissions and not private ones.
        let draft = tempfile::Builder::new()
            .prefix(&prefix)
            .make_in(folder, |path| File::create_new(path))?;
        // Where files cannot be locked, no draft is ever taken to be abandoned.
        _ = draft.as_file().try_lock();
        if let Ok(existing) = fs::metadata(&self.path) {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        Ok(draft)
    }

    /// Replaces the file with `start`, and opens it for more.
    pub fn begin(&self, start: &[u8]) -> Result<File> {
        self.write(start)?;
        let file = File::options().append(true).open(&self.path);
        file.with_context(|| format!("cannot write {}", self.path.display()))
    }

    /// Writes beside the file, then renames over it.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        let write = || {
            let mut draft = self.draft()?;
            draft.write_all(bytes)?;
            draft.as_file().sync_all()?;
            draft.persist(&self.path)?;
            anyhow::Ok(())
        };
        write().with_context(|| format!("cannot write {}", self.path.display()))
    }
}
