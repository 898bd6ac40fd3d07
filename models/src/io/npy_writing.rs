//! Writes NumPy's `.npy` arrays, in C order.

use npyz::WriterBuilder;
use num_complex::Complex64;
use super_hydro_kernels::Precision;

use super::layout::pack_field;

/// The start of the file of a complex or a real array. Its packed values must follow.
pub fn npy_header(shape: &[usize], precision: Precision, is_complex: bool) -> Vec<u8> {
    let (kind, parts) = if is_complex { ('c', 2) } else { ('f', 1) };
    let kind = format!("<{kind}{}", parts * precision.bytes()).parse().expect("NumPy has the type");
    let (shape, mut header) = (Vec::from_iter(shape.iter().map(|&side| side as u64)), Vec::new());
    let options = npyz::WriteOptions::new_header_only().dtype(npyz::DType::Plain(kind));
    options.shape(&shape).writer(&mut header).write_header_only().expect("memory takes any write");
    header
}

/// The whole file of a complex array.
pub fn encode_npy(shape: &[usize], values: &[Complex64], precision: Precision) -> Vec<u8> {
    [npy_header(shape, precision, true), pack_field(values, precision)].concat()
}
