//! Files as people save them.

use std::path::PathBuf;

use num_complex::Complex64;
use png::{BitDepth, ColorType};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use super_hydro_kernels::Precision;
use super_hydro_models::io::*;

fn saved(name: &str, bytes: &[u8]) -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    (folder, path)
}

#[test]
fn text_reads_the_same_in_every_encoding() {
    let (clean, windows) = ("name = \"ψ\"\nNx = 64\n", "name = \"ψ\"\r\nNx = 64\r\n");
    let utf16 = |mark: &str, bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("{mark}{windows}").encode_utf16().flat_map(bytes).collect()
    };
    let marked = [u16::to_le_bytes, u16::to_be_bytes].map(|order| utf16("\u{feff}", order));
    for bytes in
        [windows.into(), format!("\u{feff}{windows}").into_bytes()].into_iter().chain(marked)
    {
        assert_eq!(read_text(&saved("a.toml", &bytes).1).unwrap(), clean);
    }
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let refusal = decode_text(&utf16("", order)).unwrap_err();
        assert!(refusal.contains("no byte-order mark; save it as UTF-8"), "{refusal}");
    }
}

#[test]
fn unusable_text_names_the_cause() {
    assert!(decode_text(b"a = 1\n# caf\xe9\n").unwrap_err().contains("line 2 is not valid UTF-8"));
    assert!(decode_text(b"\x93NUMPY\x01\0v\0{'descr'").unwrap_err().contains("not text"));
    let (folder, huge) = saved("huge.toml", &vec![b' '; 5 << 20]);
    assert!(read_text(&huge).unwrap_err().problem.contains("too large"));
    assert!(read_text(folder.path()).unwrap_err().problem.contains("folder"));
    let missing = read_text(&folder.path().join("gone.toml")).unwrap_err().to_string();
    assert!(missing.contains("gone.toml") && missing.contains("no such file"));
}

fn npy(descr: &str, fortran: &str, shape: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    let length = (header.len() as u16).to_le_bytes();
    [b"\x93NUMPY\x01\0", &length[..], header.as_bytes()].concat().into_iter().chain(data).collect()
}

#[test]
fn arrays_read_the_same_in_every_type_and_order() {
    type Encode = fn(u8) -> Vec<u8>;
    let types: [(&str, Encode); 9] = [
        ("'<f8'", |n| f64::from(n).to_le_bytes().into()),
        ("'>f8'", |n| f64::from(n).to_be_bytes().into()),
        ("'>f4'", |n| f32::from(n).to_be_bytes().into()),
        ("'<c8'", |n| [f32::from(n), 0.0].map(f32::to_le_bytes).concat()),
        ("'>c16'", |n| [f64::from(n), 0.0].map(f64::to_be_bytes).concat()),
        ("'<i8'", |n| i64::from(n).to_le_bytes().into()),
        ("'>i4'", |n| i32::from(n).to_be_bytes().into()),
        ("'<u2'", |n| u16::from(n).to_le_bytes().into()),
        ("'|u1'", |n| vec![n]),
    ];
    let c_order: [u8; 12] = std::array::from_fn(|index| index as u8);
    let orders = [("False", c_order), ("True", [0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11])];
    for (descr, encode) in types {
        for (fortran, values) in orders {
            let bytes = npy(descr, fortran, "(2, 2, 3)", values.into_iter().flat_map(encode));
            let (_folder, path) = saved("a.npy", &bytes);
            assert_eq!(npy_shape(&path).unwrap(), [2, 2, 3]);
            assert_eq!(
                read_real_npy(&path, &[2, 2, 3]).unwrap(),
                c_order.map(f64::from),
                "{descr}"
            );
        }
    }
    let mask = npy("'|b1'", "False", "(1, 2, 1)", [0, 1]);
    assert_eq!(decode_npy(&mask, &[2]).unwrap(), [Complex64::ZERO, Complex64::ONE]);
}

#[test]
fn arrays_are_written_in_either_precision() {
    let values: Vec<_> = (0..6).map(|n| Complex64::new(n.into(), -0.5)).collect();
    for (precision, descr) in [(Precision::F32, "'<c8'"), (Precision::F64, "'<c16'")] {
        let bytes = encode_npy(&[2, 3], &values, precision);
        assert!(String::from_utf8_lossy(&bytes).contains(descr));
        let (_folder, path) = saved("psi.npy", &bytes);
        assert_eq!(read_npy(&path, &[1, 2, 3]).unwrap(), values);
        assert!(read_real_npy(&path, &[2, 3]).unwrap_err().problem.contains("array.real"));
    }
}

#[test]
fn bad_arrays_name_the_file_the_cause_and_the_fix() {
    let doubles = |shape, values: &[f64]| {
        npy("'<f8'", "False", shape, values.iter().flat_map(|v| v.to_le_bytes()))
    };
    let cases = [
        (doubles("(3, 2)", &[0.0; 6]), "swapaxes"),
        (doubles("(4, 5)", &[]), "set the grid's sides"),
        (doubles("(6,)", &[0.0; 6]), "has shape [6], and the model needs [2, 3]"),
        (doubles("(1000000, 1000000)", &[]), "has shape"),
        (doubles("(99999999999999, 99999999999999)", &[]), "impossible shape"),
        (doubles("[99999999999999, 99999999999999]", &[]), "impossible shape"),
        (doubles("(2, 3)", &[0.0; 4]), "cut short after 4 of 6"),
        (doubles("(2, 3)", &[0.0, 0.0, 0.0, 0.0, f64::NAN, 0.0]), "NaN at [1, 1]"),
        (doubles("(2, 3)", &[f64::INFINITY; 6]), "infinite value at [0, 0]"),
        (doubles("(2, 3)", &[])[..30].to_vec(), "cut short in its header"),
        (npy("'<U4'", "False", "(2, 3)", []), "astype"),
        (npy("'|O'", "False", "(2, 3)", []), "astype"),
        (npy("[('re', '<f8')]", "False", "(2, 3)", []), "records"),
        (npy("'<f8'", "maybe", "(2, 3)", []), "damaged header"),
        (b"\x93NUMPY\x02\0\xff\xff\xff\xff{".to_vec(), "header of 4294967295 bytes"),
        (b"PK\x03\x04".to_vec(), "numpy.savez"),
        (b"1, 2, 3\n4, 5, 6\n".to_vec(), "not a .npy file"),
        (Vec::new(), "not a .npy file"),
    ];
    for (bytes, expected) in cases {
        let message = read_npy(&saved("bad.npy", &bytes).1, &[2, 3]).unwrap_err().to_string();
        assert!(message.contains("bad.npy") && message.contains(expected), "{message}");
    }
}

/// A picture 2 wide and 3 high.
fn png(colour: ColorType, depth: BitDepth, data: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 2, 3);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    if colour == ColorType::Indexed {
        encoder.set_palette(vec![255, 255, 255, 0, 0, 0]);
    }
    encoder.write_header().unwrap().write_image_data(data).unwrap();
    bytes
}

#[test]
fn pictures_read_upright_in_every_colour_type() {
    // White at the top left, and black elsewhere.
    let corner = |white: &[u8], black: &[u8]| [white, &black.repeat(5)].concat();
    let mut written = Vec::new();
    write_png(&mut written, [2, 3], |ix, iy| [if (ix, iy) == (0, 2) { 255 } else { 0 }; 3])
        .unwrap();
    let pictures = [
        written,
        png(ColorType::Grayscale, BitDepth::One, &[0x80, 0, 0]),
        png(ColorType::Grayscale, BitDepth::Eight, &corner(&[255], &[0])),
        png(ColorType::Indexed, BitDepth::Eight, &corner(&[0], &[1])),
        png(ColorType::Rgb, BitDepth::Sixteen, &corner(&[255; 6], &[0; 6])),
        png(ColorType::Rgba, BitDepth::Eight, &corner(&[0; 4], &[0, 0, 0, 255])),
        png(ColorType::GrayscaleAlpha, BitDepth::Sixteen, &corner(&[255; 4], &[255, 255, 0, 0])),
    ];
    for bytes in pictures {
        let picture = read_picture(&saved("a.png", &bytes).1).unwrap();
        assert_eq!(picture, Picture { size: [2, 3], values: vec![0.0, 0.0, 1.0, 0.0, 0.0, 0.0] });
    }
    let fine = png(ColorType::Grayscale, BitDepth::Sixteen, &[0, 1].repeat(6));
    assert_eq!(decode_picture(&fine).unwrap().values[0], 1.0 / 65535.0);
    assert!(decode_picture(&fine[..fine.len() - 24]).unwrap_err().contains("cut short"));
    assert!(decode_picture(b"GIF89a").unwrap_err().contains("not a PNG"));
}

/// Pillow wrote each: 32 by 16 pixels of black, with a grey of 0.8 in the top left 8 by 8.
#[test]
fn pictures_read_upright_in_every_format() {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/analysis/pictures");
    for name in ["colour.bmp", "colour.jpg", "turned.jpg", "lzw.tif", "deep.tif"] {
        let picture = read_picture(&folder.join(name)).unwrap();
        assert_eq!(picture.size, [32, 16], "{name}");
        for (node, value) in picture.values.into_iter().enumerate() {
            let expected = if node / 16 < 8 && node % 16 >= 8 { 0.8 } else { 0.0 };
            assert!((value - expected).abs() < 1.5 / 255.0, "{name}: {value} at {node}");
        }
        let bytes = std::fs::read(folder.join(name)).unwrap();
        let refusal = decode_picture(&bytes[..bytes.len() - 12]).map(|_| name).unwrap_err();
        assert!(refusal.contains("cut short"), "{name}: {refusal}");
    }
    let noise = std::fs::read(folder.join("noise.jpg")).unwrap();
    assert!(decode_picture(&noise).is_ok());
    assert!(decode_picture(&noise[..noise.len() * 3 / 4]).unwrap_err().contains("cut short"));
    assert!(read_picture(&folder.join("float.tif")).unwrap_err().problem.contains("as an array"));
}

#[test]
fn arrays_read_the_same_however_they_were_saved_as_text() {
    let values = [1.0, -0.25, 3e-3, 4.0, 5.0, 6.0].map(Complex64::from).to_vec();
    for text in [
        "# made by savetxt, once\n1.0e+00 -2.5e-01 3.0e-03\n4.0e+00 5.0e+00 6.0e+00\n",
        "% MATLAB\n   1.0   -0.25   0.003\n\n   4.0    5.0     6.0\n\n",
        " 1.0D+00 -2.5D-01 3.0d-3\n 4. 5. 6.",
        "\u{feff}a,b,c\r\n1,−0.25,.003\r\n,,\r\n4, 5, 6\r\n",
        "1;-0,25;0,003\n4;5;6\n",
        "sep=;\nPotential 2;;\n1;-0.25;0.003;\n4;5;6;\n",
        "\"1\"\t\"-0.25\"\t\"0.003\"\n4\t5\t6\t\n",
        "Potential on 2 by 3\n1 -0.25 3e-3\n4 5 6\n# the end",
    ] {
        let array = read_text_array(&saved("V.txt", text.as_bytes()).1).unwrap();
        assert_eq!(array, TextArray { shape: [2, 3], values: values.clone() }, "{text}");
    }
    let complex = saved("psi.txt", b" (1.0e+00-2.0e-01j)  (0.0e+00+1.0e+00j)\n");
    let array = read_text_array(&complex.1).unwrap();
    assert_eq!(array.values, [Complex64::new(1.0, -0.2), Complex64::I]);
}

#[test]
fn bad_text_arrays_name_the_line_the_cause_and_the_fix() {
    for (text, expected) in [
        (
            "0,5;1.5\n",
            "line 1, column 1 holds \"0,5\", which is not one number. If that is a decimal comma",
        ),
        ("0,5 1,5\n", "decimal comma"),
        ("1 2\n\n# a note\n3\n", "line 4 has 1 numbers, and the first row has 2"),
        (",0,1\n0,5,6\n", "line 1, column 1 is empty; save the numbers alone"),
        ("1,2\n3,nan\n", "line 2, column 2 holds nan; every value must be finite"),
        ("1 2\nthree four\n", "\"three\", which is not a number"),
        ("#DIV/0!,2\n3,4\n", "line 1, column 1 holds \"#DIV/0!\""),
        ("1,(2)\n", "holds \"(2)\", which is not a number"),
        (",a,b\n0,5,6\n", "line 1, column 1 is empty"),
        ("NA 2\n3 4\n", "line 1, column 1 holds \"NA\""),
        ("# nothing\n", "no row of numbers"),
    ] {
        let message = read_text_array(&saved("V.csv", text.as_bytes()).1).unwrap_err().to_string();
        assert!(message.contains("V.csv") && message.contains(expected), "{message}");
    }
}

#[test]
fn resampling_keeps_interpolates_or_averages() {
    let ramp = Picture { size: [2, 1], values: vec![0.0, 1.0] };
    assert_eq!(ramp.resampled([2, 1]), [0.0, 1.0]);
    assert_eq!(ramp.resampled([4, 2]), [0.0, 0.0, 0.25, 0.25, 0.75, 0.75, 1.0, 1.0]);
    let stripes = Picture { size: [1, 63], values: [1.0, 0.0, 0.0].repeat(21) };
    assert!((stripes.resampled([1, 7])[3] - 1.0 / 3.0).abs() < f32::EPSILON.into());
    let signed = Picture { size: [1, 2], values: vec![-4.0, 12.0] };
    assert_eq!(signed.resampled([1, 4]), [-4.0, 0.0, 8.0, 12.0]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file_is_refused_or_read_whole(at in 0..200usize, byte: u8, cut in 0..400usize) {
        let damaged = |mut bytes: Vec<u8>| {
            let at = at % bytes.len();
            bytes[at] = byte;
            bytes.truncate(cut);
            bytes
        };
        let array = damaged(encode_npy(&[2, 3], &[Complex64::ONE; 6], Precision::F32));
        if let Ok(values) = decode_npy(&array, &[2, 3]) {
            prop_assert!(values.len() == 6 && values.iter().all(|value| value.is_finite()));
        }
        if let Ok(picture) = decode_picture(&damaged(png(ColorType::Rgb, BitDepth::Eight, &[9; 18]))) {
            prop_assert_eq!(picture.values.len(), 6);
        }
    }
}
