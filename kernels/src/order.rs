//! The order of accuracy in time, as the stages that make up a step.

use crate::device::Stage;

/// Suzuki's weight `1 / (4 - 4^(1/3))`. Five stages have a far smaller error than the least, three.
const OUTER_STAGE: f64 = 0.414_490_771_794_375_7;
pub(crate) const MIDDLE_STAGE: f64 = 1.0 - 4.0 * OUTER_STAGE;

/// The power of `dt` in the error.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Order {
    /// One Strang step.
    #[default]
    Second,
    /// Five Strang steps, of which the middle one goes backwards. So nothing may dissipate.
    Fourth,
}

impl Order {
    /// The length of each stage, in steps.
    pub(crate) fn stages(self) -> &'static [f64] {
        match self {
            Order::Second => &[1.0],
            Order::Fourth => &[OUTER_STAGE, OUTER_STAGE, MIDDLE_STAGE, OUTER_STAGE, OUTER_STAGE],
        }
    }

    /// Which kind of stage has this number, counted from the start of any step.
    pub(crate) fn stage(self, number: usize) -> Stage {
        if self.stages()[number % self.stages().len()] < 0.0 { Stage::Middle } else { Stage::Outer }
    }

    /// The instants of the drives that one step takes, as fractions of it.
    pub fn instants(self) -> impl Iterator<Item = f64> {
        self.stages().iter().scan(0.0, |end, stage| {
            *end += stage;
            Some(*end - stage / 2.0)
        })
    }
}
