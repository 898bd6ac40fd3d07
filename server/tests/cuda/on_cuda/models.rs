//! The models, on the embedded kernels.

use std::path::Path;

use super_hydro_kernels::Complex64;
use super_hydro_models::Catalog;
use super_hydro_models::analysis::Warning;
use super_hydro_models::io::{npy_shape, read_npy};

use super::{Report, with_stand_in};

fn read(path: &Path) -> Vec<Complex64> {
    let shape: Vec<_> = npy_shape(path).unwrap().into_iter().map(|side| side as usize).collect();
    read_npy(path, &shape).unwrap()
}

/// `|factor · a − b| / |b|`.
fn distance(a: &[Complex64], factor: Complex64, b: &[Complex64]) -> f64 {
    assert_eq!(a.len(), b.len());
    let difference: f64 = a.iter().zip(b).map(|(a, b)| (factor * a - b).norm_sqr()).sum();
    (difference / dot(b, b).re).sqrt()
}

fn dot(a: &[Complex64], b: &[Complex64]) -> Complex64 {
    a.iter().zip(b).map(|(a, b)| a.conj() * b).sum()
}

fn check_reference_cases(precision: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../models/tests/reference/data");
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().unwrap() == "toml");
    assert_eq!(paths.len(), 12);
    let sandbox = with_stand_in(&[]);
    for path in paths {
        let case: toml::Table = std::fs::read_to_string(&path).unwrap().parse().unwrap();
        let (model, steps) = (case["model"].as_str().unwrap(), case["N"].as_integer().unwrap());
        let values = case["params"].as_table().unwrap();
        sandbox.write("case.toml", format!("[model.{model:?}]\n{values}"));
        sandbox.write("start.npy", std::fs::read(path.with_extension("psi0.npy")).unwrap());
        sandbox.ok(&format!(
            "run {model} --config case.toml --initial start.npy --steps {steps} --out out --force \
             --backend cuda --precision {precision}"
        ));
        assert!(Report::take(&sandbox).passes() >= steps as u64, "{path:?}");
        let cooling = values.get("cooling").and_then(toml::Value::as_float).unwrap_or(0.0);
        let tolerance = match precision {
            "f32" => 2e-4,
            _ if cooling > 1e-6 => 1e-4,
            _ => 1e-9,
        };
        let (ours, theirs) =
            (read(&sandbox.path("out/psi.npy")), read(&path.with_extension("psi.npy")));
        let error = distance(&ours, dot(&ours, &theirs) / dot(&ours, &ours), &theirs);
        println!("{:?} in {precision}: {error:.1e}", path.file_stem().unwrap());
        assert!(error < tolerance, "{path:?} in {precision} is off by {error:e}");
    }
}

#[test]
#[ignore = "needs the stand-in driver: make cuda-check"]
fn every_reference_case_ends_where_the_python_program_did_in_f64() {
    check_reference_cases("f64");
}

#[test]
#[ignore = "needs the stand-in driver: make cuda-check"]
fn every_reference_case_ends_where_the_python_program_did_in_f32() {
    check_reference_cases("f32");
}

#[test]
#[ignore = "needs the stand-in driver: make cuda-check"]
fn every_built_in_model_agrees_with_the_cpu() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../models/builtin");
    let files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(files.len() > 10);
    let sandbox = with_stand_in(&[]);
    for file in files {
        let model = file.file_stem().unwrap().to_str().unwrap();
        let grid = match Catalog::builtin().get(model).unwrap().dimensions() {
            1 => "--set Nx=256",
            2 => "--set Nx=32 --set Ny=24",
            _ => "--set Nx=12 --set Ny=8 --set Nz=6",
        };
        let solve = |options: &str| {
            // Few models fit so small a box, but both back ends must still agree.
            let size = format!("{grid} --allow {}", Warning::CODES.join(","));
            sandbox.ok(&format!("run {model} {size} --steps 6 --out out --force {options}"));
            (read(&sandbox.path("out/psi.npy")), sandbox.summary("out"))
        };
        // Relaxing vortices in so small a box magnifies rounding a thousandfold, on the CPU too.
        // So single precision goes on from the last field that double precision gave.
        let cases = [("f64", 1e-10, ""), ("f32", 2e-4, "--initial start.npy")];
        for (precision, tolerance, start) in cases {
            let (expected, on_cpu) = solve(&format!("--backend cpu {start}"));
            let (field, summary) =
                solve(&format!("--backend cuda --precision {precision} {start}"));
            sandbox.write("start.npy", sandbox.bytes("out/psi.npy"));
            assert_eq!(summary["backend"], "cuda");
            assert!(Report::take(&sandbox).passes() >= 6, "{model}");
            let error = distance(&field, Complex64::ONE, &expected);
            assert!(error < tolerance, "{model} in {precision} is off by {error:e}");
            for key in ["norm", "energy"] {
                let [ours, theirs] =
                    [&summary, &on_cpu].map(|summary| summary[key].as_f64().unwrap());
                let close = (ours - theirs).abs() < tolerance * theirs.abs().max(1.0);
                assert!(close, "{model} in {precision}: {key} is {ours}, not {theirs}");
            }
        }
    }
}

#[test]
#[ignore = "needs the stand-in driver: make cuda-check"]
fn a_models_own_observables_agree_with_the_cpu() {
    let sandbox = with_stand_in(&[]);
    let own = "turns = 'winding(2, 0.2, 1.5)'\nwave = 'total(cos(x/um - t/ms)*n^2)'";
    let model = include_str!("../../cli/fixtures/swing.toml")
        .replace("[start]", "phase = '-atan2(y - 0.2 um, x - 2.2 um)'\n[start]");
    sandbox.write("own.toml", format!("{model}{own}"));
    let solve = |options: &str| {
        let allowed = Warning::CODES.join(",");
        sandbox
            .ok(&format!("run own.toml --steps 2 --out out --force --allow {allowed} {options}"));
        let summary = sandbox.summary("out");
        ["place", "wave", "turns"].map(|name| summary[name].as_f64().unwrap())
    };
    let expected = solve("--backend cpu");
    assert_eq!(expected[2], -1.0);
    for (precision, tolerance) in [("f64", 1e-12), ("f32", 1e-5)] {
        let found = solve(&format!("--backend cuda --precision {precision}"));
        for (ours, theirs) in found.into_iter().zip(expected) {
            assert!((ours / theirs - 1.0).abs() < tolerance, "{ours} is not {theirs}");
        }
    }
}
