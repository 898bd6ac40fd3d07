//! The HTTP routes, and the WebSocket.

use std::io;
use std::sync::Arc;

use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{Request, State};
use axum::http::{HeaderValue, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Json, Router};
use bytes::Bytes;
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use serde::Serialize;
use super_hydro_client::wire::Role;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::connection_limit::Permit;
use super::{addresses, http_auth, metrics, page};
use crate::net::gateway::{Ending, Gateway, Incoming, LINGER, Outgoing};
use crate::session::Health;

const POLICY: &str = "default-src 'self'; img-src 'self' blob: data:; media-src blob:; \
                      connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";
const LONGEST_HEAD: usize = 64 << 10;
const SOCKET_BUFFER: usize = 16 << 10;

pub fn routes(gateway: Arc<Gateway>, more: Router) -> Router {
    Router::new()
        .route("/addresses", get(addresses::list))
        .route("/healthz", get(health))
        .route("/metrics", get(metrics::metrics))
        .route("/status", get(metrics::status))
        .route("/ws", get(upgrade))
        .fallback(get(page::file))
        .with_state(gateway.clone())
        .merge(more)
        .layer(middleware::from_fn_with_state(gateway, authenticate))
}

pub async fn serve(
    stream: TcpStream,
    mut permit: Permit,
    gateway: &Gateway,
    routes: Router,
    granted: Option<Role>,
) -> io::Result<()> {
    if let Some(refusal) = permit.refusal() {
        return timeout(gateway.limits.handshake(), refuse_connection(stream, &refusal)).await?;
    }
    // A WebSocket keeps its connection's permit.
    let permit = Arc::new(permit);
    let routes = routes.layer(Extension(permit)).layer(Extension(granted));
    let service = TowerToHyperService::new(routes);
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(gateway.limits.handshake())
        .max_buf_size(LONGEST_HEAD)
        .serve_connection(TokioIo::new(stream), service)
        .with_upgrades();
    // This bounds a client that never reads its reply. A WebSocket has left by then.
    timeout(gateway.limits.silence(), connection).await?.map_err(io::Error::other)
}

async fn refuse_connection(mut stream: TcpStream, why: &str) -> io::Result<()> {
    let head = "HTTP/1.1 503 Service Unavailable\r\nconnection: close";
    let response = format!("{head}\r\ncontent-length: {}\r\n\r\n{why}\n", why.len() + 1);
    stream.write_all(response.as_bytes()).await?;
    stream.shutdown().await?;
    // A close with unread bytes is a reset, which can overtake the reply.
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await.map(drop)
}

async fn authenticate(
    State(gateway): State<Arc<Gateway>>,
    Extension(granted): Extension<Option<Role>>,
    mut request: Request,
    next: Next,
) -> Response {
    let role = match (http_auth::foreign(request.headers(), &gateway), granted, &gateway.access) {
        (Some(refusal), ..) => Err(Box::new(refusal)),
        (None, Some(role), _) => Ok(role),
        _ if request.uri().path() == "/healthz" => Ok(Role::Watch),
        (None, None, Some(access)) => {
            http_auth::authorise(request.uri(), request.headers(), access)
        }
        (None, None, None) => Err(http_auth::token_form("")),
    };
    let mut response = match role {
        Ok(role) => {
            request.extensions_mut().insert(role);
            next.run(request).await
        }
        Err(response) => *response,
    };
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "private, no-cache"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn health(State(gateway): State<Arc<Gateway>>) -> Response {
    #[derive(Serialize)]
    struct HealthReply {
        status: &'static str,
        version: &'static str,
        #[serde(flatten)]
        health: Health,
    }
    let health = gateway.health.borrow().clone();
    Json(HealthReply { status: "ok", version: env!("CARGO_PKG_VERSION"), health }).into_response()
}

async fn upgrade(
    State(gateway): State<Arc<Gateway>>,
    Extension(role): Extension<Role>,
    Extension(permit): Extension<Arc<Permit>>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let largest = gateway.largest_message(role);
    let upgrade =
        upgrade.max_message_size(largest).max_frame_size(largest).read_buffer_size(SOCKET_BUFFER);
    upgrade.on_upgrade(move |socket| async move {
        let (mut outgoing, mut incoming) = socket.split();
        gateway.serve(&mut incoming, &mut outgoing, Some(role)).await;
        // A socket that is only dropped answers the page's next message with a reset, and the
        // browser then discards the last ones that it was sent.
        let _counted = gateway.count_client();
        let closing = async {
            let _ = outgoing.close().await;
            while let Some(Ok(_)) = incoming.next().await {}
        };
        let _ = tokio::time::timeout(LINGER, closing).await;
        drop(permit);
    })
}

impl Incoming for &mut SplitStream<WebSocket> {
    async fn receive(&mut self) -> Result<Bytes, Ending> {
        loop {
            return match self.next().await {
                Some(Ok(Message::Ping(_) | Message::Pong(_))) => continue,
                Some(Ok(Message::Close(_))) | None => Err(Ending::Closed),
                Some(Ok(message)) => Ok(message.into_data()),
                Some(Err(error)) => match error.into_inner().downcast_ref() {
                    Some(tungstenite::Error::Capacity(_)) => Err(Ending::TooLarge),
                    _ => Err(Ending::Closed),
                },
            };
        }
    }
}

impl Outgoing for &mut SplitSink<WebSocket, Message> {
    async fn send(&mut self, message: Bytes) -> bool {
        SinkExt::send(self, Message::Binary(message)).await.is_ok()
    }
}
