//! How the hub passes on each report of the computation thread.

use super_hydro_client::wire::{Message, Role, State};

use super::client::ClientState;
use super::{Hub, HubAction};
use crate::session::messages::{Refusal, Report, SimulationId};

impl Hub {
    pub fn report(&mut self, id: SimulationId, report: Report, now: f64) {
        self.now = now;
        match (report, self.simulations.get_mut(&id)) {
            (Report::Reply(client, message), _) => self.reply(client, &message),
            (_, None) => {}
            (Report::Rate(rate), Some(simulation)) => simulation.steps_per_second = rate,
            (Report::Walls(walls), Some(simulation)) => {
                simulation.walls = (simulation.walls.0 + 1, Message::Walls { walls }.encode());
            }
            (Report::Notice(notice), _) => self.broadcast(id, &Message::Notice(notice).encode()),
            (Report::Starting(notice), _) => {
                let bytes = Message::Notice(notice).encode();
                let waits =
                    |client: &ClientState| client.joining.as_ref().is_some_and(|(to, _)| *to == id);
                let waiting = self.clients.iter().filter(|(_, client)| waits(client));
                self.actions
                    .extend(waiting.map(|(&client, _)| HubAction::Send(client, bytes.clone())));
                self.broadcast(id, &bytes);
            }
            (Report::JoinNotice(notice), Some(simulation)) => {
                let (bytes, mut clients) =
                    (Message::Notice(notice).encode(), self.clients.values());
                let is_heard =
                    clients.any(|c| (c.simulation, c.role) == (Some(id), Some(Role::Control)));
                simulation.join_notice = (!is_heard).then(|| bytes.clone());
                self.broadcast(id, &bytes);
            }
            (Report::Observation(observation), _) => self.send_frames(id, &observation),
            (Report::Gone(refusal), _) => self.close_failed(id, &refusal),
            (Report::Described { model, state }, Some(simulation)) => {
                self.health.backend.clone_from(&state.backend);
                // What was wanted of the old state may be the last frame for a long time.
                let old = &simulation.state;
                let shown = |state: &State| (state.shape.clone(), state.projection, state.paused);
                if model.is_some() || shown(old) != shown(&state) {
                    let members =
                        self.clients.values_mut().filter(|one| one.simulation == Some(id));
                    members.for_each(|member| member.viewer.start_again());
                }
                simulation.state = State {
                    simulation: simulation.name.clone(),
                    clients: simulation.state.clients,
                    ..*state
                };
                simulation.revision += 1;
                if let Some(model) = model {
                    let encoded = Message::Model((*model).clone()).encode();
                    simulation.model = Some((encoded.clone(), model.into()));
                    self.broadcast(id, &encoded);
                    self.members(id).into_iter().for_each(|client| self.send_state(client));
                    self.resume_joins(id);
                }
            }
        }
    }

    /// A simulation failed to open, or to restart. Its members must connect again.
    fn close_failed(&mut self, id: SimulationId, refusal: &Refusal) {
        for member in self.members(id) {
            self.reply(member, &refusal.clone().message(None));
            self.drop_client(member);
        }
        let opener = self.simulations.remove(&id).and_then(|simulation| simulation.opener);
        if let Some(opener) = opener
            && let Some(client) = self.clients.get_mut(&opener)
            && let Some((_, join)) = client.joining.take_if(|(simulation, _)| *simulation == id)
        {
            self.reply(opener, &refusal.clone().message(join.id));
            self.handle_deferred(opener);
        }
        self.resume_joins(id);
    }
}
