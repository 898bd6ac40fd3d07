//! The vector forms of operations, against the scalar ones of libm.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use super_hydro_kernels::{Op, apply_along};

#[test]
fn operations_along_slices_are_as_exact_as_their_operands() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    let odd = [0.0, -0.0, 1e-320, 1e300, -1e17, f64::INFINITY, f64::NAN];
    let mut operands = |size: f64| -> Vec<f64> {
        let value = |index: usize| match index % 97 {
            0 => odd[random.random_range(0..odd.len())],
            _ => random.random_range(-size..size),
        };
        (0..2003).map(value).collect()
    };
    for size in [1e-9, 1.0, 300.0] {
        let (a, b) = (operands(size), operands(size));
        for op in [Op::Sin, Op::Cos, Op::Atan2, Op::SmoothStep] {
            let mut found = vec![0.0; a.len()];
            apply_along(op, &mut found, [&a, &b, &b]);
            for ((&a, &b), found) in a.iter().zip(&b).zip(found) {
                let exact = op.apply(a, b, b);
                let scale = match op {
                    Op::Sin | Op::Cos => exact.abs().max(a.abs().min(size)),
                    Op::SmoothStep => 2.0,
                    _ => exact.abs(),
                };
                let is_near =
                    (found - exact).abs() <= 4.0 * f64::EPSILON * scale.max(f64::MIN_POSITIVE);
                assert!(is_near || found.is_nan() && exact.is_nan(), "{op:?} {a} {b}: {found}");
            }
        }
    }
}
