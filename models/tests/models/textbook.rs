//! Dipoles, kernels, spin and damping in motion, against the Runge-Kutta method with naive transforms
//! and explicit matrices.

use std::f64::consts::TAU;

use num_complex::Complex64 as C;
use super_hydro_kernels::{Axis, Grid, Precision};
use super_hydro_models::analysis::observe;

use crate::support::*;

type Field = Vec<C>;

fn transform(grid: &Grid, mut psi: Field, sign: f64) -> Field {
    for (side, stride) in [(grid.nz, 1), (grid.ny, grid.nz), (grid.nx, grid.ny * grid.nz)] {
        let roots: Field = (0..side).map(|n| C::cis(sign * TAU * n as f64 / side as f64)).collect();
        let value = |index: usize| {
            let mode = index / stride % side;
            let term = |n| psi[index - mode * stride + n * stride] * roots[mode * n % side];
            (0..side).map(term).sum::<C>() / (side as f64).sqrt()
        };
        psi = (0..psi.len()).map(value).collect();
    }
    psi
}

fn filtered(grid: &Grid, psi: Field, factor: impl Fn([f64; 3]) -> f64) -> Field {
    let k = |node: [usize; 3]| Axis::ALL.map(|axis| grid.wavenumber(axis, node[axis as usize]));
    let factors = grid.nodes().map(k).map(factor).collect::<Vec<_>>();
    let modes = transform(grid, psi, -1.0).into_iter().zip(factors.iter().cycle());
    transform(grid, modes.map(|(mode, factor)| mode * factor).collect(), 1.0)
}

fn square(k: [f64; 3]) -> f64 {
    k.iter().map(|part| part * part).sum()
}

/// Compares a time of 0.5 under `dψ/dt = rate (K ψ + rest)`, at each order that is given.
fn compare(text: &str, rate: C, orders: &[u8], rest: impl Fn(&Grid, f64, &Field) -> Field) {
    let model = model(text).unwrap();
    let mut simulation = start(&model, "", Precision::F64);
    let (grid, first, dt) = (simulation.grid(), simulation.field().unwrap(), 0.000625);
    let slope = |time: f64, psi: &Field| -> Field {
        let kinetic = filtered(&grid, psi.clone(), |k| square(k) / 2.0);
        kinetic.iter().zip(rest(&grid, time, psi)).map(|(a, b)| rate * (a + b)).collect()
    };
    let along = |psi: &Field, slope: &Field, dt: f64| -> Field {
        psi.iter().zip(slope).map(|(psi, slope)| psi + slope * dt).collect()
    };
    let mut exact = first.clone();
    for time in (0..800).map(|step| f64::from(step) * dt) {
        let a = slope(time, &exact);
        let b = slope(time + dt / 2.0, &along(&exact, &a, dt / 2.0));
        let c = slope(time + dt / 2.0, &along(&exact, &b, dt / 2.0));
        let d = slope(time + dt, &along(&exact, &c, dt));
        for (slope, weight) in [(a, 1.0), (b, 2.0), (c, 2.0), (d, 1.0)] {
            exact = along(&exact, &slope, weight * dt / 6.0);
        }
    }
    let distance = |psi: &Field| {
        let apart = along(psi, &exact, -1.0);
        (overlap(&apart, &apart).re / overlap(&exact, &exact).re).sqrt()
    };
    assert!(distance(&first) > 0.1);
    for order in orders {
        let error = |dt: f64, precision| {
            let mut simulation = start(&model, &format!("dt={dt} order={order}"), precision);
            simulation.advance((0.5 / dt).round() as u64).unwrap();
            distance(&simulation.field().unwrap())
        };
        let steps = if *order == 2 { [0.01, 0.005] } else { [0.1, 0.05] };
        let [coarse, fine] = steps.map(|dt| error(dt, Precision::F64));
        assert!(fine < 1e-3, "order {order}: {fine}");
        assert_near((coarse / fine).log2(), f64::from(*order), 0.2);
        assert_near(error(steps[1], Precision::F32), fine, 1e-5);
    }
}

const LUMPY: &str =
    "[[component]]\namplitude = \"1 + 0.5*noise(1, 1.5)\"\nphase = \"noise(2, 1.5)\"\n";

fn convolved(grid: &Grid, psi: &Field, kernel: impl Fn([f64; 3]) -> f64) -> Field {
    let potential = filtered(grid, psi.iter().map(|psi| psi.norm_sqr().into()).collect(), kernel);
    potential.iter().zip(psi).map(|(potential, psi)| potential.re * psi).collect()
}

#[test]
fn tilted_periodic_dipoles_whose_strength_changes() {
    let text = "[grid]\nNx = 7\nNy = 5\nNz = 9\ndx = 1\n[equation]\n\
                dipolar = { g = \"0.6 + t\", axis = [1, -2, 2], periodic = [\"x\", \"y\", \"z\"] }\n";
    compare(&(text.to_owned() + LUMPY), -C::I, &[2, 4], |grid, time, psi| {
        convolved(grid, psi, |k| match square(k) {
            0.0 => 0.0,
            square => {
                (0.6 + time) * ((k[0] - 2.0 * k[1] + 2.0 * k[2]).powi(2) / 3.0 / square - 1.0)
            }
        })
    });
}

#[test]
fn typed_kernels_take_their_limit_or_drop_it() {
    let soft = |k: f64| if k == 0.0 { 2.0 } else { (2.0 * k).sin() / k };
    let coulomb = |k: f64| if k == 0.0 { 0.0 } else { 0.3 / (k * k) };
    let kernels: [(&str, &dyn Fn(f64) -> f64); 2] = [("sin(2*q)/q", &soft), ("0.3/q^2", &coulomb)];
    for (grid, q) in [("dimensions = 1\nNx = 20", "abs(kx)"), ("Nx = 8\nNy = 9", "hypot(kx, ky)")] {
        for (formula, kernel) in kernels {
            let text = format!(
                "[grid]\n{grid}\ndx = 1\n[define]\nq = \"{q}\"\n[equation]\nnonlocal = \"{formula}\"\n{LUMPY}"
            );
            compare(&text, -C::I, &[2, 4], |grid, _, psi| {
                convolved(grid, psi, |k| kernel(square(k).sqrt()))
            });
        }
    }
}

#[test]
fn a_cold_bath_with_a_cut_off() {
    let text = "[grid]\nNx = 12\nNy = 9\ndx = 0.8\n[equation]\ng = 1\n\
                bath = { rate = 0.3, chemical_potential = \"1 + t\", cutoff = 2 }\n";
    compare(&(text.to_owned() + LUMPY), -C::new(0.3, 1.0), &[2], |grid, time, psi| {
        let local = psi.iter().map(|psi| (psi.norm_sqr() - 1.0 - time) * psi).collect();
        filtered(grid, local, |k| f64::from(square(k) / 2.0 <= 2.0))
    });
}

/// `c F·f ψ`, and for spin 2 the derivative of `singlet |A|²/2`.
fn spin_terms(spinor: &[C], c: f64, singlet: f64) -> Field {
    let (count, f) = (spinor.len(), (spinor.len() / 2) as f64);
    let m = |a: usize| f - a as f64;
    let raise =
        |a: usize, b: usize| if b == a + 1 { (f * (f + 1.0) - m(a) * m(b)).sqrt() } else { 0.0 };
    let matrices: [&dyn Fn(usize, usize) -> C; 3] = [
        &|a, b| C::from((raise(a, b) + raise(b, a)) / 2.0),
        &|a, b| (raise(a, b) - raise(b, a)) / (2.0 * C::I),
        &|a, b| C::from(if a == b { m(a) } else { 0.0 }),
    ];
    let sign = |a: usize| (-1f64).powi(a as i32) / 5f64.sqrt();
    let pairs: C = (0..count).map(|a| sign(a) * spinor[a] * spinor[count - 1 - a]).sum();
    let mut terms: Field =
        (0..count).map(|a| singlet * pairs * sign(a) * spinor[count - 1 - a].conj()).collect();
    for matrix in matrices {
        let turned: Field =
            (0..count).map(|a| (0..count).map(|b| matrix(a, b) * spinor[b]).sum()).collect();
        let mean = overlap(spinor, &turned).re;
        terms.iter_mut().zip(turned).for_each(|(term, turned)| *term += c * mean * turned);
    }
    terms
}

fn spinor(count: usize, singlet: &str) -> String {
    let component = |a: usize| {
        let (m, [one, other]) = ((count / 2) as f64 - a as f64, [2 * a, 2 * a + 1]);
        format!(
            "[[component]]\npotential = \"0.7*({m})^2\"\namplitude = \"0.5 + 0.2*noise({one}, 1.5)\"\n\
             phase = \"noise({other}, 1.5)\"\n"
        )
    };
    let components: String = (0..count).map(component).collect();
    format!(
        "[grid]\nNx = 6\nNy = 5\ndx = 1\n[equation]\ng = 0.5\nspin = {{ c = \"t - 0.9\"{singlet} }}\n{components}"
    )
}

#[test]
fn spin_one_and_spin_two() {
    for (count, singlet, text) in [(3, 0.0, ""), (5, 1.7, ", singlet = 1.7")] {
        compare(&spinor(count, text), -C::I, &[2, 4], |grid, time, psi| {
            let (points, mut rest) = (grid.points(), psi.clone());
            for node in 0..points {
                let own: Field = psi[node..].iter().step_by(points).copied().collect();
                for (a, term) in spin_terms(&own, time - 0.9, singlet).into_iter().enumerate() {
                    let zeeman = 0.7 * ((count / 2) as f64 - a as f64).powi(2);
                    rest[a * points + node] =
                        term + (zeeman + 0.5 * overlap(&own, &own).re) * own[a];
                }
            }
            rest
        });
    }
}

#[test]
fn a_long_spin_step_keeps_the_norm_and_the_magnetisation() {
    for (count, singlet) in [(3, ""), (5, ", singlet = 1.7")] {
        let mut simulation =
            start(&model(&spinor(count, singlet)).unwrap(), "dt=0.1", Precision::F64);
        let before = observe(&mut simulation).unwrap();
        simulation.advance(50).unwrap();
        let after = observe(&mut simulation).unwrap();
        assert_near(after.norm / before.norm, 1.0, 1e-13);
        assert_near(after.magnetisation.unwrap(), before.magnetisation.unwrap(), 1e-13);
        assert!((after.components[0].norm / before.components[0].norm - 1.0).abs() > 0.01);
    }
}

/// A wire and a slab have the limits of a Gaussian's anisotropy, which are 1 and -2.
#[test]
fn dipoles_that_are_periodic_along_some_axes() {
    let cases = [
        ("\"x\"", "y^2 + z^2", 1.0 / 3.0, 1.0),
        ("\"z\"", "x^2 + y^2", 2.0 / 3.0, 1.0),
        ("\"x\", \"z\"", "y^2", 2.0 / 3.0, -2.0),
    ];
    for (periodic, square, cosine, anisotropy) in cases {
        let text = format!(
            "[grid]\ndimensions = 3\nNx = 32\nLx = 11\n[equation]\ndipolar = {{ g = 1, axis = [1, -2, 2], periodic = [{periodic}] }}\n\
             [[component]]\namplitude = \"exp(-({square})/2)\""
        );
        let mut simulation = start(&model(&text).unwrap(), "", Precision::F64);
        let n = densities(&mut simulation);
        let mean = n.iter().map(|n| n * n).sum::<f64>() / n.iter().sum::<f64>();
        let exact = -0.5 * anisotropy * (1.5 * cosine * cosine - 0.5) * mean;
        assert_near(observe(&mut simulation).unwrap().interaction, exact, 1e-7);
    }
}

#[test]
fn the_dipolar_factor_of_quantum_fluctuations() {
    let by_quadrature = |strength: f64| {
        let at = |index: i32| {
            (1.0 - strength + 3.0 * strength * ((f64::from(index) + 0.5) / 1e5).powi(2))
                .max(0.0)
                .powf(2.5)
        };
        (0..100_000).map(at).sum::<f64>() / 1e5
    };
    let known = [(0.0, 1.0), (0.5, 1.389_925_88), (1.0, 1.5 * 3f64.sqrt()), (1.45, 4.384_558_90)];
    for (strength, expected) in
        known.into_iter().chain([-0.3, -0.8].map(|own| (own, by_quadrature(own))))
    {
        let text = format!(
            "[grid]\nNx = 4\n[define]\ng = \"Q5({strength})\"\n[[component]]\namplitude = \"1\""
        );
        assert_near(
            start(&model(&text).unwrap(), "", Precision::F64).constant("g").unwrap(),
            expected,
            1e-8,
        );
    }
}
