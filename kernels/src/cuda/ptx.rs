//! The embedded kernels. `make ptx` generates the files.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::backend::Precision;

macro_rules! embed {
    ($($stem:literal),*) => {
        &[$(($stem, [
            include_str!(concat!("../../cuda/ptx/", $stem, "_f32.ptx")),
            include_str!(concat!("../../cuda/ptx/", $stem, "_f64.ptx")),
        ])),*]
    };
}

static MODULES: &[(&str, [&str; 2])] = embed![
    "fused_32",
    "fused_64",
    "fused_128",
    "fused_256",
    "fused_512",
    "fused_1024",
    "fused_2048",
    "fused_4096",
    "mixed",
    "plain",
    "tables",
    "fields"
];

/// The text of a module, which must be one of those above.
pub fn module(stem: &str, precision: Precision) -> &'static str {
    let (_, texts) = MODULES.iter().find(|(name, _)| *name == stem).expect("an embedded module");
    texts[usize::from(precision == Precision::F64)]
}

/// Tells one set of kernels from another in reports.
pub fn fingerprint() -> u32 {
    let mut hasher = DefaultHasher::new();
    MODULES.hash(&mut hasher);
    hasher.finish() as u32
}
