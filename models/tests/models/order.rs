//! The fourth-order splitting, as a user asks for it.

use num_complex::Complex64;
use super_hydro_kernels::{Axis, Precision};

use crate::support::{assert_near, fitted_distance, model, run_for, simulate, start};

/// A cloud in a shaken trap keeps its shape, and follows the classical path `x'' = sin(2t) - x`.
#[test]
fn a_shaken_trap_is_followed_to_fourth_order() {
    let shaken = model(
        "grid = { Nx = 64, Ny = 64, dx = 0.3 }
        [[component]]
        potential = '(x^2 + y^2)/2 - x*sin(2*t)'
        amplitude = 'exp(-(x^2 + y^2)/2)'",
    )
    .unwrap();
    let time: f64 = 3.0;
    let centre = (2.0 * time.sin() - (2.0 * time).sin()) / 3.0;
    let speed = 2.0 * (time.cos() - (2.0 * time).cos()) / 3.0;
    let error = |dt: f64| {
        let mut simulation = start(&shaken, &format!("order=4 dt={dt}"), Precision::F64);
        run_for(&mut simulation, time);
        let grid = simulation.grid();
        let exact = |node: usize| {
            let (x, y) = (grid.position(Axis::X, node / 64), grid.position(Axis::Y, node % 64));
            Complex64::new(-((x - centre).powi(2) + y * y) / 2.0, speed * x).exp()
        };
        let exact: Vec<_> = (0..grid.points()).map(exact).collect();
        fitted_distance(&simulation.field().unwrap(), &exact)
    };
    let [coarse, middle, fine] = [0.1, 0.05, 0.025].map(error);
    assert!(fine < 1e-8, "{fine:e}");
    // The term in dt⁶ shows beside so small a term in dt⁴, and this combination leaves it out.
    assert_near((4.0 * middle / fine - coarse / middle) / 3.0, 16.0, 0.16);
}

#[test]
fn what_fourth_order_cannot_do_is_refused_with_the_fix() {
    let cases = [
        ("gpe.BEC", "cooling=0.01", 4.0, "cooling=0"),
        ("gpe.BECQuantumFriction", "cooling=0 Vc_cooling=1", 4.0, "friction off"),
        ("gpe.BEC", "cooling=0", 3.0, "2 or 4"),
    ];
    for (name, settings, order, fix) in cases {
        let mut simulation = simulate(name, &format!("Nx=32 Ny=32 {settings}"));
        let message = simulation.set("order", order.into()).unwrap_err().to_string();
        assert!(message.contains(fix), "{message}");
        assert_eq!(simulation.value("order").unwrap(), 2.0.into());
    }
}
