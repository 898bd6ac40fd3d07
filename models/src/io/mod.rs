//! The files that people bring: text, arrays and pictures.
