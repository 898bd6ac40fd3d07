//! Ground states in one and three dimensions, with typed interactions and many components. The
//! values are exact, or come from independent programs on two grids.

use super_hydro_kernels::Axis;
use super_hydro_kernels::Precision::{F32, F64};
use super_hydro_models::analysis::{GROUND_STATE_TOLERANCE, Observables, ground_state, observe};
use super_hydro_models::{Model, Simulation};

use crate::support::*;

const SPHERE: &str = "potential = '(x^2 + y^2 + z^2)/2'";

fn cloud(grid: &str, g: f64, norm: f64, component: &str) -> Model {
    let head = format!("grid = {{ {grid} }}\nequation.g = {g}\nstart.norm = {norm}");
    model(&format!("{head}\n[[component]]\n{component}")).unwrap()
}

/// The minimum, and the iterations that it took.
fn minimised(simulation: &mut Simulation) -> (Observables, usize) {
    let found = ground_state(simulation, GROUND_STATE_TOLERANCE, &mut |_| true).unwrap();
    assert!(found.converged && found.residual <= GROUND_STATE_TOLERANCE, "{found:?}");
    println!("{} iterations on {}", found.iterations, simulation.grid());
    (observe(simulation).unwrap(), found.iterations)
}

fn failure(model: &Model) -> String {
    ground_state(&mut start(model, "", F64), 1e-8, &mut |_| true).unwrap_err().to_string()
}

/// A trap's cloud, from a guessed start and from a Gaussian that is too narrow.
fn assert_trapped(grid: &str, g: f64, potential: &str, [energy, mu]: [f64; 2]) -> Observables {
    let is_line = grid.contains("dimensions = 1");
    let gaussian = if is_line { "exp(-x^2/2)" } else { "exp(-(x^2 + y^2 + z^2)/2)" };
    let [_, state] = [String::new(), format!("amplitude = '{gaussian}'")].map(|amplitude| {
        let model = cloud(grid, g, 1.0, &format!("{potential}\n{amplitude}"));
        let (state, iterations) = minimised(&mut start(&model, "", F64));
        assert!(iterations < 60 || is_line, "{iterations} iterations");
        assert_near(state.energy, energy, 2e-6);
        assert_near(state.chemical_potential, mu, 2e-6);
        let virial = 2.0 * (state.kinetic - state.potential);
        assert_near(virial + state.width.len() as f64 * state.interaction, 0.0, 2e-5);
        state
    });
    state
}

#[test]
fn a_trapped_line_has_its_energy() {
    let grid = "dimensions = 1, Nx = 256, Lx = 40";
    assert_trapped(grid, 62.742, "potential = 'x^2/2'", [6.25697583, 10.36946331]);
}

#[test]
fn a_sphere_has_its_energy_within_60_iterations() {
    assert_trapped("dimensions = 3, Nx = 48, Lx = 14", 125.484, SPHERE, [3.07078102, 4.01411686]);
}

#[test]
fn a_sphere_that_starts_on_a_coarser_grid_has_its_energy() {
    let model = cloud("dimensions = 3, Nx = 64, Lx = 14", 125.484, 1.0, SPHERE);
    let (state, _) = minimised(&mut start(&model, "", F64));
    assert_near(state.norm, 1.0, 1e-12);
    assert_near(state.energy, 3.07078102, 1e-8);
    assert_near(state.chemical_potential, 4.01411686, 1e-7);
}

#[test]
fn a_coarser_grid_loses_no_node_of_the_start_and_no_narrow_well() {
    let energy = |component: &str| {
        let mut simulation = start(&cloud("Nx = 384, Lx = 16", 0.0, 1.0, component), "", F64);
        ground_state(&mut simulation, 1e-4, &mut |_| true).unwrap();
        observe(&mut simulation).unwrap().energy
    };
    let trap = "potential = '(x^2 + y^2)/2";
    assert_near(energy(&format!("{trap}'\namplitude = 'x*exp(-x^2 - y^2)'")), 2.0, 1e-6);
    // One odd node, far from the middle. A field on that node alone has an energy below -1000.
    let well = "3000*(abs(x - 7 - dx) < dx/2)*(abs(y - 7 - dx) < dx/2)";
    assert!(energy(&format!("{trap} - {well}'\namplitude = 'exp(-(x^2 + y^2)/50)'")) < -1000.0);
}

#[test]
fn an_ellipsoid_has_its_energy_and_its_widths_within_60_iterations() {
    let grid = "Nx = 56, Ny = 40, Nz = 32, Lx = 16, Ly = 10, Lz = 6";
    let trap = "potential = '(x^2 + 4*y^2 + 16*z^2)/2'";
    let state = assert_trapped(grid, 200.0, trap, [8.3344987, 11.0100576]);
    for (width, expected) in state.width.iter().zip([1.671202, 0.875190, 0.488335]) {
        assert_near(*width, expected, 2e-6);
    }
}

#[test]
fn nothing_collapses_on_a_line() {
    let soliton = |g| cloud("dimensions = 1, Nx = 256, Lx = 12", g, 1.0, "amplitude = 'exp(-x^2)'");
    let (state, _) = minimised(&mut start(&soliton(-8.0), "", F64));
    assert_near(state.energy, -8.0 / 3.0, 1e-8);
    assert_near(state.chemical_potential, -8.0, 2e-6);
    assert_says(&failure(&soliton(-200.0)), "a soliton narrower than this grid");
}

#[test]
fn a_droplet_on_a_line_has_its_exact_shape() {
    let fluid = "interaction = 'n - sqrt(n)'\namplitude = 'exp(-x^2/20)'";
    let model = cloud("dimensions = 1, Nx = 256, Lx = 80", 0.0, 1.15968421, fluid);
    let mut simulation = start(&model, "", F64);
    let (state, _) = minimised(&mut simulation);
    assert_near(state.energy * state.norm, -0.17338020, 2e-8);
    assert_near(state.chemical_potential, -0.2, 2e-8);
    let positions = simulation.grid().positions(Axis::X);
    for (x, density) in positions.into_iter().zip(densities(&mut simulation)) {
        let exact = 0.6 / (1.0 + 0.1f64.sqrt() * (0.4f64.sqrt() * (x - state.centre[0])).cosh());
        assert_near(density.sqrt(), exact, 2e-6);
    }
}

fn petrov(grid: &str, norm: f64) -> Model {
    let fluid = "interaction = '-3*n + 2.5*n^1.5'\namplitude = 'exp(-(x^2 + y^2 + z^2)/8)'";
    cloud(&format!("dimensions = 3, {grid}"), 0.0, norm, fluid)
}

#[test]
#[ignore = "slow"]
fn petrovs_droplet_has_its_energy() {
    let (state, _) = minimised(&mut start(&petrov("Nx = 64, Lx = 28", 100.0), "", F64));
    assert_near(state.energy * state.norm, -19.8031338, 2e-6);
    assert_near(state.chemical_potential, -0.30938464, 2e-6);
}

/// Just above that norm the droplet is a minimum of positive energy. Below it the atoms fill the box.
#[test]
#[ignore = "slow"]
fn there_is_no_droplet_below_a_norm_of_18_65() {
    let [above, below] = [18.8, 18.5].map(|norm| {
        let mut simulation = start(&petrov("Nx = 64, Lx = 48", norm), "", F64);
        ground_state(&mut simulation, 1e-5, &mut |_| true).unwrap();
        densities(&mut simulation).into_iter().fold(0.0, f64::max)
    });
    assert!(above > 0.2 && below < 1e-3, "{above}, {below}");
}

#[test]
#[ignore = "slow"]
fn a_sphere_collapses_beyond_a_g_of_minus_7_225() {
    let sphere = |g| {
        let fluid = format!("{SPHERE}\namplitude = 'exp(-(x^2 + y^2 + z^2)/2)'");
        cloud("dimensions = 3, Nx = 64, Lx = 9.6", g, 1.0, &fluid)
    };
    let (state, _) = minimised(&mut start(&sphere(-7.21), "", F64));
    assert_near(2.0 * (state.kinetic - state.potential) + 3.0 * state.interaction, 0.0, 1e-4);
    assert_says(&failure(&sphere(-7.24)), "collapses");
}

#[test]
fn a_collapse_is_told_from_a_droplet() {
    let small = "dimensions = 3, Nx = 16, Lx = 8";
    assert_says(&failure(&cloud(small, -12.0, 1.0, SPHERE)), "below 7.22");
    let typed = |interaction: &str| {
        cloud(small, 0.0, 1.0, &format!("{SPHERE}\ninteraction = '{interaction}'"))
    };
    assert_says(&failure(&typed("1000 - 12*n")), "add a repulsion");
    assert_says(&failure(&typed("-40*n + 0.1*n^2")), "a droplet narrower than this grid");
    // Its healing length is a tenth of the spacing.
    let (deep, _) = minimised(&mut start(&typed("-200 + 10*n"), "", F64));
    let (contact, _) = minimised(&mut start(&cloud(small, 10.0, 1.0, SPHERE), "", F64));
    assert_near(deep.energy + 200.0, contact.energy, 1e-9);
}

/// The linked pair falls into the state that lowers its coupling, and the sum of the densities is
/// that of one component.
#[test]
fn each_group_of_sixteen_components_keeps_its_norm() {
    let components = "[[component]]\npotential = 'x^2/2'\n".repeat(16);
    let text = format!(
        "grid = {{ dimensions = 1, Nx = 128, Lx = 20 }}\nstart.norm = 1\nequation.g = 62.742\n\
         equation.coupling = [{{ between = [3, 16], amplitude = 0.8 }}]\n{components}"
    );
    let (state, _) = minimised(&mut start(&model(&text).unwrap(), "", F64));
    assert_near(state.energy, 6.25697583 - 0.8 / 8.0, 2e-6);
    state.components.iter().for_each(|one| assert_near(one.norm, 1.0 / 16.0, 1e-7));
    assert_eq!(state.columns().last().unwrap().0, "width_x_16");
}

#[test]
fn a_vortex_line_enters_a_rotating_cloud() {
    // Nothing depends on z, so this is the plane's problem with g = 100.
    let text = "grid = { Nx = 64, Lx = 16, Nz = 2, Lz = 0.5 }\nstart.norm = 1\n\
                equation = { g = 50, rotation = '0.5*cos(t)' }\n\
                component = [{ potential = '(x^2 + y^2)/2', amplitude = 'exp(-(x^2 + y^2)/4)' }]";
    let (state, _) = minimised(&mut start(&model(text).unwrap(), "", F64));
    assert_near(state.energy, 3.868922, 4e-6);
    assert_near(state.angular_momentum, 1.0, 1e-5);
}

#[test]
fn a_search_can_be_saved_and_carried_on() {
    let fluid = "potential = 'x^2/2'\namplitude = 'exp(-x^2)'";
    let model = cloud("dimensions = 1, Nx = 256, Lx = 40", 62.742, 1.0, fluid);
    let mut kept = None;
    let stopped = ground_state(&mut start(&model, "", F32), 1e-8, &mut |search| {
        kept = Some((search.saved().unwrap(), search.energy));
        search.iterations < 4
    });
    assert!(!stopped.unwrap().converged);
    let (saved, energy) = kept.unwrap();
    let mut resumed = Simulation::restored(&model, &saved, &*CPU).unwrap();
    assert_eq!(resumed.precision(), F32);
    assert_near(observe(&mut resumed).unwrap().energy, energy, 1e-5);
    assert_near(minimised(&mut resumed).0.energy, 6.25697583, 1e-5);
}

/// It is barely bound, so its tail is long. Two of its five members point along the axes, and still
/// feel their images in this box.
#[test]
#[ignore = "slow"]
fn petrovs_droplet_has_its_surface_mode() {
    use super_hydro_models::{Model, analysis};
    let droplet = Model::from_file(&in_tests("../src/validation/models/droplet.toml")).unwrap();
    let mut simulation = start(&droplet, "Nx=90 Lx=52", super_hydro_kernels::Precision::F64);
    analysis::ground_state(&mut simulation, 1e-8, &mut |_| true).unwrap();
    let modes = analysis::modes(&mut simulation, 5, &mut |_| true).unwrap();
    for (mode, tolerance) in modes.iter().zip([2e-6, 2e-6, 2e-6, 2e-5, 2e-5]) {
        assert_near(mode.frequency.re, 0.297_383, tolerance);
    }
}
