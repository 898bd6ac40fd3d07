//! Reads text, arrays and pictures as people save them, and writes arrays and pictures.

mod layout;
mod npy;
mod npy_writing;
mod open;
mod picture;
mod text;
mod text_array;

pub use layout::{field_shape, pack_field, pack_real_field, with_trajectories};
pub use npy::{decode_npy, decode_real_npy, npy_shape, read_field, read_npy, read_real_npy};
pub use npy_writing::{encode_npy, npy_header};
pub use open::FileError;
pub use picture::{Picture, decode_picture, read_picture, write_png};
pub use text::{decode_text, read_text};
pub use text_array::{TextArray, read_text_array};
