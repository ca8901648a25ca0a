//! The file format of saved fits.
//!
//! A file is the ten bytes `ebayes-fit`, then the format's version (2 bytes), the CRC-32 of the rest (4 bytes),
//! both little-endian, and the [`Fitted`] in postcard's encoding. Numbers are stored exactly, so a loaded fit
//! predicts the same digits.

use std::io::Read;

use crate::{Error, Fitted, Result};

const MAGIC: &[u8; 10] = b"ebayes-fit";
const VERSION: u16 = 1;

impl Fitted {
    /// The bytes of a saved fit.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let body = postcard::to_stdvec(self)
            .map_err(|error| Error::data(format!("the fit cannot be saved: {error}")))?;
        Ok([&MAGIC[..], &VERSION.to_le_bytes(), &crc32fast::hash(&body).to_le_bytes(), &body].concat())
    }

    /// Reads a saved fit, and stops at once if `input` is something else.
    pub fn read(mut input: impl Read) -> Result<Self> {
        let unreadable = |error: std::io::Error| Error::data(error.to_string());
        let mut bytes = Vec::new();
        input.by_ref().take(MAGIC.len() as u64).read_to_end(&mut bytes).map_err(unreadable)?;
        if bytes.is_empty() || !MAGIC.starts_with(&bytes) {
            return Err(Error::data("this is not a fit saved by ebayes"));
        }
        bytes.clear();
        input.read_to_end(&mut bytes).map_err(unreadable)?;
        let damaged = || Error::data("the saved fit is truncated or damaged");
        let (version, rest) = bytes.split_first_chunk().ok_or_else(damaged)?;
        let version = u16::from_le_bytes(*version);
        if version > VERSION {
            return Err(Error::data(format!(
                "the fit was saved by a newer ebayes, in format {version}; this one reads up to format {VERSION}"
            )));
        }
        let (checksum, body) = rest.split_first_chunk().ok_or_else(damaged)?;
        if version == 0 || u32::from_le_bytes(*checksum) != crc32fast::hash(body) {
            return Err(damaged());
        }
        let fitted: Self = postcard::from_bytes(body).map_err(|_| damaged())?;
        fitted.check().map_err(|_| damaged())?;
        Ok(fitted)
    }
}
