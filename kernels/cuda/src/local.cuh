// The part of a step that acts in position space: `LocalStep` in kernels/src/device.rs defines it.
#pragma once

#include "sums.cuh"

// A Gaussian whose exponent is below this is lost in the rounding of its own peak.
constexpr Real NEGLIGIBLE = PRECISION == 32 ? -20 : -40;

// The exponent of a finger's Gaussian along one axis, from its nearest periodic image.
INLINE Real falloff(Real centre, Real steepness, Real node, Real side) {
  const Real direct = fabs(node - centre), distance = fmin(direct, side - direct);
  return steepness * distance * distance;
}

INLINE Real falloff_across(const Finger& finger, const Lines& lines, int line) {
  const int axis = 1 - lines.axis;
  return falloff(finger.centre[axis], finger.falloff[axis], line, lines.count);
}

// One bit for each finger that reaches this line.
INLINE unsigned fingers_near(const Drive& drive, const Lines& lines, int line) {
  unsigned near = 0;
#pragma unroll 1
  for (int index = 0; index < drive.finger_count; index++) {
    if (falloff_across(drive.fingers[index], lines, line) > NEGLIGIBLE) near |= 1u << index;
  }
  return near;
}

// Adds the fingers in `near` to the energies of points `first`, `first + step`, and so on.
template <int COUNT>
INLINE void add_fingers(const Drive& drive, const Lines& lines, unsigned near, int line, int first,
                        int step, Real (&energies)[COUNT]) {
#pragma unroll 1
  for (; near != 0; near &= near - 1) {
    const Finger& finger = drive.fingers[__ffs(near) - 1];
    const Real across = falloff_across(finger, lines, line), height = finger.height;
    const Real centre = finger.centre[lines.axis], steepness = finger.falloff[lines.axis];
#pragma unroll
    for (int index = 0; index < COUNT; index++) {
      const Real node = Real(first) + Real(index * step);
      energies[index] += height * exp(across + falloff(centre, steepness, node, lines.side));
    }
  }
}

// exp(exponent C / 2) = cosh z + sinh z C / amplitude, where z = exponent amplitude / 2.
struct HalfCoupling {
  Complex diagonal, upper, lower;

  INLINE HalfCoupling(Exponent exponent, Real amplitude, Real phase) {
    const Real real = exponent.decay * amplitude / 2, growth = expm1(fabs(real));
    const Real shrink = growth / (2 + 2 * growth);
    const Real cosh_real = 1 + growth * shrink, sinh_real = copysign((2 + growth) * shrink, real);
    const Complex turn = unit(exponent.half_turns * amplitude / 2), link = unit(phase * Real(1 / PI));
    const Complex sinh_z = {sinh_real * turn.re, cosh_real * turn.im};
    diagonal = {cosh_real * turn.re, sinh_real * turn.im};
    upper = sinh_z * link;
    lower = sinh_z * conjugate(link);
  }

  INLINE void apply(Complex& a, Complex& b) const {
    const Complex mixed = diagonal * a + upper * b;
    b = lower * a + diagonal * b;
    a = mixed;
  }
};

// The local step of one line, a point at a time. It adds the new densities to `sums`.
struct LineStep {
  const Pass& pass;
  const Drive& drive;
  const int line;
  const unsigned near;
  const Exponent exponent;
  const Real gains[2];

  INLINE LineStep(const Pass& pass, int line)
      : pass(pass),
        drive(*pass.local.drive),
        line(line),
        near(fingers_near(drive, pass.lines, line)),
        exponent(drive.exponent),
        gains{header().gains[0], header().gains[1]} {}

  INLINE Real fingers(int point) const {
    Real energy[1] = {0};
    add_fingers(drive, pass.lines, near, line, point, 0, energy);
    return energy[0];
  }

  INLINE void single(int point, Complex& stored, Real (&sums)[2]) const {
    Complex a = stored;
    const Real energy = pass.local.potentials[0].at(line, point) + fingers(point) +
                        drive.interaction[0][0] * density(a);
    stored = a = a * evolution(exponent, energy, gains[0]);
    sums[0] += density(a);
  }

  INLINE void pair(int point, Complex& stored_a, Complex& stored_b, Real (&sums)[2]) const {
    const Local& local = pass.local;
    Complex a = stored_a, b = stored_b;
    const Real shared = fingers(point);
    const Real potential_a = local.potentials[0].at(line, point) + shared;
    const Real potential_b = local.potentials[1].at(line, point) + shared;
    const auto evolve = [&] {
      const auto& g = drive.interaction;
      const Real density_a = density(a), density_b = density(b);
      a = a * evolution(exponent, potential_a + g[0][0] * density_a + g[0][1] * density_b, 1);
      b = b * evolution(exponent, potential_b + g[1][0] * density_a + g[1][1] * density_b, 1);
    };
    if (local.amplitude.values) {
      const HalfCoupling half(exponent, local.amplitude.at(line, point), local.phase.at(line, point));
      half.apply(a, b);
      evolve();
      half.apply(a, b);
    } else {
      evolve();
    }
    stored_a = a = a * gains[0];
    stored_b = b = b * gains[1];
    sums[0] += density(a);
    sums[1] += density(b);
  }
};
