//! Which of a model's parameters have an effect, and on what.

use super::parameters::{TOLERANCE, is_common};
use super::{Defaults, Formulas, Model};
use crate::formula::{Formula, Measure};

impl Formulas {
    /// The totals and windings that the observables read, each with its index in the graph.
    pub(crate) fn measures(&self) -> Vec<(u8, &Measure)> {
        if self.observables.is_empty() {
            return Vec::new();
        }
        self.graph.measures_of(self.observables.iter().map(|one| &one.formula))
    }

    pub(super) fn of_observables(&self) -> impl Iterator<Item = &Formula> {
        let measured = self.measures().into_iter().flat_map(|(_, measure)| measure.formulas());
        self.observables.iter().map(|one| &one.formula).chain(measured)
    }
}

impl Model {
    /// The names of the observables that its file defines.
    pub fn observables(&self) -> Vec<&str> {
        self.formulas().observables.iter().map(|one| one.name.as_str()).collect()
    }

    /// The parameters that any formula reads, by index.
    fn read_parameters(&self) -> Vec<usize> {
        let formulas = self.formulas();
        let theory = formulas.theory.iter().flat_map(|one| [&one.formula, &one.when]);
        let all = formulas.of_equation().chain(formulas.of_start()).chain(theory);
        let all = all.chain(formulas.of_stages());
        let all = all.chain(formulas.of_observables());
        let grid = formulas.grid.iter().map(|(_, formula)| formula);
        formulas.graph.inputs_of(all.chain(grid).chain(&formulas.density_scale))
    }

    /// The index of the parameter `tolerance`, unless a formula gives it a meaning of the file's own.
    pub(super) fn tolerance_index(&self) -> Option<usize> {
        let index = self.parameters().iter().position(|one| one.name == TOLERANCE)?;
        let is_common = self.parameters()[index].limits.takes_auto;
        (is_common
            || self.defaults() == Defaults::Current && !self.read_parameters().contains(&index))
        .then_some(index)
    }

    /// The file's own parameters that no formula reads.
    pub fn unused_parameters(&self) -> Vec<&str> {
        let read = self.read_parameters();
        let names = self.parameters().iter().map(|one| one.name.as_str()).enumerate();
        let unused = names
            .filter(|(index, name)| !is_common(name, self.dimensions()) && !read.contains(index));
        unused.map(|(_, name)| name).collect()
    }

    /// Whether the parameter called `name` shapes the start and nothing else.
    pub fn is_of_start_alone(&self, name: &str) -> bool {
        let Ok(index) = self.index_of(name) else { return false };
        match self.parameters()[index].name.as_str() {
            "cooling_steps" => true,
            name if is_common(name, self.dimensions()) && name != "seed" => false,
            _ => {
                let Formulas { graph, grid, .. } = self.formulas();
                self.formulas().inputs_of_start_alone().contains(&index)
                    && !graph
                        .inputs_of(
                            self.formulas().of_stages().chain(&self.formulas().magnetisation),
                        )
                        .contains(&index)
                    && !graph.inputs_of(grid.iter().map(|(_, formula)| formula)).contains(&index)
            }
        }
    }

    /// The file's own parameters that any of `formulas` reads, in the file's order.
    pub(crate) fn parameters_of<'a>(
        &self,
        formulas: impl IntoIterator<Item = &'a Formula>,
    ) -> Vec<&str> {
        let read = self.formulas().graph.inputs_of(formulas);
        let names = self.parameters().iter().map(|one| one.name.as_str()).enumerate();
        let own = names
            .filter(|(index, name)| !is_common(name, self.dimensions()) && read.contains(index));
        own.map(|(_, name)| name).collect()
    }
}
