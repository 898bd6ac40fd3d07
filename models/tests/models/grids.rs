//! The grid's keys: dimensions, lengths, refining, and data along each axis.

use std::fs::{self, File};

use num_complex::Complex64;
use super_hydro_kernels::Precision::F64;
use super_hydro_kernels::{Dispersion, Grid};
use super_hydro_models::io::{encode_npy, write_png};
use super_hydro_models::{Change, Files, Model, Value};

use crate::support::*;

fn with_grid(keys: &str) -> Model {
    model(&format!("grid = {{ {keys} }}\ncomponent = [{{ amplitude = 1 }}]")).unwrap()
}

#[test]
fn each_axis_has_a_spacing_a_length_or_the_spacing_of_x() {
    let cases: [(&str, &str, &[usize], &[f64]); 13] = [
        ("dimensions = 1, Nx = 8, Lx = 2", "", &[8], &[0.25]),
        ("dimensions = 1, Nx = 8, Lx = 2", "Nx=16", &[16], &[0.125]),
        ("dimensions = 1, Nx = 8, Lx = 2", "dx=3 Nx=4", &[4], &[3.0]),
        ("dimensions = 1, Nx = 8, dx = 2", "Lx=4 Lx=auto", &[8], &[2.0]),
        ("dimensions = 1, Nx = 1000000", "", &[1_000_000], &[1.0]),
        ("Nx = 8, Nz = 4, Lx = 4, Lz = 1", "", &[8, 8, 4], &[0.5, 0.5, 0.25]),
        ("dimensions = 3, Nx = 8, dx = 0.5, dy = 2", "Nx=4", &[4, 8, 8], &[0.5, 2.0, 0.5]),
        ("dimensions = 3, Nx = 8, Lx = 4", "Nx=1024", &[1024; 3], &[1.0 / 256.0; 3]),
        ("Nx = 8, dx = 0.5", "Lx=16", &[8, 8], &[2.0, 2.0]),
        ("Nx = 8, dx = 0.5, dy = 3", "Ly=2 Ny=4", &[8, 4], &[0.5, 0.5]),
        ("Nx = 8, dx = 0.5", "Lx=16 dx=0.25", &[8, 8], &[0.25, 0.25]),
        ("Nx = 8, Ny = 1", "Lx=2", &[8, 1], &[0.25, 1.0]),
        ("Nx = '4 + seed', Lx = '2*Nx0', Nz = 2", "seed=4", &[8, 8, 2], &[1.5; 3]),
    ];
    for (keys, settings, sides, spacings) in cases {
        let text =
            format!("grid = {{ {keys} }}\nparameters.Nx0 = 6\ncomponent = [{{ amplitude = 1 }}]");
        let grid = model(&text).unwrap().grid(&values(settings)).unwrap();
        assert_eq!(grid, Grid::new(sides, spacings), "{keys} with {settings}");
    }
    assert_says(&refusal(with_grid("Nx = 8").grid(&values("Nz=8"))), "set dimensions under [grid]");
}

#[test]
fn the_values_of_a_simulation_give_its_grid_again() {
    for (keys, settings) in [("Nx = 6, Lx = 1", "dx=0.3"), ("Nx = 6, dx = 0.7", "Lx=1 Ly=2")] {
        let model = with_grid(keys);
        let mut simulation = start(&model, settings, F64);
        let mut all = simulation.values();
        assert_eq!(model.grid(&all).unwrap(), simulation.grid());
        all.reverse();
        assert_eq!(model.grid(&all).unwrap(), simulation.grid());
        assert_eq!(simulation.set("Lx", 12.0.into()).unwrap(), Change::Restarted);
        assert_eq!((simulation.grid().dx, simulation.value("dx").unwrap()), (2.0, Value::Auto));
    }
}

#[test]
fn refining_multiplies_every_side_in_the_same_box() {
    let cases: [(&str, f64, &[usize], &[f64]); 5] = [
        ("Nx = 8, Ny = 4, dx = 0.5", 2.0, &[16, 8], &[0.25, 0.25]),
        ("Nx = 8, Ny = 1, dx = 0.5", 2.0, &[16, 1], &[0.25, 1.0]),
        ("Nx = 8, Nz = 1, dx = 0.5", 2.0, &[16, 16, 1], &[0.25, 0.25, 0.5]),
        ("Nx = 8, Nz = 4, Lx = 3, dy = 1.5, Lz = 6", 1.5, &[12, 12, 6], &[0.25, 1.0, 1.0]),
        ("dimensions = 1, Nx = 8, Lx = 2", 0.5, &[4], &[0.5]),
    ];
    for (keys, factor, sides, spacings) in cases {
        let model = with_grid(keys);
        let refined = model.grid(&model.refined(&[], factor).unwrap()).unwrap();
        assert_eq!(refined, Grid::new(sides, spacings), "{keys}");
    }
    let model = with_grid("dimensions = 3, Nx = 8, Lx = 2");
    assert_eq!(model.refined(&values("Nx=6"), 2.0).unwrap(), values("Nx=12"));
    for factor in [1.1, 0.0, -2.0, f64::NAN] {
        assert_says(&refusal(model.refined(&[], factor)), "a whole number of nodes");
    }
    assert_says(&refusal(model.refined(&[], 1e30)), "too large for memory");
}

#[test]
fn a_plane_may_keep_its_own_meaning_for_the_new_names() {
    let text = "[parameters]\nz = 2\nLz = { default = 3, range = [0, 5] }\nn = 5\n\
                [define]\nNz = '7'\nn1 = 'n + 6'\nkz = '13'\ntotal = 'z*Lz*n*Nz*n1*kz'\n\
                [[component]]\namplitude = 1\npotential = 'total'\nloss = 'z'";
    let model = model(text).unwrap();
    assert_eq!(model.dimensions(), 2);
    assert!(!model.parameter("Lz").unwrap().restarts);
    assert_eq!(potential(&start(&model, "Nx=2 Ny=2", F64))[0], 30030.0);
}

#[test]
fn the_default_dispersion_covers_every_axis() {
    for keys in ["dimensions = 1, Nx = 6, Lx = 3", "Nx = 6, Ny = 4, Nz = 8, Lx = 3, dz = 2"] {
        let simulation = start(&with_grid(keys), "", F64);
        let (grid, own) = (simulation.grid(), &simulation.dynamics().dispersions[0]);
        let free = Dispersion::free(&grid, 1.0, 1.0);
        assert!(matches!(own, Dispersion::Separable { .. }));
        for mode in grid.nodes() {
            assert_near(own.energy(&grid, mode), free.energy(&grid, mode), 1e-13);
            for &axis in grid.axes() {
                assert_near(
                    own.velocity(&grid, axis, mode),
                    free.velocity(&grid, axis, mode),
                    1e-9,
                );
            }
        }
    }
}

#[test]
fn arrays_have_a_side_for_each_dimension_and_a_picture_fills_every_z() {
    let folder = tempfile::tempdir().unwrap();
    let create = |name: &str| File::create(folder.path().join(name)).unwrap();
    let ramp: Vec<_> = (1..=48).map(|node| Complex64::from(f64::from(node))).collect();
    fs::write(folder.path().join("box.npy"), encode_npy(&[4, 3, 2], &ramp[..24], F64)).unwrap();
    fs::write(folder.path().join("two.npy"), encode_npy(&[2, 4, 3, 2], &ramp, F64)).unwrap();
    fs::write(folder.path().join("line.npy"), encode_npy(&[4], &ramp[..4], F64)).unwrap();
    write_png(create("top.png"), [4, 3], |_, iy| [if iy == 2 { 255 } else { 0 }; 3]).unwrap();
    fs::write(folder.path().join("row.csv"), "10,20,30,40\n").unwrap();
    let load = |grid: &str, data: &str, rest: &str| {
        let text = format!("format = 1\ngrid = {{ {grid} }}\ndata = {{ {data} }}\n{rest}");
        Model::from_text(&text, "data", Files::RelativeTo(folder.path().into()))
    };
    let (space, line) = ("Nx = 4, Ny = 3, Nz = 2", "dimensions = 1, Nx = 4");
    let rest = "start.file = 'two.npy'\ncomponent = [{ potential = 'a + 100*b' }, {}]";
    let model = load(space, "a = 'box.npy', b = 'top.png'", rest).unwrap();
    let mut simulation = start(&model, "", F64);
    assert!(fitted_distance(&simulation.field().unwrap(), &ramp) < 1e-14);
    for (node, value) in potential(&simulation).into_iter().enumerate() {
        assert_near(value, 1.0 + node as f64 + if node / 2 % 3 == 2 { 100.0 } else { 0.0 }, 1e-4);
    }
    assert_says(&refusal(model.check(&values("Nz=4"))), "Set Nx = 4 and Ny = 3 and Nz = 2");
    assert_says(&refusal(model.check(&values("Nx=2 Nz=4"))), "swapaxes(array, -1, -3)");

    let rest = "component = [{ potential = 'a + b', amplitude = 1 }]";
    let model = load(line, "a = 'line.npy', b = 'row.csv'", rest).unwrap();
    assert_eq!(potential(&start(&model, "", F64)), [11.0, 22.0, 33.0, 44.0]);
    assert_says(&refusal(load(line, "a = 'box.npy'", rest)), "save it with shape [Nx],");
    assert_says(&refusal(load(space, "a = 'line.npy'", rest)), "with shape [Nx, Ny, Nz]");
}

#[test]
fn noise_in_three_dimensions_has_its_statistics_along_every_axis() {
    let text =
        "grid = { Nx = 48, Nz = 48 }\ncomponent = [{ amplitude = 1, potential = 'noise(1, 2)' }]";
    let simulation = start(&model(text).unwrap(), "", F64);
    let (grid, field) = (simulation.grid(), potential(&simulation));
    let correlation = |shift: [usize; 3]| {
        let moved = |node: [usize; 3]| [0, 1, 2].map(|axis| (node[axis] + shift[axis]) % 48);
        let products =
            grid.nodes().map(|node| field[grid.index(node)] * field[grid.index(moved(node))]);
        products.sum::<f64>() / grid.points() as f64
    };
    assert_near(correlation([0; 3]), 1.0, 0.02);
    for shift in [[2, 0, 0], [0, 2, 0], [0, 0, 2]] {
        assert_near(correlation(shift), (-0.5f64).exp(), 0.02);
    }
}
