//! What the host's threads share comes out the same on any number of them.

use super_hydro_kernels::{Backend, BackendChoice, Precision};
use super_hydro_models::analysis::{live_vortices, vortices};
use super_hydro_models::{Model, Options, Result, Simulation};

use crate::support::*;

fn on(threads: usize, model: &Model, settings: &str) -> Result<Simulation> {
    let backend = Backend::open(BackendChoice::Cpu, threads).unwrap();
    Simulation::new(model, &values(settings), &backend, Precision::F32, Options::default())
}

#[test]
fn tables_the_step_and_vortices_do_not_depend_on_the_threads() {
    let fluid = "[[component]]
        potential = '900*smoothstep(r2*(1 - 0.1*cos(3*atan2(y, x) - t/5)) - 0.8, 0.2) + 0.1*random(1)'
        amplitude = 'r2 < 0.7'
        imprint = 'atan2(sin(y/4 + 0.1), sin(x/4 + 0.1))'";
    let head = "grid = { Nx = 375, Ny = 400, dx = 0.5 }
        define.r2 = '(2*x/Lx)^2 + (2*y/Ly)^2'
        equation.g = 1";
    let model = model(&format!("{head}\n{fluid}")).unwrap();
    let [alone, shared] = [1, 3].map(|threads| {
        let mut simulation = on(threads, &model, "").unwrap();
        simulation.advance(3).unwrap();
        let (field, live) = (simulation.host_field().unwrap(), live_vortices(&mut simulation));
        (simulation.terms().unwrap(), simulation.dt(), vortices(&simulation, &field), live.unwrap())
    });
    assert!(alone.2.len() > 50 && alone.3.len() > 50, "{} vortices", alone.2.len());
    assert!(alone == shared);
}

#[test]
fn a_bad_node_is_found_in_any_thread_s_share() {
    for x in [-200, 0, 199] {
        let potential = format!("potential = '1/((x - {x})^2 + y^2)'\namplitude = 1");
        let model = model(&format!("grid = {{ Nx = 400, dx = 1 }}\n[[component]]\n{potential}"));
        let error = on(3, &model.unwrap(), "").err().unwrap().to_string();
        assert_says(&error, &format!("at x = {x}, y = 0"));
    }
}
