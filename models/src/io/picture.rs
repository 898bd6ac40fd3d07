//! PNG pictures as grey levels on a grid, upright, with y pointing up.

use std::io::{self, BufRead, Cursor, Seek, Write};
use std::path::Path;

use png::{BitDepth, ColorType, DecodingError, Transformations};

use super::{FileError, read_with};

const MOST_PIXELS: usize = 8192 * 8192;

/// Grey levels from 0 (black) to 1 (white).
#[derive(Debug, Clone, PartialEq)]
pub struct Picture {
    /// Width and height.
    pub size: [usize; 2],
    /// Indexed `[ix, iy]`, from the bottom left corner.
    pub values: Vec<f32>,
}

impl Picture {
    /// The picture stretched over `size` nodes, as `[ix, iy]`. It is interpolated along an axis
    /// that grows, averaged along one that shrinks, and unchanged at its own size.
    pub fn resampled(&self, size: [usize; 2]) -> Vec<f64> {
        let [along_x, along_y] = [0, 1].map(|axis| tent_weights(self.size[axis], size[axis]));
        let height = self.size[1];
        let mut values = Vec::with_capacity(size[0] * size[1]);
        let mut column = vec![0.0; height];
        for taps in &along_x {
            column.fill(0.0);
            for &(ix, weight) in taps {
                for (sum, &value) in column.iter_mut().zip(&self.values[ix * height..]) {
                    *sum += weight * f64::from(value);
                }
            }
            let sample =
                |taps: &Vec<(usize, f64)>| taps.iter().map(|&(iy, w)| w * column[iy]).sum::<f64>();
            values.extend(along_y.iter().map(sample));
        }
        values
    }
}

/// For each of `to` nodes, the pixels out of `from` that it covers, with their weights.
fn tent_weights(from: usize, to: usize) -> Vec<Vec<(usize, f64)>> {
    let stride = from as f64 / to as f64;
    let reach = stride.max(1.0);
    let taps = |node: usize| {
        let centre = (node as f64 + 0.5) * stride - 0.5;
        let pixels = (centre - reach).max(0.0) as usize..((centre + reach) as usize + 1).min(from);
        let weight = |pixel: usize| (1.0 - (pixel as f64 - centre).abs() / reach).max(0.0);
        let total: f64 = pixels.clone().map(weight).sum();
        pixels.map(|pixel| (pixel, weight(pixel) / total)).collect()
    };
    (0..to).map(taps).collect()
}

/// Reads a PNG of any colour type and depth. Colours count by their brightness. Transparency shows
/// white behind a dark drawing, and black behind a light one.
pub fn read_png(path: &Path) -> Result<Picture, FileError> {
    read_with(path, decode)
}

/// As [`read_png`], from memory. The error gives the cause and the fix.
pub fn decode_png(bytes: &[u8]) -> Result<Picture, String> {
    decode(Cursor::new(bytes))
}

fn decode(mut file: impl BufRead + Seek) -> Result<Picture, String> {
    if !file.fill_buf().map_err(super::unreadable)?.starts_with(b"\x89PNG") {
        return Err("is not a PNG, whatever its name says; export the picture as PNG".into());
    }
    let damaged =
        |error: DecodingError| format!("is damaged or cut short ({error}); export it again as PNG");
    let mut decoder = png::Decoder::new(file);
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info().map_err(damaged)?;
    let [width, height] = [header.width as usize, header.height as usize];
    if width.saturating_mul(height) > MOST_PIXELS {
        return Err(format!("has {width} by {height} pixels; scale it to 8192 by 8192 or less"));
    }
    let mut reader = decoder.read_info().map_err(damaged)?;
    let mut bytes = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut bytes).map_err(damaged)?;
    let sample_bytes = if frame.bit_depth == BitDepth::Sixteen { 2 } else { 1 };
    let pixels = bytes
        .chunks_exact(frame.color_type.samples() * sample_bytes)
        .map(|pixel| grey_and_opacity(pixel, sample_bytes));

    let lightness: f64 = pixels.clone().map(|(grey, opacity)| (grey - 0.5) * opacity).sum();
    let background = if lightness < 0.0 { 1.0 } else { 0.0 };
    let mut values = vec![0.0; width * height];
    for (index, (grey, opacity)) in pixels.take(values.len()).enumerate() {
        let (row, ix) = (index / width, index % width);
        values[ix * height + height - 1 - row] =
            (grey * opacity + background * (1.0 - opacity)) as f32;
    }
    Ok(Picture { size: [width, height], values })
}

fn grey_and_opacity(pixel: &[u8], sample_bytes: usize) -> (f64, f64) {
    let sample = |channel: usize| {
        // Repeating an 8-bit sample stretches it to 16 bits.
        let (high, low) = (pixel[channel * sample_bytes], pixel[(channel + 1) * sample_bytes - 1]);
        f64::from(u16::from_be_bytes([high, low])) / f64::from(u16::MAX)
    };
    let luma = || 0.2126 * sample(0) + 0.7152 * sample(1) + 0.0722 * sample(2);
    match pixel.len() / sample_bytes {
        1 => (sample(0), 1.0),
        2 => (sample(0), sample(1)),
        3 => (luma(), 1.0),
        _ => (luma(), sample(3)),
    }
}

/// Writes an upright PNG of `size` pixels. `colour(ix, iy)` gives red, green and blue.
pub fn write_png(
    to: impl Write,
    size: [usize; 2],
    colour: impl Fn(usize, usize) -> [u8; 3],
) -> io::Result<()> {
    let [width, height] = size.map(|side| u32::try_from(side).map_err(io::Error::other));
    let mut encoder = png::Encoder::new(to, width?, height?);
    encoder.set_color(ColorType::Rgb);
    encoder.set_depth(BitDepth::Eight);
    let mut bytes = Vec::with_capacity(3 * size[0] * size[1]);
    for iy in (0..size[1]).rev() {
        bytes.extend((0..size[0]).flat_map(|ix| colour(ix, iy)));
    }
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&bytes)?;
    Ok(writer.finish()?)
}
