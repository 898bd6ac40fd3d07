//! Model files as people write and save them, and the catalog that finds them.

use std::fs::{self, File};
use std::path::Path;

use num_complex::Complex64;
use super_hydro_kernels::Precision::F64;
use super_hydro_models::analysis::observe;
use super_hydro_models::io::{encode_npy, write_png};
use super_hydro_models::{Catalog, Files, Kind, Model, Options, Simulation};

use crate::support::*;

const CLEAN: &str = "format = 1\n[grid]\nNx = 8\n[parameters]\na = -0.5\n\
                     [[component]]\npotential = \"a*x^2 - 1e-3*y\"\namplitude = '1'\n";

fn saved(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) -> Model {
    fs::write(folder.join(name), bytes).unwrap();
    Model::from_file(&folder.join(name)).unwrap()
}

#[test]
fn each_bad_file_is_refused_with_the_words_in_its_comments() {
    let mut count = 0;
    for entry in fs::read_dir(in_tests("models/bad")).unwrap() {
        let path = entry.unwrap().path();
        let message = refusal(Model::from_file(&path).and_then(|model| model.check(&[])));
        println!("{message}");
        assert_says(&message, path.file_name().unwrap().to_str().unwrap());
        for expected in
            fs::read_to_string(&path).unwrap().lines().filter_map(|l| l.strip_prefix("# "))
        {
            assert_says(&message, expected);
            count += 1;
        }
    }
    assert!(count > 40);
}

#[test]
fn format_1_keeps_its_meaning() {
    let model = Model::from_file(&in_tests("models/format_1.toml")).unwrap();
    assert_eq!((model.name(), model.title(), model.view()), ("fixture", "Every key", "phase"));
    let [w, turns, tilted] = ["w", "turns", "tilted"].map(|name| model.parameter(name).unwrap());
    assert!(w.log && w.off && w.main && !w.restarts);
    assert_eq!((turns.kind, turns.restarts), (Kind::Integer, true));
    assert_eq!((tilted.kind, tilted.restarts), (Kind::Bool, true));

    let mut simulation = start(&model, "dt=0.001", F64);
    let (grid, physics) = (simulation.grid(), simulation.physics());
    assert_eq!((grid.nx, grid.ny, grid.dx, grid.dy), (32, 24, 0.5, 0.25));
    assert_eq!((physics.hbar, physics.mass, physics.offset), (2.0, 4.0, 3.0));
    assert_eq!((physics.rotation, physics.damping_rotation), (0.25, 0.125));
    assert_eq!(simulation.density_scale(), 2.0);
    assert_near(observe(&mut simulation).unwrap().components[0].angular_momentum, 1.0, 0.1);
    run_for(&mut simulation, 0.1);
    assert_near(observe(&mut simulation).unwrap().norm, 5.0, 1e-12);
    assert_near(simulation.step_inputs().interaction[1][1], 10.1, 1e-12);
    // The top left corner, where the mark is.
    let expected = (64.0 + 2.75 * 2.75) / 2.0 - 8.0 * 0.025f64.cos() + 1.0;
    assert_near(potential(&simulation)[23], expected, 1e-12);
    let second = simulation.terms().unwrap().components.remove(1).potential;
    assert_near(second.at(&grid, [0; 3], &Default::default(), &mut Vec::new()), 0.25 - 3.0, 1e-9);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let folder = tempfile::tempdir().unwrap();
    let utf16 =
        |text: String, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let curly = CLEAN.replace("\"a", "“a").replace("y\"", "y”").replace("'1'", "‘1’");
    let variants: [Vec<u8>; 9] = [
        format!("\u{feff}{CLEAN}").into(),
        CLEAN.replace('\n', "\r\n").into(),
        utf16(format!("\u{feff}{CLEAN}").replace('\n', "\r\n"), u16::to_le_bytes),
        utf16(format!("\u{feff}{CLEAN}"), u16::to_be_bytes),
        curly.clone().into(),
        CLEAN.replace('-', "−").into(),
        CLEAN.replace('^', "**").into(),
        CLEAN.replace('*', "×").replace(" - ", "\u{a0}–\u{a0}").into(),
        utf16(format!("\u{feff}{curly}").replace('-', "−"), u16::to_le_bytes),
    ];
    let clean = potential(&start(&saved(folder.path(), "clean.toml", CLEAN), "", F64));
    assert_eq!(clean[0], -0.5 * 16.0 + 0.004);
    for bytes in variants {
        assert_eq!(potential(&start(&saved(folder.path(), "odd.toml", bytes), "", F64)), clean);
    }
}

#[test]
fn curly_quotes_inside_text_stay() {
    let model = model("title = \"The “dark” one\"\n[[component]]\namplitude = 1").unwrap();
    assert_eq!(model.title(), "The “dark” one");
}

#[test]
fn a_potential_comes_from_an_array_or_an_upright_picture() {
    let folder = tempfile::tempdir().unwrap();
    let create = |name: &str| File::create(folder.path().join(name)).unwrap();
    let ramp: Vec<_> = (0..32).map(|node| Complex64::from(f64::from(node))).collect();
    fs::write(folder.path().join("ramp.npy"), encode_npy(&[8, 4], &ramp, F64)).unwrap();
    write_png(create("top.png"), [8, 4], |_, iy| [if iy == 3 { 255 } else { 0 }; 3]).unwrap();
    let text = "format = 1\ngrid = { Nx = 8, Ny = 4 }\ndata = { ramp = 'ramp.npy', top = 'top.png' }\n\
                [[component]]\npotential = 'ramp + 100*top'\namplitude = 1";
    let model = saved(folder.path(), "data.toml", text);
    assert_eq!(model.files(), [Path::new("ramp.npy"), Path::new("top.png")]);
    for (node, value) in potential(&start(&model, "", F64)).into_iter().enumerate() {
        assert_near(value, node as f64 + if node % 4 == 3 { 100.0 } else { 0.0 }, 1e-4);
    }
    let resized = Simulation::new(&model, &values("Nx=4 Ny=8"), &*CPU, F64, Options::default());
    let message = refusal(resized);
    assert_says(&message, "ramp.npy has shape [8, 4], and the grid is [4, 8]");
    assert!(message.contains("swap the axes") && !message.contains("Set Nx"), "{message}");
    assert_says(&refusal(model.check(&values("Nx=6"))), "Set Nx = 8 and Ny = 4");
}

#[test]
fn a_text_array_has_a_row_for_each_x() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("V.CSV"), "1,2\n3,4\n5,6\n").unwrap();
    let text = "format = 1\ngrid = { Nx = 3, Ny = 2 }\ndata.V = 'V.CSV'\nstart.file = 'V.CSV'\n\
                [[component]]\npotential = 'V'";
    let mut simulation = start(&saved(folder.path(), "data.toml", text), "", F64);
    assert_eq!(potential(&simulation), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    assert_near(densities(&mut simulation)[3], 16.0, 1e-12);
    let other =
        Model::from_text(&text.replace("CSV", "mat"), "m", Files::RelativeTo(folder.path().into()));
    assert_says(&refusal(other), "an array as .npy, .txt, .csv, .tsv or .dat");
}

#[test]
fn a_number_that_toml_does_not_read_is_named_as_the_cause() {
    for line in ["dx = .5", "dx = -.5 # half", "dx = 5.", "dx = 1.e-3", "a = { range = [0,.5] }"] {
        assert_says(
            &refusal(model(&format!("[grid]\n{line}"))),
            "a digit on each side of its point",
        );
    }
    assert_says(&refusal(model("[grid]\ndx = 0.5d0")), "exponent is written with e");
}

#[test]
fn a_start_comes_from_an_array_or_a_picture() {
    let folder = tempfile::tempdir().unwrap();
    let create = |name: &str| File::create(folder.path().join(name)).unwrap();
    let field: Vec<_> = (0..64).map(|node| Complex64::new(f64::from(node), -3.0)).collect();
    fs::write(folder.path().join("psi.npy"), encode_npy(&[2, 8, 4], &field, F64)).unwrap();
    write_png(create("grey.png"), [2, 2], |_, _| [51; 3]).unwrap();
    let from = |file: &str| {
        let text = "format = 1\ngrid = { Nx = 8, Ny = 4 }\ncomponent = [{}, {}]\nstart.file = ";
        start(&saved(folder.path(), "start.toml", format!("{text}'{file}'")), "", F64)
    };
    for (ours, theirs) in from("psi.npy").field().unwrap().into_iter().zip(field) {
        assert_near((ours - theirs).norm(), 0.0, 1e-13);
    }
    densities(&mut from("grey.png")).into_iter().for_each(|n| assert_near(n, 0.2, 1e-6));
}

#[test]
fn a_clients_model_reads_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("own.png");
    write_png(File::create(&path).unwrap(), [2, 2], |_, _| [255; 3]).unwrap();
    for key in ["data.wall", "start.file"] {
        let text = format!("format = 1\n{key} = '{}'\ncomponent = [{{}}]", path.display());
        let message = refusal(Model::from_text(&text, "editor", Files::Forbidden));
        assert_says(&message, &format!("{key}: a model that is sent as text cannot read files"));
    }
    fs::write(folder.path().join("own.toml"), CLEAN).unwrap();
    let path = folder.path().join("own.toml").display().to_string();
    assert_says(&refusal(Catalog::builtin().get(&path)), "there is no model");
    assert_eq!(Catalog::builtin().find(&path).unwrap().name(), "own");
}

#[test]
fn the_catalog_finds_names_in_any_case_and_suggests_near_ones() {
    let catalog = Catalog::builtin();
    assert_eq!(catalog.models()[0].name(), Catalog::DEFAULT);
    for name in ["gpe.BEC", "GPE.bec", "bec"] {
        assert_eq!(catalog.find(name).unwrap().name(), "gpe.BEC");
    }
    assert_says(&refusal(catalog.find("gpe.BECFlwo")), "Did you mean \"gpe.BECFlow\"?");
    assert!(!refusal(catalog.find("zzzzzz")).contains("Did you mean"));
    assert_says(&refusal(catalog.find("absent.toml")), "absent.toml: there is no such file");
}

#[test]
fn a_models_folder_adds_its_good_files_and_reports_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("mine.toml", CLEAN);
    write("broken.toml", "format = 1");
    write("copy.toml", builtin("gpe.BEC").text());
    write("notes.txt", "not a model");
    write(".#mine.toml", "an editor's lock");
    let catalog = Catalog::with_folder(folder.path()).unwrap();
    assert_eq!(catalog.models().len(), Catalog::builtin().models().len() + 1);
    assert_eq!(catalog.get("MINE").unwrap().path(), Some(&*folder.path().join("mine.toml")));
    assert_eq!(catalog.problems().len(), 2);
    assert_says(&refusal(catalog.get("broken")), "Give 1 to 16 [[component]]");
    assert_says(&refusal(catalog.get("copy")), "is taken by a built-in model");
    assert_says(&refusal(Catalog::with_folder(&folder.path().join("absent"))), "models folder");
}

#[test]
fn a_name_means_one_model_whether_or_not_the_whole_folder_is_loaded() {
    let folder = tempfile::tempdir().unwrap();
    for (file, name) in
        [("bowl copy", "bowl"), ("bowl", "bowl"), ("a", "bec"), ("cup", "lab.Cup"), ("z", "cup")]
    {
        fs::write(folder.path().join(format!("{file}.toml")), format!("name = '{name}'\n{CLEAN}"))
            .unwrap();
    }
    let whole = Catalog::with_folder(folder.path()).unwrap();
    assert_eq!(whole.problems().len(), 1);
    for (name, file) in
        [("bowl", "bowl"), ("BOWL", "bowl"), ("BEC", "a"), ("cup", "z"), ("lab.cup", "cup")]
    {
        for catalog in [&Catalog::with_folder(folder.path()).unwrap(), &whole] {
            assert_eq!(catalog.get(name).unwrap().path().unwrap().file_stem().unwrap(), file);
        }
    }
}
