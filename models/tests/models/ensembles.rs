//! Noise that repeats bit for bit, and many trajectories of one model.

use num_complex::Complex64;
use super_hydro_kernels::{Backend, BackendChoice, Precision};
use super_hydro_models::analysis::{DensityMatrix, Mean, Search, ground_state, observe};
use super_hydro_models::{Error, Initial, Model, Options, Simulation};

use crate::support::*;

const BATH: &str =
    "bath = { rate = 0.1, chemical_potential = 2, temperature = \"0.2 + t/10\", cutoff = 6 }";
const CLOUD: &str = "[[component]]\npotential = \"cos(2*pi*x/Lx)\"\namplitude = \"2\"\n";

/// Between them they step in batches and in turns, with every kind of noise.
fn noisy_models() -> Vec<Model> {
    let wigner = "[start]\nwigner = true";
    let texts = [
        format!("[grid]\ndimensions = 1\nNx = 40\ndx = 0.5\n[equation]\ng = 1\n{BATH}\n{CLOUD}"),
        format!(
            "[grid]\nNx = 12\nNy = 10\ndx = 0.5\n[equation]\ng = 1\nrotation = 0.1\n{BATH}\n{CLOUD}{wigner}"
        ),
        format!("[grid]\nNx = 6\nNz = 5\ndx = 0.5\n[equation]\ng = 1\n{BATH}\n{CLOUD}"),
        format!(
            "[grid]\nNx = 9\nNy = 8\ndx = 0.5\n[equation]\ng = 1\nspin = {{ c = -0.2 }}\n{CLOUD}{CLOUD}{CLOUD}{wigner}"
        ),
        format!(
            "[grid]\nNx = 8\nNy = 9\ndx = 0.5\n[equation]\ng = 1\n{CLOUD}dispersion = \"hypot(kx, ky)\"\nphase = \"noise(1, 1)\""
        ),
        format!(
            "[grid]\ndimensions = 1\nNx = 24\n[equation]\ng = 1\n{CLOUD}loss = \"n - r\"\n[[reservoir]]\nname = \"r\"\nstart = 1\nrate = \"1 - r*n\"\n{wigner}"
        ),
    ];
    texts.iter().map(|text| model(text).unwrap()).collect()
}

fn ensemble(model: &Model, count: usize, threads: usize, precision: Precision) -> Simulation {
    let backend = Backend::open(BackendChoice::Cpu, threads).unwrap();
    let mut simulation =
        Simulation::new(model, &[], &backend, precision, Options::default()).unwrap();
    simulation.make_ensemble(count, &[]).unwrap();
    simulation
}

fn fields(simulation: &mut Simulation) -> Vec<Vec<Complex64>> {
    let mut all = Vec::new();
    let read = |_, trajectory: &mut Simulation| trajectory.field().map(|field| all.push(field));
    simulation.read_trajectories(read).unwrap();
    all
}

#[test]
fn a_trajectory_depends_on_no_count_threads_batches_or_resume() {
    for (number, model) in noisy_models().iter().enumerate() {
        for precision in [Precision::F32, Precision::F64] {
            let mut few = ensemble(model, 3, 1, precision);
            few.advance(530).unwrap();
            let mut many = ensemble(model, 18, 2, precision);
            many.advance(7).unwrap();
            fields(&mut many);
            let bytes = rmp_serde::to_vec_named(&many.save().unwrap()).unwrap();
            let mut many =
                Simulation::restored(model, &rmp_serde::from_slice(&bytes).unwrap(), &*CPU)
                    .unwrap();
            many.advance(510).unwrap();
            many.advance(13).unwrap();
            many.check_finite().unwrap();
            let (few, many) = (fields(&mut few), fields(&mut many));
            assert!(many.len() == 18 && few == many[..3], "model {number} in {precision}");
            assert!(fitted_distance(&many[1], &many[17]) > 1e-3, "model {number}");
        }
    }
}

#[test]
fn the_first_trajectory_is_the_run_without_an_ensemble() {
    for (number, model) in noisy_models().iter().enumerate() {
        let [one, several] = [1, 2].map(|count| {
            let mut simulation = ensemble(model, count, 1, Precision::F64);
            simulation.advance(21).unwrap();
            simulation.set("dt", 0.003.into()).unwrap();
            simulation.advance(10).unwrap();
            simulation.field().unwrap()
        });
        assert!(fitted_distance(&one, &several) < 1e-12, "model {number}");
    }
}

#[test]
fn stages_act_on_every_trajectory() {
    let text = "[grid]\ndimensions = 1\nNx = 64\nLx = 16\n[parameters]\nw = 1.0\n[equation]\ng = 1e-5\n\
                [[component]]\npotential = \"(w*x)^2/2\"\n[start]\nnorm = 1e6\nwigner = true\n\
                [[stage]]\nground_state = true\n[[stage]]\nimprint = \"0.5*x\"\ntime = 0.37\n\
                [[stage]]\nset = { w = 2 }\ntime = 0.5";
    let mut simulation = ensemble(&model(text).unwrap(), 5, 1, Precision::F64);
    play(&mut simulation, 17);
    let exact = 0.5 * (0.37f64.sin() * 1f64.cos() + 0.37f64.cos() * 1f64.sin() / 2.0);
    let mut norms = Vec::new();
    let read = |_, trajectory: &mut Simulation| {
        let state = observe(trajectory)?;
        assert_near(state.centre[0], exact, 0.01);
        norms.push(state.norm);
        Ok::<_, Error>(())
    };
    simulation.read_trajectories(read).unwrap();
    // The noise came after the ground state, so the norms scatter by the root of their mean.
    assert!(
        norms.iter().all(|norm| (norm - 1e6).abs() < 6e3 && (norm - 1e6).abs() > 1.0),
        "{norms:?}"
    );
}

#[test]
fn trajectories_share_a_search_for_the_ground_state_while_they_are_alike() {
    let iterations = |start: &str, count, steps| {
        let text = format!(
            "[grid]\ndimensions = 1\nNx = 64\nLx = 16\n[equation]\ng = 1e-5\n\
             [[component]]\npotential = 'x^2/2'\n{start}\n[start]\nnorm = 1e6\nwigner = true"
        );
        let mut simulation = ensemble(&model(&text).unwrap(), count, 1, Precision::F64);
        simulation.advance(steps).unwrap();
        let mut seen = 0;
        let mut watch = |_: &mut Search| {
            seen += 1;
            true
        };
        assert!(ground_state(&mut simulation, 1e-8, &mut watch).unwrap().converged);
        seen
    };
    assert_eq!(iterations("", 8, 0), iterations("", 1, 0));
    for (start, steps) in [("", 1), ("phase = '0.1*noise(1, 1)'", 0)] {
        assert!(iterations(start, 8, steps) > 4 * iterations(start, 1, steps), "{start}");
    }
}

#[test]
fn the_condensate_fraction_is_the_greatest_occupation() {
    let model = model("[grid]\ndimensions = 1\nNx = 8\n[[component]]\namplitude = \"1\"").unwrap();
    // Three plane waves whose relative phases average to nothing, with occupations 9, 4 and 1.
    let root = |turns: usize, of: f64| Complex64::cis(std::f64::consts::TAU * turns as f64 / of);
    let state = |j: usize| {
        let at =
            |x: usize| 3.0 * root(x + 3 * j, 8.0) + 2.0 * root(2 * x + j, 8.0) + root(3 * x, 8.0);
        Initial::from((0..8).map(at).collect::<Vec<_>>())
    };
    let given: Vec<_> = (0..8).map(state).collect();
    let options = Options { initial: Some(state(0)) };
    let mut simulation = Simulation::new(&model, &[], &*CPU, Precision::F64, options).unwrap();
    simulation.make_ensemble(8, &given).unwrap();
    let mut matrix = DensityMatrix::default();
    simulation.read_trajectories(|_, trajectory| matrix.add(trajectory)).unwrap();
    let [fraction, error] = matrix.condensate_fraction().unwrap();
    assert_near(fraction, 9.0 / 14.0, 1e-10);
    assert_near(error, 0.0, 1e-5);
}

#[test]
fn an_ensemble_needs_noise() {
    let mut simulation =
        start(&model(&format!("[grid]\nNx = 8\n{CLOUD}")).unwrap(), "", Precision::F64);
    assert_says(&refusal(simulation.make_ensemble(2, &[])), "every trajectory would be the same");
}

fn mean_norm(simulation: &mut Simulation) -> Mean {
    let mut norm = Mean::default();
    simulation.read_trajectories(|_, own| observe(own).map(|state| norm.add(state.norm))).unwrap();
    norm
}

#[test]
fn a_run_that_goes_on_from_another_draws_fresh_noise() {
    let text = "[grid]\ndimensions = 1\nNx = 1\n[parameters]\ndt = 0.05\n[equation]\n\
                bath = { rate = 0.05, chemical_potential = -0.01, temperature = 10 }\n[[component]]\namplitude = 0";
    let model = model(text).unwrap();
    let mut first = ensemble(&model, 400, 1, Precision::F64);
    first.advance(20).unwrap();
    let given: Vec<Initial> = fields(&mut first).into_iter().map(Initial::from).collect();
    let options = Options { initial: Some(given[0].clone()) };
    let mut second = Simulation::new(&model, &[], &*CPU, Precision::F64, options).unwrap();
    second.make_ensemble(400, &given).unwrap();
    second.advance(20).unwrap();
    // The norm grows as 2γTt. The same noise again would give twice as much.
    assert_near(mean_norm(&mut second).value, 2.0, 0.4);
}

#[test]
fn wigner_noise_fills_the_modes_that_are_kept_at_the_first_step() {
    for (change, modes) in [("c = 30", 39.0), ("seed = 3", 11.0)] {
        let text = format!(
            "[grid]\ndimensions = 1\nNx = 64\nLx = 16\n[parameters]\nc = 2.0\n[equation]\n\
             bath = {{ rate = 0, chemical_potential = 0, cutoff = \"c\" }}\n[[component]]\namplitude = 1\n\
             [start]\nwigner = true\n[[stage]]\nset = {{ {change} }}\nimprint = \"pi\"\ntime = 0.01"
        );
        let mut simulation = ensemble(&model(&text).unwrap(), 100, 1, Precision::F64);
        play(&mut simulation, 100);
        let norm = mean_norm(&mut simulation);
        assert_near(norm.value, 16.0 + modes / 2.0, 4.0 * norm.error());
    }
}
