//! Arrays of numbers as bytes.

use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;
use serde::{Deserialize, Serialize};

use super::DecodeError;

/// The quickest level: frames are deflated while a viewer waits.
const DEFLATE_LEVEL: u8 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dtype {
    Uint8,
    Uint16,
    Float32,
}

/// Little-endian numbers, with the last index fastest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Array {
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    #[serde(with = "serde_bytes")]
    pub data: Vec<u8>,
    #[serde(default)]
    pub deflated: bool,
}

impl Array {
    pub fn of_u8(shape: &[usize], data: Vec<u8>) -> Array {
        Array { dtype: Dtype::Uint8, shape: shape.to_vec(), data, deflated: false }
    }

    pub fn of_u16(shape: &[usize], values: &[u16]) -> Array {
        let bytes: Vec<_> = values.iter().map(|value| value.to_le_bytes()).collect();
        Array { dtype: Dtype::Uint16, ..Array::of_u8(shape, bytes.into_flattened()) }
    }

    pub fn of_f32(shape: &[usize], values: &[f32]) -> Array {
        let bytes: Vec<_> = values.iter().map(|value| value.to_le_bytes()).collect();
        Array { dtype: Dtype::Float32, ..Array::of_u8(shape, bytes.into_flattened()) }
    }

    /// Deflates the differences between neighbours, which are small in a smooth picture.
    pub fn deflate_u8(shape: &[usize], values: &[u8]) -> Array {
        let rest = values.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]));
        let differences: Vec<u8> = values.first().copied().into_iter().chain(rest).collect();
        let data = compress_to_vec_zlib(&differences, DEFLATE_LEVEL);
        Array { deflated: true, ..Array::of_u8(shape, data) }
    }

    /// The elements. Integers are given as fractions of the largest one, from 0 to 1.
    pub fn to_f32(&self) -> Result<Vec<f32>, DecodeError> {
        let wrong_size =
            || DecodeError(format!("an array does not fill its shape {:?}", self.shape));
        let count = self.shape.iter().try_fold(1usize, |count, side| count.checked_mul(*side));
        let count = count.ok_or_else(wrong_size)?;
        let values: Vec<f32> = match (self.dtype, self.deflated) {
            (Dtype::Uint8, false) => {
                self.data.iter().map(|&byte| f32::from(byte) / 255.0).collect()
            }
            (Dtype::Uint8, true) => {
                let differences =
                    decompress_to_vec_zlib_with_limit(&self.data, count).map_err(|error| {
                        DecodeError(format!("an array cannot be inflated: {error}"))
                    })?;
                let mut sum = 0u8;
                let next = |difference: u8| {
                    sum = sum.wrapping_add(difference);
                    f32::from(sum) / 255.0
                };
                differences.into_iter().map(next).collect()
            }
            (Dtype::Uint16, false) => {
                let words = self.data.as_chunks().0.iter();
                words.map(|&word| f32::from(u16::from_le_bytes(word)) / 65535.0).collect()
            }
            (Dtype::Float32, false) => {
                self.data.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)).collect()
            }
            (_, true) => return Err(DecodeError("only uint8 arrays are deflated".into())),
        };
        if values.len() == count { Ok(values) } else { Err(wrong_size()) }
    }
}
