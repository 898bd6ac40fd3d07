//! Maps the touches of each client to the fingers of a simulation.

use std::collections::BTreeMap;

use super_hydro_client::wire;
use super_hydro_models::Simulation;

use crate::session::messages::ClientId;

#[derive(Debug, Clone, Copy)]
struct Touch {
    client: ClientId,
    /// The client's own number for it.
    touch: u64,
    is_down: bool,
}

/// The touches of one simulation. Each client numbers its own, so they are numbered again here.
#[derive(Debug, Default)]
pub struct Touches {
    /// By the simulation's number. A lifted one stays while its obstacle fades.
    touches: BTreeMap<u64, Touch>,
    last_number: u64,
    inputs: BTreeMap<ClientId, u64>,
}

impl Touches {
    /// The simulation's number for a touch: the one that it has, or the next.
    pub fn number_for(&self, client: ClientId, touch: u64) -> u64 {
        let is_it = |held: &Touch| held.is_down && (held.client, held.touch) == (client, touch);
        let known = self.touches.iter().find(|(_, held)| is_it(held));
        known.map_or(self.last_number + 1, |(number, _)| *number)
    }

    pub fn press(&mut self, number: u64, client: ClientId, touch: u64) {
        self.last_number = self.last_number.max(number);
        self.touches.insert(number, Touch { client, touch, is_down: true });
    }

    /// Lifts one finger of a client, or all of them, and gives their numbers.
    pub fn lift(
        &mut self,
        simulation: &Simulation,
        client: ClientId,
        touch: Option<u64>,
    ) -> Vec<u64> {
        let mut lifted = Vec::new();
        for (number, held) in &mut self.touches {
            if held.is_down && held.client == client && touch.is_none_or(|t| t == held.touch) {
                held.is_down = false;
                lifted.push(*number);
            }
        }
        let shown = simulation.fingers();
        self.touches.retain(|n, held| held.is_down || shown.iter().any(|f| f.touch == Some(*n)));
        lifted
    }

    pub fn lift_all(&mut self) {
        self.touches.values_mut().for_each(|held| held.is_down = false);
    }

    pub fn note_input(&mut self, client: ClientId, input: Option<u64>) {
        self.inputs.extend(input.map(|input| (client, input)));
    }

    pub fn forget_input(&mut self, client: ClientId) {
        self.inputs.remove(&client);
    }

    pub fn inputs(&self) -> Vec<[u64; 2]> {
        self.inputs.iter().map(|(client, input)| [*client, *input]).collect()
    }

    pub fn fingers(&self, simulation: &Simulation) -> Vec<wire::Finger> {
        let fingers = simulation.fingers().into_iter().map(|finger| {
            let owner = finger.touch.and_then(|number| self.touches.get(&number));
            wire::Finger {
                client: owner.map(|owner| owner.client),
                touch: owner.map(|owner| owner.touch),
                at: finger.position,
                target: finger.target,
                z: finger.pose.map(|(_, z)| z),
                target_z: finger.pose.map(|(pose, _)| pose.z),
                direction: finger.pose.and_then(|(pose, _)| pose.direction),
                radius: finger.radius,
                height: finger.height,
            }
        });
        fingers.collect()
    }
}
