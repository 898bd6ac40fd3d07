//! The kinds of table along one axis that programs can ask for.

/// A function of the nodes or modes of one axis. Modes are in the device's order.
#[derive(Clone, Copy)]
pub(crate) enum AxisTable {
    /// In `Operators::length_unit`.
    Position,
    /// [`Finger::fade`](crate::Finger::fade).
    Fade,
    /// In [`Multipliers::wavenumber_unit`](super::multipliers::Multipliers::wavenumber_unit).
    Wavenumber,
    /// 1 beyond 80% of the Nyquist wavenumber, and otherwise 0.
    NearCutOff,
    /// The index of the mode in FFT order.
    Mode,
}
