//! The built-in models at the ends of their sliders, and the grids that follow those sliders.

use std::f64::consts::TAU;

use super_hydro_kernels::Precision::F32;
use super_hydro_models::analysis::{HealthCheck, observe};
use super_hydro_models::{Catalog, Change, Model, Simulation};

use crate::support::*;

#[test]
fn the_fullest_swing_stays_in_the_box() {
    let settings = "beta=1000 kick=3 squeeze=1 dt_t_scale=2";
    let mut simulation = start(&builtin("gpe.Harmonic"), settings, F32);
    run_for(&mut simulation, TAU);
    assert_near(observe(&mut simulation).unwrap().momentum[0], 3.0, 1e-3);
    assert_eq!(vortices(&mut simulation).len(), 0);
}

#[test]
fn a_grid_follows_its_formulas_unless_it_is_set() {
    let text = |side: &str| {
        model(&format!(
            r#"grid = {{ Nx = "{side}", dx = "1/size" }}
            parameters = {{ size = 2, g = 1 }}
            component = [{{ potential = "size*x/Lx", amplitude = 1 }}]"#
        ))
    };
    let model = text("4*size").unwrap();
    assert_eq!(model.parameter("Ny").unwrap().default, 8.0.into());
    let mut simulation = start(&model, "", F32);
    assert_eq!(simulation.set("g", 2.0.into()).unwrap(), Change::Updated);
    assert_eq!(simulation.set("size", 4.0.into()).unwrap(), Change::Restarted);
    let grid = simulation.grid();
    assert_eq!((grid.nx, grid.ny, grid.dx, grid.dy), (16, 16, 0.25, 0.25));
    assert_eq!(simulation.value("Nx").unwrap(), 16.0.into());
    let grid = model.grid(&values("size=4 Nx=6")).unwrap();
    assert_eq!((grid.nx, grid.ny), (6, 16));

    let fraction = refusal(simulation.set("size", 0.3.into()));
    assert_says(&fraction, "grid.Nx: this comes to 1.2. It must be a whole number");
    for side in ["Lx", "8/dx", "Nx + 1"] {
        assert_says(&refusal(text(side)), "grid.Nx: the grid cannot depend on itself");
    }
}

/// Those that shape the physics and are on show, or are the model's own.
fn slider_ends(model: &Model) -> Vec<String> {
    let common = crate::support::model("component = [{ amplitude = 1 }]").unwrap();
    let sliders = model
        .parameters()
        .iter()
        .filter(|one| one.name != "speed" && (one.main || common.parameter(&one.name).is_err()));
    let ends = sliders.flat_map(|one| one.range.into_iter().flatten().map(move |end| (one, end)));
    ends.map(|(one, end)| format!("{}={end}", one.name)).collect()
}

/// The share of the atoms on the first node of any axis. A wall that no wave of the grid can climb
/// holds only tails, which go nowhere.
fn share_on_the_seam(simulation: &mut Simulation, lowest: f64) -> f64 {
    let (all, walls, grid) = (densities(simulation), potential(simulation), simulation.grid());
    let greatest_kinetic = simulation.constant("dt_t_scale").unwrap() / simulation.dt();
    let seam = (0..walls.len()).filter(|&node| grid.node(node)[..grid.dimensions].contains(&0));
    let open = seam.filter(|&node| walls[node] - lowest < greatest_kinetic);
    open.map(|node| all[node]).sum::<f64>() / all.iter().sum::<f64>()
}

/// What is wrong in the first two seconds of a live run.
fn faults_of(model: &Model, settings: &str) -> Vec<String> {
    const LOOKS: u64 = 16;
    let mut simulation = start(model, settings, F32);
    let (walls, grid) = (potential(&simulation), simulation.grid());
    let lowest = walls.iter().copied().fold(f64::INFINITY, f64::min);
    let is_enclosed =
        walls[grid.index([0, grid.ny / 2, grid.nz / 2])] - lowest > 5.0 * simulation.physics().mu;
    let steps = (2.0 * simulation.speed() / simulation.dt()) as u64 / LOOKS;
    let (mut health, mut on_seam) = (HealthCheck::default(), 0.0f64);
    for look in 0..=LOOKS {
        simulation.advance(if look == 0 { 0 } else { steps }).unwrap();
        let now = observe(&mut simulation).unwrap();
        if let Err(failure) = health.check(&mut simulation, &now) {
            return vec![failure.to_string()];
        }
        on_seam = on_seam.max(share_on_the_seam(&mut simulation, lowest));
    }
    let escape = (is_enclosed && on_seam > 2e-5).then(|| format!("{on_seam:.1e} is on the seam"));
    // These solitons go round a ring, and meet on the seam too.
    let is_ring = model.name() == "gpe.BrightSolitons";
    let faults = health.seen().iter().filter(|warning| !(is_ring && warning.code == "edge"));
    faults.map(|warning| warning.message.clone()).chain(escape).collect()
}

#[test]
#[ignore = "slow"]
fn every_built_in_is_sound_with_any_slider_at_either_end() {
    let mut unsound = Vec::new();
    let catalog = Catalog::builtin();
    for model in catalog.models().iter().filter(|model| model.name() != "testing.HelloWorld") {
        for settings in slider_ends(model) {
            let faults = faults_of(model, &settings);
            println!("{} {settings} {faults:?}", model.name());
            unsound.extend((!faults.is_empty()).then(|| format!("{} {settings}", model.name())));
        }
    }
    assert!(unsound.is_empty(), "{unsound:#?}");
}
