//! The checks of the seam find in an array what they find in a formula.

use std::f64::consts::{PI, TAU};
use std::fs;

use num_complex::Complex64;
use super_hydro_kernels::Precision;
use super_hydro_models::analysis::{HealthCheck, Origin, observe};
use super_hydro_models::io::encode_npy;
use super_hydro_models::{Files, Model, Options, Simulation};

use crate::{cpu, load, model, start};

/// A line from -16 to 16 with these keys, which may read `a.npy`. That has no axis for y.
fn line(keys: &str, components: usize, array: impl Fn(f64) -> Complex64) -> Simulation {
    let folder = tempfile::tempdir().unwrap();
    let values: Vec<_> = (0..128).map(|node| array(f64::from(node) / 4.0 - 16.0)).collect();
    let shape = &[components, 128][2 - components..];
    let npy = encode_npy(shape, &values.repeat(components), Precision::F64);
    fs::write(folder.path().join("a.npy"), npy).unwrap();
    let text = format!("format = 1\ngrid = {{ Nx = 128, Ny = 1, dx = 0.25 }}\n{keys}");
    let model = Model::from_text(&text, "test", Files::RelativeTo(folder.path().into())).unwrap();
    Simulation::new(&model, &[], &cpu(), Precision::F64, Options::default()).unwrap()
}

/// The message of a check of the seam, or nothing. It fails a model, and only warns of a given field.
fn seam_fault(mut simulation: Simulation, origin: Origin) -> String {
    let now = observe(&mut simulation).unwrap();
    let warnings = HealthCheck::new(origin).check(&mut simulation, &now).unwrap();
    let fault = warnings.into_iter().find(|one| one.code.starts_with("seam"));
    assert!(fault.iter().all(|one| one.is_wrong == (origin == Origin::Model)), "{fault:?}");
    fault.map(|one| one.message).unwrap_or_default()
}

#[track_caller]
fn assert_fault(found: &str, expected: &str) {
    let is_expected = found.contains(expected) && found.is_empty() == expected.is_empty();
    assert!(is_expected, "{found:?} is not {expected:?}");
}

#[test]
fn a_potential_from_an_array_must_be_periodic() {
    let keys = "data.V = 'a.npy'\nequation.g = 1\ncomponent = [{ potential = 'V', amplitude = 1 }]";
    let check = |potential: fn(f64) -> f64, expected| {
        let simulation = line(keys, 1, |x| potential(x).into());
        assert_fault(&seam_fault(simulation, Origin::Model), expected);
    };
    check(|x| x / 64.0, "jumps by 0.5");
    check(|x| x * x / 256.0, "has a kink");
    check(|x| (TAU * x / 8.0 + 1.0).sin(), "");
    // A wall that ends on the seam, a peak on the seam, and disorder.
    check(|x| if x > 12.0 { 20.0 } else { 0.0 }, "");
    check(|x| (-(x.abs() - 16.0).powi(2) * 8.0).exp(), "");
    check(|x| (1e4 * (x + 20.0).powi(2)).sin(), "");
    check(|x| ((0.31 * x).sin() + (0.53 * x + 1.0).cos()).powi(2), "");
}

#[test]
fn a_start_from_an_array_must_have_a_periodic_phase() {
    let check = |psi: fn(f64) -> Complex64, expected| {
        for (components, tables) in [(1, "{}"), (2, "{}, {}")] {
            let keys = format!("start.file = 'a.npy'\ncomponent = [{tables}]");
            for origin in [Origin::Model, Origin::Given] {
                assert_fault(&seam_fault(line(&keys, components, psi), origin), expected);
            }
        }
    };
    // 8 - 2π, and 128 - 40π.
    check(|x| Complex64::cis(x / 4.0), "jumps by 1.72 radians");
    check(|x| Complex64::cis(4.0 * x), "jumps by 2.34 radians");
    check(|x| Complex64::cis(TAU * x / 8.0), "");
    check(|x| Complex64::cis(x / 4.0) / x.cosh(), "");
    check(|x| Complex64::cis(1e4 * (x + 20.0).powi(2)), "");
    // A black soliton midway between the last node and the first.
    check(|x| Complex64::cis(PI * x / 32.0) * (16.0 - (x + 0.125).abs()).tanh(), "");
}

#[test]
fn a_given_field_is_checked_along_each_axis() {
    let uniform = model("[equation]\ng = 1\n[[component]]\namplitude = 1");
    for (k, expected) in [([0.1, 0.0], "x = ±8"), ([TAU / 16.0, 0.1], "y = ±6")] {
        let mut simulation = start(&uniform, &[]);
        load(&mut simulation, |x, y| Complex64::cis(k[0] * x + k[1] * y));
        assert_fault(&seam_fault(simulation, Origin::Given), expected);
    }
}
