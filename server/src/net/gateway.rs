//! Checks a client's token, then carries its messages to the hub and back.
//!
//! The hub is in this process for `local` and `server`, and across ZMQ for `client`.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bytes::Bytes;
use super_hydro_client::wire::{Code, Command, Message, Request, Role};
use super_hydro_client::{Endpoint, Link};
use tokio::net::TcpStream;
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use super::access::Access;
use super::own_sockets::OwnSockets;
use crate::monitor::resources::Newest;
use crate::session::{Health, Limits, Refusal};

/// How long the last messages have to get out, once the hub has closed a link.
pub const LINGER: Duration = Duration::from_secs(1);
/// A `bye` is shorter than this, so no longer message needs decoding on its way through.
const SHORT_MESSAGE: usize = 200;

/// The hub, and the token that it takes.
#[derive(Clone)]
pub struct Upstream {
    pub endpoint: Endpoint,
    pub token: Option<String>,
}

/// Why no more messages come from a client.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Closed,
    TooLarge,
}

/// A transport's messages from a client.
pub trait Incoming: Send {
    /// It must be safe to cancel.
    fn receive(&mut self) -> impl Future<Output = Result<Bytes, Ending>> + Send;
    /// Sets the size of the largest message, where the transport could not know it beforehand.
    fn allow(&mut self, _bytes: usize) {}
}

/// A transport's messages to a client.
pub trait Outgoing: Send {
    /// Gives false if the client has gone.
    fn send(&mut self, message: Bytes) -> impl Future<Output = bool> + Send;
}

pub struct Gateway {
    /// `None` while a tunnel is down.
    pub upstream: watch::Receiver<Option<Upstream>>,
    pub health: watch::Receiver<Health>,
    pub resources: Newest,
    /// `None` if the token file is unusable, which leaves the server to its own account.
    pub access: Option<Access>,
    /// The peers that need no token. `None` where all need one.
    pub own_sockets: Option<OwnSockets>,
    pub limits: Limits,
    pub allowed_hosts: Vec<String>,
    /// Signalled when the hub says that a client has made it quit.
    pub quit: Notify,
    /// Set when a relay is stopping, so that its server sees the clients leave.
    pub closing: watch::Sender<bool>,
    /// The clients that are through.
    pub open: AtomicUsize,
}

impl Gateway {
    pub fn upstream(&self) -> Option<Upstream> {
        self.upstream.borrow().clone()
    }

    /// The tokens, if the server's own account needs one too.
    pub fn required_access(&self) -> Option<&Access> {
        self.access.as_ref().filter(|_| self.own_sockets.is_none())
    }

    /// The role that a connection has before it shows any token.
    pub async fn role_without_token(&self, stream: &TcpStream) -> Option<Role> {
        self.own_sockets.as_ref()?.has_peer_of(stream).await.then_some(Role::Control)
    }

    /// Ends when the hub is no longer the one that it was at this call.
    pub fn until_moved(&self) -> impl Future<Output = ()> + use<> {
        let mut upstream = self.upstream.clone();
        upstream.mark_unchanged();
        async move {
            if upstream.changed().await.is_err() {
                std::future::pending().await
            }
        }
    }

    pub fn largest_message(&self, role: Role) -> usize {
        // The allowance for a message leaves room for a field's envelope.
        let field = if role == Role::Control { self.limits.field_bytes() } else { 0 };
        self.limits.message_bytes().saturating_add(field)
    }

    /// Serves one client until either side ends. `granted` is the role that it already has.
    pub async fn serve(
        &self,
        mut incoming: impl Incoming,
        mut outgoing: impl Outgoing,
        granted: Option<Role>,
    ) {
        let moved = self.until_moved();
        let admitting = self.admit(&mut incoming, &mut outgoing, granted);
        let ending = match timeout(self.limits.handshake(), admitting).await {
            Ok(Ok(link)) => {
                let _counted = self.count_client();
                tokio::select! {
                    biased;
                    () = moved => Ending::Closed,
                    ending = self.forward(&mut incoming, &mut outgoing, link) => ending,
                }
            }
            Ok(Err(ending)) => ending,
            Err(_) => Ending::Closed,
        };
        if ending == Ending::TooLarge {
            let Limits { message_kb, field_mb, .. } = self.limits;
            let text = format!(
                "A request may take {message_kb} kB (limits.message_kb), \
                 or {field_mb} MB if it sets a field (limits.field_mb)."
            );
            let refusal = Refusal::new(Code::Limit, text).message(None).encode();
            let _ = timeout(LINGER, outgoing.send(refusal)).await;
        }
    }

    /// Counts a client until the result is dropped.
    pub fn count_client(&self) -> impl Drop + '_ {
        struct Counted<'a>(&'a AtomicUsize);
        impl Drop for Counted<'_> {
            fn drop(&mut self) {
                self.0.fetch_sub(1, Ordering::Relaxed);
            }
        }
        self.open.fetch_add(1, Ordering::Relaxed);
        Counted(&self.open)
    }

    /// Answers messages with errors until one is a hello that the hub welcomes.
    async fn admit(
        &self,
        incoming: &mut impl Incoming,
        outgoing: &mut impl Outgoing,
        granted: Option<Role>,
    ) -> Result<Link, Ending> {
        loop {
            let bytes = incoming.receive().await?;
            let (reply, link) = match Request::decode(&bytes, self.limits.nesting) {
                Ok(Request { command: Command::Pong { ping: 0 }, id: None }) => continue,
                Ok(request) => self.forward_hello(request, granted).await.ok_or(Ending::Closed)?,
                Err(wrong) => (Refusal::new(wrong.code, wrong.text).message(wrong.id), None),
            };
            if let Message::Welcome(welcome) = &reply {
                incoming.allow(self.largest_message(welcome.role));
            }
            match (outgoing.send(reply.encode()).await, link) {
                (false, _) => return Err(Ending::Closed),
                (true, Some(link)) => return Ok(link),
                (true, None) => {}
            }
        }
    }

    /// The reply to a first request, with a link if it is a welcome. `None` if the hub is away.
    async fn forward_hello(
        &self,
        request: Request,
        granted: Option<Role>,
    ) -> Option<(Message, Option<Link>)> {
        let refuse = |code, text| Some((Refusal::new(code, text).message(request.id), None));
        let Command::Hello { protocol, token, role } = &request.command else {
            return refuse(Code::Order, "Say hello first.");
        };
        let Some(allowed) = granted.or_else(|| self.access.as_ref()?.role_of(token.as_deref()?))
        else {
            let text = match self.own_sockets {
                None => {
                    "This server needs one of its tokens, which are in the file that it named at its start."
                }
                Some(_) => {
                    "This server belongs to another account, so it needs one of its tokens. Ask whoever runs it."
                }
            };
            return refuse(Code::Token, text);
        };
        let Upstream { endpoint, token } = self.upstream()?;
        let role = Some(role.map_or(allowed, |asked| asked.min(allowed)));
        let hello = Request {
            command: Command::Hello { protocol: *protocol, token, role },
            id: request.id,
        };
        let mut link =
            endpoint.dial().await.inspect_err(|error| tracing::debug!("{error}")).ok()?;
        link.sender.send(hello.encode()).await.ok()?;
        match Message::decode(&link.receiver.receive().await?).ok()? {
            Message::Welcome(mut welcome) => {
                // A relay's clients need the relay's tokens, not its server's.
                welcome.invite = self
                    .required_access()
                    .filter(|_| welcome.role == Role::Control)
                    .map(Access::invite);
                Some((Message::Welcome(welcome), Some(link)))
            }
            refusal => Some((refusal, None)),
        }
    }

    async fn forward(
        &self,
        incoming: &mut impl Incoming,
        outgoing: &mut impl Outgoing,
        link: Link,
    ) -> Ending {
        let Link { sender, mut receiver } = link;
        let inwards = async {
            loop {
                match incoming.receive().await {
                    // If the hub has gone, its last messages are still to be delivered.
                    Ok(request) => drop(sender.send(request).await),
                    Err(ending) => return ending,
                }
            }
        };
        let outwards = async {
            while let Some(message) = receiver.receive().await {
                let is_quit = message.len() < SHORT_MESSAGE
                    && matches!(Message::decode(&message), Ok(Message::Bye { reason, .. }) if reason == "quit");
                let is_sent =
                    timeout(self.limits.silence(), outgoing.send(message)).await == Ok(true);
                if is_quit {
                    self.quit.notify_one();
                }
                if !is_sent {
                    break;
                }
            }
        };
        let mut closing = self.closing.subscribe();
        tokio::select! {
            _ = closing.wait_for(|is_closing| *is_closing) => Ending::Closed,
            ending = inwards => ending,
            () = outwards => Ending::Closed,
            () = async { sender.closed().await; sleep(LINGER).await } => Ending::Closed,
        }
    }
}
