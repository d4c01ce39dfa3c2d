//! Unpacks gzip, and names the binary formats that are not text.

use std::borrow::Cow;
use std::io::{self, Read};

use flate2::read::MultiGzDecoder;
use rufous_model::InputError;

/// The most that a file of data may unpack to.
pub(crate) const MAX_UNPACKED_BYTES: u64 = 1 << 30;

pub(crate) const GZIP: &[u8] = b"\x1F\x8B";
pub(crate) const ZIP: &[u8] = b"PK\x03\x04";

const UNPACK_IT: &str = "unpack it, and name the file inside; of packed files, gzip is read";
const SAVE_AS_TEXT: &str = "save its content as CSV or plain text";

/// The offset and bytes that mark a format, what it is, and what to do about it.
const SIGNATURES: [(usize, &[u8], &str, &str); 14] = [
    (0, ZIP, "a ZIP archive or an office document", SAVE_AS_TEXT),
    (0, GZIP, "gzip inside gzip", UNPACK_IT),
    (4, b"1AY&SY", "packed with bzip2", UNPACK_IT),
    (0, b"\xFD7zXZ\0", "packed with xz", UNPACK_IT),
    (0, b"\x28\xB5\x2F\xFD", "packed with Zstandard", UNPACK_IT),
    (0, b"7z\xBC\xAF", "a 7-Zip archive", UNPACK_IT),
    (257, b"ustar\0", "a tar archive", UNPACK_IT),
    (257, b"ustar  \0", "a tar archive", UNPACK_IT),
    (
        0,
        b"\xD0\xCF\x11\xE0",
        "an old or password-protected Office file, such as .xls",
        "save it as .xlsx without a password, or as CSV",
    ),
    (0, b"%PDF-", "a PDF document", SAVE_AS_TEXT),
    (0, b"SQLite format 3\0", "an SQLite database", SAVE_AS_TEXT),
    (0, b"ARROW1\0", "an Arrow or Feather file", SAVE_AS_TEXT),
    (0, b"\x93NUMPY", "a NumPy array", SAVE_AS_TEXT),
    (0, b"PAR1\x15", "a Parquet file", SAVE_AS_TEXT),
];

/// Unpacks gzip to at most `limit` bytes. Any other content is returned as it is.
pub(crate) fn unpack<'a>(
    file: &str,
    bytes: &'a [u8],
    limit: u64,
) -> Result<Cow<'a, [u8]>, InputError> {
    if !bytes.starts_with(GZIP) {
        return Ok(bytes.into());
    }
    let damaged = |error: io::Error| {
        InputError::new(file, format!("this gzip file is damaged or cut short: {error}"))
            .fix("copy or download it again")
    };
    // It is measured first, so that refusing it takes no memory.
    let size = measure(MultiGzDecoder::new(bytes), limit).map_err(damaged)?;
    if size > limit {
        return Err(too_large(file, limit));
    }
    let mut unpacked = Vec::with_capacity(size as usize);
    MultiGzDecoder::new(bytes).read_to_end(&mut unpacked).map_err(damaged)?;
    Ok(unpacked.into())
}

/// Counts a stream's bytes, and stops at the first one past `limit`.
pub(crate) fn measure(stream: impl Read, limit: u64) -> io::Result<u64> {
    io::copy(&mut stream.take(limit + 1), &mut io::sink())
}

pub(crate) fn too_large(file: &str, limit: u64) -> InputError {
    InputError::new(file, format!("it unpacks to more than the limit of {} MiB", limit >> 20))
        .fix("keep only the part that you need")
}

/// Refuses a binary format that is known by its signature, and names it.
pub(crate) fn refuse_binary(file: &str, bytes: &[u8]) -> Result<(), InputError> {
    for (offset, signature, kind, fix) in SIGNATURES {
        if bytes.get(offset..).is_some_and(|rest| rest.starts_with(signature)) {
            return Err(InputError::new(file, format!("this is {kind}, not text")).fix(fix));
        }
    }
    Ok(())
}
