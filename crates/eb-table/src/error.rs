//! Why a table could not be read.

/// Why a table could not be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The temporary file that holds the rows of a large table failed.
    #[error("cannot keep the rows in a temporary file ({0}); set TMPDIR to a folder with room")]
    Spill(std::io::Error),
    /// One line cannot be read.
    #[error("line {line}: {reason}")]
    Line {
        /// The line's number, from 1.
        line: u64,
        /// What is wrong, and what to do.
        reason: String,
    },
    /// The input holds no table, or not the column asked for.
    #[error("{0}")]
    Table(String),
    /// The progress callback asked to stop.
    #[error("interrupted")]
    Interrupted,
}

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// A piece of the input as a message quotes it: short, and without control characters.
pub(crate) fn excerpt(bytes: &[u8]) -> String {
    const LONGEST: usize = 60;
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(4 * LONGEST + 4)]);
    let mut letters = text.trim().chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    let start: String = letters.by_ref().take(LONGEST).collect();
    format!("\"{start}{}\"", if letters.next().is_some() { "..." } else { "" })
}
