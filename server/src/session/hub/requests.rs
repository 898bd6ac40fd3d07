//! How the hub answers each request.

use std::sync::Arc;

use super_hydro_client::wire::{Code, Command, Message, PROTOCOL, Request, Role, Welcome};

use super::{Hub, HubAction};
use crate::session::messages::{ClientId, HubRequest, Refusal, Requester};

/// The most readings, tools and `set_field` requests of one client that are under way.
const COSTLY_REQUESTS: usize = 4;
/// The most requests that wait behind a `join`.
const DEFERRED_REQUESTS: usize = 256;
const STRONGEST_TOUCH: f64 = 10.0;

/// Whether the hub has more to say about a request.
enum Handled {
    Done,
    /// It has been answered, or will be.
    Answered,
}

impl Hub {
    pub fn receive(&mut self, id: ClientId, bytes: &[u8], now: f64) {
        self.now = now;
        let limits = self.settings.limits;
        let Some(client) = self.clients.get_mut(&id) else { return };
        let request = Request::decode(bytes, limits.nesting);
        // A link's own probe shows only that the link is there.
        if matches!(request, Ok(Request { command: Command::Pong { ping: 0 }, id: None })) {
            return;
        }
        let rate = limits.requests_per_second;
        client.allowance = (client.allowance + (now - client.heard) * rate).min(rate.max(1.0));
        client.heard = now;
        let Request { command, id: request_id } = match request {
            Ok(request) => request,
            Err(wrong) => {
                return self.refuse(id, wrong.id, Refusal::new(wrong.code, wrong.text));
            }
        };
        // Refusing one of these would stall frames or leave a finger down.
        let is_free =
            matches!(command, Command::Ack { .. } | Command::Pong { .. } | Command::Lift { .. });
        let is_urgent = matches!(command, Command::Ack { .. } | Command::Pong { .. });
        let problem = if bytes.len() > limits.message_bytes() && !command.is_upload() {
            format!("A request may take {} kB (limits.message_kb).", limits.message_kb)
        } else if !is_free && client.allowance < 1.0 {
            format!("A client may send {rate} requests a second (limits.requests_per_second).")
        } else {
            client.allowance -= f64::from(!is_free);
            let request = Request { command, id: request_id };
            let is_field = |request: &Request| request.command.is_upload();
            let has_capacity = client.deferred.len() < DEFERRED_REQUESTS
                && !(is_field(&request) && client.deferred.iter().any(is_field));
            match (client.joining.is_some() && !is_urgent, has_capacity) {
                (false, _) => return self.handle(id, request),
                (true, true) => return client.deferred.push_back(request),
                (true, false) => "Too many requests wait behind a join. Wait for its reply.".into(),
            }
        };
        self.refuse(id, request_id, Refusal::new(Code::Limit, problem));
    }

    pub(super) fn handle(&mut self, id: ClientId, request: Request) {
        let request_id = request.id;
        match self.carry_out(id, request) {
            Ok(Handled::Done) if request_id.is_some() => {
                self.reply(id, &Message::Ok { id: request_id })
            }
            Ok(_) => {}
            Err(refusal) => self.refuse(id, request_id, refusal),
        }
    }

    fn refuse(&mut self, id: ClientId, request_id: Option<u64>, refusal: Refusal) {
        self.actions.push(HubAction::Send(id, refusal.message(request_id).encode()));
    }

    fn carry_out(&mut self, id: ClientId, request: Request) -> Result<Handled, Refusal> {
        let now = self.now;
        let Some(client) = self.clients.get_mut(&id) else { return Ok(Handled::Answered) };
        let role = match (client.role, &request.command) {
            (None, &Command::Hello { protocol, role, .. }) => {
                return self.greet(id, request.id, protocol, role);
            }
            (Some(_), Command::Hello { .. }) => {
                return Err(Refusal::new(Code::Order, "Say hello once."));
            }
            (None, _) => return Err(Refusal::new(Code::Order, "Say hello first.")),
            (Some(role), _) => role,
        };
        if role < request.command.role() {
            return Err(lacks_role(role, request.command.role()));
        }
        match request.command {
            Command::Ack { frame } => client.viewer.link.note_ack(frame, now),
            Command::Pong { ping } => {
                if ping == client.ping.0 && !std::mem::replace(&mut client.ping.2, true) {
                    client.viewer.link.note_round_trip(now - client.ping.1);
                }
            }
            Command::Watch(watch) => {
                client.viewer.watch(watch)?;
                if let Some(simulation) = client.simulation {
                    self.recount(simulation);
                }
            }
            Command::Join(join) => {
                return self.join(id, role, join, request.id).map(|()| Handled::Answered);
            }
            Command::List => {
                let simulations = self.listings();
                self.reply(id, &Message::Simulations { id: request.id, simulations });
                return Ok(Handled::Answered);
            }
            Command::Quit { if_alone } => {
                if !if_alone || self.health.clients == 1 {
                    if request.id.is_some() {
                        self.reply(id, &Message::Ok { id: request.id });
                    }
                    self.stop("quit", "A client has stopped the server.");
                    return Ok(Handled::Answered);
                }
            }
            command => return self.forward(id, request.id, command),
        }
        Ok(Handled::Done)
    }

    /// The listener has checked the token, and put in the role that it allows.
    fn greet(
        &mut self,
        id: ClientId,
        request_id: Option<u64>,
        protocol: u32,
        role: Option<Role>,
    ) -> Result<Handled, Refusal> {
        let most = self.settings.limits.clients;
        if protocol == 0 {
            return Err(Refusal::new(Code::Input, "The first protocol is 1."));
        } else if self.health.clients >= most {
            let text =
                format!("The server has all the {most} clients that it takes (limits.clients).");
            return Err(Refusal::new(Code::Limit, text));
        }
        let role = role.unwrap_or(Role::Control);
        self.clients.entry(id).and_modify(|client| client.role = Some(role));
        self.health.clients += 1;
        tracing::debug!("client {id} came, to {}", role.name());
        let welcome = Welcome {
            id: request_id,
            protocol: protocol.min(PROTOCOL),
            version: env!("CARGO_PKG_VERSION").into(),
            backend: self.health.backend.clone(),
            client: id,
            role,
            models: self.settings.models.clone(),
            default_model: self.settings.default_model.clone(),
            invite: None,
            field_mb: Some(self.settings.limits.field_mb),
        };
        self.reply(id, &Message::Welcome(welcome));
        self.ping(id);
        Ok(Handled::Answered)
    }

    /// Hands a command to the client's simulation.
    fn forward(
        &mut self,
        id: ClientId,
        request_id: Option<u64>,
        command: Command,
    ) -> Result<Handled, Refusal> {
        let Some(client) = self.clients.get_mut(&id) else { return Ok(Handled::Answered) };
        let simulation = client
            .simulation
            .ok_or_else(|| Refusal::new(Code::Order, "Join a simulation first."))?;
        let mut permit = None;
        match command {
            Command::Touch { strength, .. }
                if strength.is_some_and(|s| s.abs() > STRONGEST_TOUCH) =>
            {
                let text =
                    format!("A touch's strength is from -{STRONGEST_TOUCH} to {STRONGEST_TOUCH}.");
                return Err(Refusal::new(Code::Input, text));
            }
            Command::Touch { direction: Some(direction), .. }
                if !direction.iter().any(|part| part.is_normal()) =>
            {
                return Err(Refusal::new(Code::Input, "A beam's direction must not be 0."));
            }
            Command::Load { if_alone: true, .. }
                if self
                    .simulations
                    .get(&simulation)
                    .is_some_and(|simulation| simulation.state.clients > 1) =>
            {
                let text = "Others are using this simulation. Start one of your own.";
                return Err(Refusal::new(Code::Conflict, text));
            }
            Command::Touch { .. } => client.may_be_touching = true,
            Command::Measure(_)
            | Command::GetField
            | Command::GetRecording
            | Command::GetReservoir { .. }
            | Command::SetField { .. }
            | Command::SetReservoir { .. }
            | Command::Vortex { .. }
            | Command::VortexRing { .. }
            | Command::VortexLine { .. }
            | Command::Soliton { .. }
            | Command::Excite { .. }
            | Command::Wall { .. }
            | Command::Erase { .. }
            | Command::ClearWalls
            | Command::Cool { .. } => {
                if Arc::strong_count(&client.permits) > COSTLY_REQUESTS {
                    let text = format!(
                        "{COSTLY_REQUESTS} readings or tools are under way. Wait for their replies."
                    );
                    return Err(Refusal::new(Code::Limit, text));
                }
                permit = Some(client.permits.clone());
            }
            _ => {}
        }
        let requester = Requester { client: id, id: request_id, _permit: permit };
        if self.queue.push(simulation, HubRequest::Command(requester, command)) {
            Ok(Handled::Answered)
        } else {
            Err(Refusal::new(
                Code::Limit,
                "The computation has too many requests waiting. Try again.",
            ))
        }
    }
}

fn lacks_role(has: Role, needs: Role) -> Refusal {
    let text =
        format!("That needs the {} role, and this client may only {}.", needs.name(), has.name());
    Refusal::new(Code::Role, text)
}
