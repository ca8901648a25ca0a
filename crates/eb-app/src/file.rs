//! Writes files so that a failure leaves the old content whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use eb_plot::Figure;
use tempfile::NamedTempFile;

use crate::{Error, Result};

/// A file to be replaced. It is opened early, so that a bad path fails before the work and not after it.
pub struct Destination {
    shown: String,
    target: Target,
}

enum Target {
    /// A new file beside the path, which takes its place once it is whole.
    Draft(NamedTempFile, PathBuf),
    /// A pipe or a device, which must not be replaced.
    Stream(File),
}

fn unwritable(shown: &str, error: &io::Error) -> Error {
    // Leaves out the draft's name, which means nothing to the user.
    let reason = error.to_string();
    Error::data(format!("cannot write {shown}: {}", reason.split(" at path ").next().unwrap_or(&reason)))
}

impl Destination {
    /// Checks that `path` can be written. Nothing appears there yet.
    pub fn open(path: &Path) -> Result<Self> {
        let shown = path.display().to_string();
        let target = Self::target(path).map_err(|error| unwritable(&shown, &error))?;
        Ok(Self { shown, target })
    }

    fn target(path: &Path) -> io::Result<Target> {
        let existing = fs::metadata(path).ok();
        if let Some(existing) = &existing {
            let file = File::options().write(true).open(path)?;
            if !existing.is_file() {
                return Ok(Target::Stream(file));
            }
        }
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let create = |draft: &Path| File::create_new(draft);
        let draft =
            tempfile::Builder::new().prefix(".ebayes-").make_in(path.parent().unwrap_or(&path), create)?;
        if let Some(existing) = existing {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        Ok(Target::Draft(draft, path))
    }

    /// Writes the content, and puts it in place.
    pub fn write(self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let fill = |file: &File| {
            let mut buffered = BufWriter::new(file);
            content(&mut buffered)?;
            buffered.flush()
        };
        let written = match self.target {
            Target::Stream(file) => fill(&file).or_else(|error| match error.kind() {
                io::ErrorKind::BrokenPipe => Ok(()),
                _ => Err(error),
            }),
            Target::Draft(draft, path) => fill(draft.as_file())
                .and_then(|()| draft.as_file().sync_data())
                .and_then(|()| draft.persist(path).map(drop).map_err(|failure| failure.error)),
        };
        written.map_err(|error| unwritable(&self.shown, &error))
    }
}

/// Turns a figure into the bytes of a file.
pub type Renderer = fn(&Figure) -> Vec<u8>;

/// The renderer that a picture's file name asks for.
pub fn renderer(path: &Path) -> Result<Renderer> {
    match path.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "svg" => Ok(|figure| figure.svg().into_bytes()),
        Some(extension) if extension == "png" => Ok(Figure::png),
        _ => Err(Error::setting(
            "plot",
            format!("the file name must end in .svg or .png, not {}", path.display()),
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("curve.csv");
        fs::write(&path, "old").unwrap();
        let fill_the_disk = |output: &mut dyn Write| {
            output.write_all(&[b'x'; 100_000])?;
            Err(io::ErrorKind::StorageFull.into())
        };
        let error = Destination::open(&path).unwrap().write(fill_the_disk).unwrap_err();
        assert!(error.to_string().starts_with("cannot write"));
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
