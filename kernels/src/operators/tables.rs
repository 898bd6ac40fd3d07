//! The tables of coordinates and kinetic energies that programs read.

use super::Operators;
use super::axis_table::AxisTable;
use super::store::{Key, Lifetime};
use crate::dynamics::Dispersion;
use crate::error::Result;
use crate::finger::Finger;
use crate::grid::Axis;
use crate::host_field::reserved;
use crate::program::TableId;
use crate::term::Profile;
use crate::units::unit_for;

impl Operators {
    /// About the length of the box.
    pub fn length_unit(&self) -> f64 {
        unit_for(self.grid.length(Axis::X))
    }

    /// One table for each dimension.
    pub fn axis_tables(&mut self, table: AxisTable) -> Result<Vec<TableId>> {
        let (grid, length) = (self.grid, self.length_unit());
        let wavenumber = self.multipliers().wavenumber_unit();
        let along = |&axis: &Axis| {
            let key = ("axis", 3 * table as usize + axis as usize);
            self.table(key, Lifetime::Dynamics, |operators| {
                Ok(match table {
                    AxisTable::Position => {
                        let positions = grid.positions(axis).into_iter().map(|x| x / length);
                        Profile::along(axis, positions.collect())
                    }
                    AxisTable::Fade => {
                        let fade = |position| Finger::fade(&grid, axis, position);
                        Profile::along(axis, grid.positions(axis).into_iter().map(fade).collect())
                    }
                    AxisTable::Wavenumber => {
                        operators.of_modes(axis, |mode| grid.wavenumber(axis, mode) / wavenumber)
                    }
                    AxisTable::Mode => operators.of_modes(axis, |mode| mode as f64),
                    AxisTable::NearCutOff => operators.of_modes(axis, |mode| {
                        let of_nyquist = grid.wavenumber(axis, mode).abs() * grid.spacing(axis);
                        f64::from(of_nyquist / std::f64::consts::PI > 0.8)
                    }),
                })
            })
        };
        grid.axes().iter().map(along).collect()
    }

    /// The index of each copy of the field, if there are several.
    pub fn copy_table(&mut self) -> Result<Option<TableId>> {
        let Some((axis, copies)) = self.store.copies else { return Ok(None) };
        let indices = || Profile::along(axis, (0..copies).map(|copy| copy as f64).collect());
        self.table(("copy", 0), Lifetime::Dynamics, |_| Ok(indices())).map(Some)
    }

    /// For each component, the tables whose sum is K in the device's unit. A separable dispersion has
    /// one for each axis.
    pub fn kinetic_tables(&mut self) -> Result<Vec<Vec<TableId>>> {
        let mut all = Vec::new();
        for component in 0..self.components() {
            let count = match self.dynamics.dispersions[component] {
                Dispersion::Separable { .. } => self.grid.dimensions,
                Dispersion::Full { .. } => 1,
            };
            let table = |index: usize| {
                let key = ("kinetic", 3 * component + index);
                self.table(key, Lifetime::Dynamics, |operators| {
                    operators.kinetic_profile(component, index)
                })
            };
            all.push((0..count).map(table).collect::<Result<_>>()?);
        }
        Ok(all)
    }

    fn kinetic_profile(&self, component: usize, index: usize) -> Result<Profile> {
        let unit = self.units.energy;
        Ok(match &self.dynamics.dispersions[component] {
            Dispersion::Separable { energy, .. } => {
                self.of_modes(Axis::ALL[index], |mode| energy[index][mode] / unit)
            }
            Dispersion::Full { energy, .. } => {
                let [x, y, z] = Axis::ALL.map(|axis| self.store.device.modes(axis));
                let modes = self.grid.nodes().map(|[ix, iy, iz]| [x[ix], y[iy], z[iz]]);
                let mut values = reserved(energy.len())?;
                values.extend(modes.map(|mode| energy[self.grid.index(mode)] / unit));
                Profile::full(values)
            }
        })
    }

    /// A table for a field that is transformed along `axis`.
    pub fn of_modes(&self, axis: Axis, value: impl Fn(usize) -> f64) -> Profile {
        Profile::along(axis, self.store.device.modes(axis).into_iter().map(value).collect())
    }

    pub(super) fn table(
        &mut self,
        key: Key,
        lifetime: Lifetime,
        build: impl FnOnce(&Self) -> Result<Profile>,
    ) -> Result<TableId> {
        if let Some(table) = self.store.table(key) {
            return Ok(table);
        }
        let profile = build(self)?;
        self.store.add_table(&profile, lifetime, Some(key))
    }
}
