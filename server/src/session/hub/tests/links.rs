//! Frames across modelled links, from a computation that answers at once.

use rand::{Rng, SeedableRng};
use super_hydro_client::wire::Projection;
use super_hydro_kernels::{Grid, Image};

use super::*;
use crate::session::messages::{Observation, PictureKey, Report};

const SECONDS: f64 = 8.0;
/// Measurements start once the hub has had this long to learn the link.
const WARM_UP: f64 = 2.0;

/// One client, and the link to it.
#[derive(Clone, Default)]
struct Peer {
    watch: Watch,
    bytes_per_second: f64,
    round_trip: f64,
    /// It reads only at multiples of this, as a busy page does.
    busy: f64,
    /// From this time on it reads nothing.
    stalls_at: Option<f64>,
    /// From this time on its link has this other speed.
    changes: Option<(f64, f64)>,
    free_at: f64,
    /// When each frame was sent, its age on arrival, and its width.
    frames: Vec<(f64, f64, usize)>,
}

impl Peer {
    fn new(megabits: f64, round_trip: f64, fps: f64) -> Peer {
        let watch = Watch { fps: Some(fps), phase: true, ..Watch::default() };
        Peer { watch, bytes_per_second: megabits * 125e3, round_trip, ..Peer::default() }
    }

    /// The rate, the greatest age and the least width of the frames sent in a span of time.
    fn between(&self, from: f64, to: f64) -> (f64, f64, usize) {
        let frames = || self.frames.iter().filter(|(sent, ..)| (from..to).contains(sent));
        let age = frames().map(|frame| frame.1).fold(0.0, f64::max);
        (
            frames().count() as f64 / (to - from),
            age,
            frames().map(|frame| frame.2).min().unwrap_or(0),
        )
    }

    fn settled(&self) -> (f64, f64, usize) {
        self.between(WARM_UP, SECONDS)
    }
}

/// A picture that deflates to about half, as turbulence does.
fn picture(size: [usize; 3]) -> Image {
    let mut random = rand::rngs::StdRng::seed_from_u64(1);
    let phase: Vec<u8> = (0..size.iter().product()).map(|_| random.random_range(0..8)).collect();
    Image { size, density: phase.iter().map(|&byte| u16::from(byte) * 257).collect(), phase }
}

fn run(side: usize, clients: &mut [Peer]) -> Health {
    run_on(&[side; 2], clients)
}

fn run_on(shape: &[usize], clients: &mut [Peer]) -> Health {
    let mut hub = Hub::new(settings(Limits::built_in()), Arc::default());
    let (mut computation, mut reports) = computation::tests::start(Limits::built_in());
    computation.round(Default::default());
    let Ok((_, Report::Described { model, mut state })) = reports.try_recv() else { panic!() };
    (state.shape, state.projection) = (shape.into(), Some(Projection::Slice));
    hub.report(MAIN_ID, Report::Described { model, state }, 0.0);

    // Requests on their way, by their arrival in microseconds and their order.
    let mut coming = BTreeMap::<(u64, usize), (ClientId, Command)>::new();
    let (mut sent, mut pictures, mut version) = (0, BTreeMap::new(), 0);
    let mut post = |coming: &mut BTreeMap<_, _>, at: f64, id: ClientId, command| {
        sent += 1;
        coming.insert(((at * 1e6).ceil() as u64, sent), (id, command));
    };
    for (id, peer) in (0..).zip(clients.iter()) {
        hub.connect(id, 0.0);
        // They come at different moments, and must still fall into step.
        for command in [hello(Role::Watch), join(MAIN), Command::Watch(peer.watch.clone())] {
            post(&mut coming, id as f64 * 0.003, id, command);
        }
    }
    let (mut now, mut next_tick) = (0.0, 0.0);
    while now < SECONDS {
        if let Some(first) =
            coming.first_entry().filter(|first| first.key().0 as f64 / 1e6 < next_tick)
        {
            now = first.key().0 as f64 / 1e6;
            let (id, command) = first.remove();
            hub.receive(id, &Request::from(command).encode(), now);
        } else {
            now = next_tick;
            hub.tick(now);
            next_tick = hub.next_tick();
        }
        for (_, request) in hub.queue.take(Duration::ZERO).unwrap() {
            let HubRequest::Observation(request) = request else { continue };
            version += 1;
            let mut observation = Observation { version, ..Observation::default() };
            observation.shape = shape.into();
            for key @ PictureKey { projection, bin, .. } in request.pictures {
                observation.full_scales.insert(projection, 1.0);
                let size = projection.boxes(&Grid::new(shape, &[]), bin).size();
                let image = pictures.entry(size).or_insert_with(|| picture(size));
                observation.pictures.insert(key, image.clone());
            }
            hub.report(MAIN_ID, Report::Observation(Box::new(observation)), now);
        }
        for action in hub.take_actions() {
            let HubAction::Send(id, bytes) = action else { panic!("{action:?}") };
            let peer = &mut clients[id as usize];
            let speed =
                peer.changes.filter(|(at, _)| now >= *at).map_or(peer.bytes_per_second, |c| c.1);
            peer.free_at = peer.free_at.max(now) + bytes.len() as f64 / speed;
            let arrives = peer.free_at + peer.round_trip / 2.0;
            let read =
                if peer.busy > 0.0 { (arrives / peer.busy).ceil() * peer.busy } else { arrives };
            let answer = match Message::decode(&bytes).unwrap() {
                Message::Ping { ping } => Command::Pong { ping },
                Message::Frame(frame) => {
                    peer.frames.push((now, read - now, frame.pictures[0].density.shape[0]));
                    Command::Ack { frame: frame.frame }
                }
                _ => continue,
            };
            if peer.stalls_at.is_none_or(|at| now < at) {
                post(&mut coming, read + peer.round_trip / 2.0, id, answer);
            }
        }
    }
    hub.health().clone()
}

#[test]
fn each_link_gets_what_it_can_carry_with_no_queue() {
    let mut clients =
        [Peer::new(5000.0, 0.0002, 60.0), Peer::new(20.0, 0.05, 60.0), Peer::new(2.0, 0.15, 60.0)];
    run(512, &mut clients);
    let [fast, middling, poor] = clients.each_ref().map(Peer::settled);
    assert!(fast.0 > 59.5 && fast.1 < 0.005 && fast.2 == 512, "{fast:?}");
    assert!(middling.0 >= 30.0 && middling.1 < 0.07 && middling.2 >= 160, "{middling:?}");
    assert!(poor.0 >= 10.0 && poor.1 < 0.18 && poor.2 >= 86, "{poor:?}");
}

#[test]
fn a_slow_link_gets_a_coarser_volume_and_an_older_client_a_plane() {
    let volume = |megabits, round_trip| {
        let watch =
            Watch { fps: Some(24.0), projection: Some(Projection::Volume), ..Watch::default() };
        Peer { watch, ..Peer::new(megabits, round_trip, 24.0) }
    };
    let mut clients = [volume(20.0, 0.05), volume(2.0, 0.15), Peer::new(20.0, 0.05, 24.0)];
    run_on(&[128; 3], &mut clients);
    let [middling, poor, older] = clients.each_ref().map(Peer::settled);
    assert!(middling.0 >= 20.0 && middling.1 < 0.08 && middling.2 == 64, "{middling:?}");
    assert!(poor.0 >= 10.0 && poor.1 < 0.18 && (22..48).contains(&poor.2), "{poor:?}");
    assert!(older.0 > 23.0 && older.2 == 128, "{older:?}");
}

#[test]
fn the_picture_follows_a_link_that_slows_or_quickens() {
    let slowing = Peer { changes: Some((3.0, 250e3)), ..Peer::new(200.0, 0.03, 30.0) };
    let quickening = Peer { changes: Some((3.0, 25e6)), ..Peer::new(2.0, 0.03, 30.0) };
    let mut clients = [slowing, quickening];
    run(256, &mut clients);
    let [slowed, quickened] = clients.each_ref().map(|peer| peer.between(6.5, SECONDS));
    assert!(slowed.0 >= 10.0 && slowed.1 < 0.12 && slowed.2 < 256, "{slowed:?}");
    assert!(quickened.0 > 29.0 && quickened.2 == 256, "{quickened:?}");
}

#[test]
fn a_busy_page_on_a_fast_link_keeps_its_sharp_picture() {
    let mut clients = [Peer { busy: 0.1, ..Peer::new(5000.0, 0.0002, 60.0) }];
    run(256, &mut clients);
    let (fps, _, width) = clients[0].settled();
    assert!(fps >= 10.0 && width == 256, "{fps} fps, {width} wide");
}

#[test]
fn a_hundred_viewers_share_each_encoding() {
    let mut clients = vec![Peer::new(5000.0, 0.001, 20.0); 100];
    let health = run(32, &mut clients);
    assert!(clients.iter().all(|peer| (19.8..20.2).contains(&peer.settled().0)));
    // Each newcomer may have had one frame to itself.
    assert!(
        health.frames_encoded <= 20 * SECONDS as u64 + 100 && health.frames_sent > 15_000,
        "{health:?}"
    );
}

#[test]
fn a_stalled_client_is_sent_no_more_and_slows_nobody() {
    let mut clients = [
        Peer { stalls_at: Some(1.0), ..Peer::new(5000.0, 0.001, 60.0) },
        Peer::new(5000.0, 0.001, 60.0),
    ];
    run(64, &mut clients);
    assert_eq!(clients[0].between(1.0, SECONDS).0 * (SECONDS - 1.0), 2.0);
    assert!(clients[1].settled().0 > 59.5);
}

#[test]
fn a_viewer_gets_no_more_pixels_than_it_shows() {
    let sized = |pixels| Peer {
        watch: Watch { pixels: Some(pixels), fps: Some(2.0), ..Watch::default() },
        ..Peer::new(5000.0, 0.001, 2.0)
    };
    let mut clients = [[4000.0, 2000.0], [256.0, 900.0], [900.0, 255.0], [1.0, 1.0]].map(sized);
    run(256, &mut clients);
    assert_eq!(clients.map(|peer| peer.settled().2), [256, 256, 128, 1]);
}
