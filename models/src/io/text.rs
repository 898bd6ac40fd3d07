//! Turns the bytes of a text file into a string, whichever editor saved it.

use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::{FileError, read_with, unreadable};

const LARGEST_TEXT_MIB: u64 = 4;

/// Reads a text file with [`decode_text`].
pub fn read_text(path: &Path) -> Result<String, FileError> {
    read_with(path, |file| {
        let largest = LARGEST_TEXT_MIB << 20;
        let mut bytes = Vec::new();
        file.take(largest + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        if bytes.len() as u64 > largest {
            return Err(format!(
                "is over {LARGEST_TEXT_MIB} MiB, too large for a model or a config file; check the path"
            ));
        }
        decode_text(&bytes)
    })
}

/// Decodes UTF-8 or UTF-16, with or without a byte-order mark, and ends every line with `\n`.
/// The error gives the cause and the fix.
pub fn decode_text(bytes: &[u8]) -> Result<String, String> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or_else(|| (unmarked(bytes), 0));
    let (text, malformed) = encoding.decode_without_bom_handling(&bytes[mark..]);
    if text.contains('\0') {
        return Err("is not text in UTF-8 or UTF-16; save it as UTF-8 plain text".into());
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if malformed {
        let sound = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        let line = 1 + sound.matches('\n').count();
        return Err(format!(
            "line {line} is not valid {}; save the file as UTF-8",
            encoding.name()
        ));
    }
    Ok(text)
}

/// In UTF-16, every other byte of mostly ASCII text is zero. In UTF-8, none is.
fn unmarked(bytes: &[u8]) -> &'static Encoding {
    let is_mostly_zero = |offset: usize| {
        let zeros = bytes.iter().skip(offset).step_by(2).filter(|&&byte| byte == 0).count();
        4 * zeros > bytes.len()
    };
    match [0, 1].map(is_mostly_zero) {
        [false, true] => UTF_16LE,
        [true, false] => UTF_16BE,
        _ => UTF_8,
    }
}
