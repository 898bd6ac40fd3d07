//! Asks for the observations that viewers are due, and sends each viewer its frame.

use super::encode::Encoder;
use super::{Hub, HubAction};
use crate::session::messages::{HubRequest, Observation, SimulationId};

impl Hub {
    pub(super) fn ask_for_frames(&mut self, id: SimulationId) {
        let clock = self.clock();
        let Some(simulation) = self.simulations.get_mut(&id) else { return };
        let Some((_, model)) = &simulation.model else { return };
        let mut request = None;
        for client in self.clients.values_mut().filter(|client| client.simulation == Some(id)) {
            client.viewer.add_to(&mut request, &simulation.state, model, clock);
        }
        if let Some(request) = request.filter(|request| Some(request) != simulation.asked.as_ref())
        {
            simulation.asked = Some(request.clone());
            self.queue.push(id, HubRequest::Observation(request));
        }
    }

    pub(super) fn send_frames(&mut self, id: SimulationId, observation: &Observation) {
        let clock = self.clock();
        self.simulations.entry(id).and_modify(|simulation| simulation.asked = None);
        self.health.observations += 1;
        let number = self.health.observations;
        let mut encoder = Encoder::new(observation, number);
        for member in self.members(id) {
            let Some(client) = self.clients.get_mut(&member) else { continue };
            let messages = client.viewer.take(&mut encoder, observation.version, number, clock);
            if messages.is_empty() {
                continue;
            }
            // A frame must never be of a grid that the client has not heard of.
            if client.shape_told != observation.shape {
                self.send_state(member);
            }
            self.health.frames_sent += 1;
            self.actions.extend(messages.into_iter().map(|bytes| HubAction::Send(member, bytes)));
        }
        self.health.frames_encoded += encoder.frames_encoded() as u64;
    }
}
