//! A recording as a file: one MessagePack map, compressed by gzip, whose checksum shows any damage.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use super::Recording;

const KIND: &str = "super_hydro recording";
const FORMAT: u64 = 1;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// More than any server sends.
const LARGEST: u64 = 1 << 30;
/// Decoding recurses, and a recording nests about half as deep as this.
const NESTING: usize = 24;

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    kind: String,
    format: u64,
    recording: T,
}

impl Recording {
    pub fn encode(&self) -> Vec<u8> {
        let envelope = Envelope { kind: KIND.into(), format: FORMAT, recording: self };
        let packed = rmp_serde::to_vec_named(&envelope).expect("a recording is plain data");
        // The quickest level: the simulation waits.
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(&packed).and_then(|()| encoder.finish()).expect("it writes to memory")
    }

    /// The error follows the file's name.
    pub fn decode(file: &[u8]) -> Result<Recording, String> {
        let foreign =
            || "is not a recording. Save one from the page, or from a client.".to_string();
        let damaged = |why: String| {
            let why: String = why.chars().take(200).collect();
            format!("is damaged ({why}). Copy it again, or save a new one.")
        };
        if !file.starts_with(&GZIP_MAGIC) {
            return Err(foreign());
        }
        let mut packed = Vec::new();
        let unzipped = GzDecoder::new(file).take(LARGEST).read_to_end(&mut packed);
        unzipped.map_err(|error| damaged(error.to_string()))?;
        let envelope = unpack::<serde::de::IgnoredAny>(&packed).ok();
        let format = envelope.filter(|envelope| envelope.kind == KIND).ok_or_else(foreign)?.format;
        if format > FORMAT {
            return Err(format!(
                "has format {format}, which is newer than this program's {FORMAT}. Update super_hydro."
            ));
        }
        Ok(unpack(&packed).map_err(damaged)?.recording)
    }
}

fn unpack<T: serde::de::DeserializeOwned>(packed: &[u8]) -> Result<Envelope<T>, String> {
    let mut deserializer = rmp_serde::Deserializer::from_read_ref(packed);
    deserializer.set_max_depth(NESTING);
    Envelope::deserialize(&mut deserializer).map_err(|error| error.to_string())
}
