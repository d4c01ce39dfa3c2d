//! Reads a file of any size as pieces of text, each of which ends with a whole line.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use rufous_model::InputError;

use super::{open, parquet_file};
use crate::readers::lines::decode_lines;
use crate::unpack::{GZIP, MAX_UNPACKED_BYTES, ZIP, too_large};

const PIECE_BYTES: u64 = 1 << 20;
/// The most that is held of a line, or of anything else that cannot be read in pieces.
pub(crate) const MAX_UNBROKEN_BYTES: usize = 128 << 20;

/// Hands each piece to `read`, with the number of its first line. A workbook or a Parquet file is
/// one piece. Of a workbook with several sheets, it takes the one that `has_header` holds for.
pub(crate) fn for_each_piece(
    path: &Path,
    has_header: &dyn Fn(&str) -> bool,
    read: &mut dyn FnMut(&str, usize) -> Result<(), InputError>,
) -> Result<(), InputError> {
    let file = &path.display().to_string();
    let unreadable = |error: io::Error| {
        InputError::new(file, format!("cannot read it: {error}"))
            .fix("check its name, and that it was copied whole")
    };
    let mut stream = unpacked(path).map_err(unreadable)?;
    let start = stream.fill_buf().map_err(unreadable)?;
    let mut bytes = Vec::new();
    if start.starts_with(ZIP) || parquet_file::is_parquet(start) {
        stream.take(MAX_UNPACKED_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        if bytes.len() as u64 > MAX_UNPACKED_BYTES {
            return Err(too_large(file, MAX_UNPACKED_BYTES));
        }
        return read(&open(file, &bytes, has_header)?.text, 1);
    }

    let mut stream = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(stream);
    let mut line = 1;
    loop {
        let added =
            stream.by_ref().take(PIECE_BYTES).read_to_end(&mut bytes).map_err(unreadable)?;
        let is_last = (added as u64) < PIECE_BYTES;
        let end = if is_last { Some(bytes.len()) } else { end_of_lines(&bytes, added) };
        if let Some(end) = end {
            let text = decode_lines(file, &bytes[..end]).map_err(|error| match error.line() {
                Some(within) => error.at_line(line + within - 1),
                None => error,
            })?;
            read(&text, line)?;
            line += text.bytes().filter(|byte| *byte == b'\n').count();
            bytes.drain(..end);
        }
        if is_last {
            return Ok(());
        }
        if bytes.len() > MAX_UNBROKEN_BYTES {
            let problem = format!("this line is longer than {} MiB", MAX_UNBROKEN_BYTES >> 20);
            return Err(InputError::new(file, problem)
                .at_line(line)
                .fix("write one record a line"));
        }
    }
}

fn unpacked(path: &Path) -> io::Result<Box<dyn BufRead>> {
    let mut file = BufReader::new(File::open(path)?);
    Ok(match file.fill_buf()?.starts_with(GZIP) {
        true => Box::new(BufReader::new(MultiGzDecoder::new(file))),
        false => Box::new(file),
    })
}

/// Finds where the last whole line ends, among the last `added` bytes. A `\r` at the very end may be
/// the half of a `\r\n`.
fn end_of_lines(bytes: &[u8], added: usize) -> Option<usize> {
    let start = bytes.len() - added;
    let last = bytes[start..].iter().rposition(|byte| *byte == b'\n');
    let last = last.or_else(|| bytes[start..bytes.len() - 1].iter().rposition(|it| *it == b'\r'));
    last.map(|at| start + at + 1)
}
