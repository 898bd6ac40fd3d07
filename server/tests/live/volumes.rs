//! Volumes, movable slices, vortex lines, spin and reservoirs as clients see them, and the tools of
//! one and three dimensions.

use std::f64::consts::{PI, TAU};

use super_hydro_client::Client;
use super_hydro_client::wire::{Array, Axis, Code, Command, Frame, Message, Projection, Watch};

use crate::dimensions::home;
use crate::first;
use crate::replay::{assert_repeats, save};
use crate::saves::serve;
use crate::tools::{ask, at_start, refusal, run_until};

const BOX: &str = "format = 1\ngrid = { Nx = 32, Ny = 24, Nz = 28, dx = 1 }\nequation.g = 0.5\n\
    parameters.speed = 0\n[[component]]\namplitude = 1";

async fn frame(client: &mut Client, watch: Watch) -> Frame {
    ask(client, [Command::Watch(Watch { adapt: Some(false), ..watch })]).await;
    client.frame().await.unwrap()
}

fn seen_as(projection: Projection, axis: Option<Axis>, slice: Option<f64>) -> Watch {
    Watch { projection: Some(projection), axis, slice, ..Watch::default() }
}

/// Each element of an array of integers, from 0 to 1, against `exact` of its indices.
#[track_caller]
fn assert_shows(array: &Array, shape: &[usize], tolerance: f64, exact: impl Fn([f64; 4]) -> f64) {
    assert_eq!(array.shape, shape);
    for (mut index, found) in array.to_f32().unwrap().into_iter().enumerate() {
        let mut at = [0.0; 4];
        for (axis, side) in shape.iter().enumerate().rev() {
            (at[axis], index) = ((index % side) as f64, index / side);
        }
        assert!((f64::from(found) - exact(at)).abs() <= tolerance, "{found} at {at:?}");
    }
}

#[tokio::test]
async fn a_fluid_is_seen_whole_and_along_each_axis() {
    let shaped = "amplitude = 'sqrt(2 + sin(2*pi*x/Lx) + y/Ly + z/Lz/2)'";
    let home = home(&BOX.replace("amplitude = 1", shaped));
    let server = serve(&home);
    let mut client = at_start(&server).await;
    let exact = |x: f64, y: f64, z: f64| 1.25 - (TAU * x / 32.0).sin() + y / 24.0 + z / 56.0;
    let byte = 0.51 / 255.0;

    let whole =
        frame(&mut client, Watch { phase: true, ..seen_as(Projection::Volume, None, None) }).await;
    assert_eq!((whole.projection, whole.axis), (Some(Projection::Volume), None));
    let (picture, scale) = (&whole.pictures[0], whole.full_scale);
    assert_shows(&picture.density, &[32, 24, 28], byte, |[x, y, z, _]| exact(x, y, z) / scale);
    assert_eq!(picture.phase.as_ref().unwrap().shape, [32, 24, 28]);

    let watch =
        Watch { voxels: Some(16), headroom: Some(2), ..seen_as(Projection::Volume, None, None) };
    let coarse = frame(&mut client, watch).await;
    assert_eq!((coarse.pictures[0].bin, coarse.full_scale), (2, 2.0 * scale));
    assert_shows(&coarse.pictures[0].density, &[16, 12, 14], 1.5 * byte, |[x, y, z, _]| {
        exact(2.0 * x + 0.5, 2.0 * y + 0.5, 2.0 * z + 0.5) / coarse.full_scale
    });

    let slice = frame(&mut client, seen_as(Projection::Slice, Some(Axis::X), Some(0.26))).await;
    assert_eq!((slice.grid, slice.axis, slice.slice), ([24, 28], Some(Axis::X), Some(0.25)));
    assert_shows(&slice.pictures[0].density, &[24, 28], 2e-5, |[y, z, ..]| {
        exact(8.0, y, z) / scale
    });

    let column = frame(&mut client, seen_as(Projection::Column, Some(Axis::Y), None)).await;
    let integral = |x, z| 24.0 * exact(x, 11.5, z);
    assert_shows(&column.pictures[0].density, &[32, 28], 2e-5, |[x, z, ..]| {
        integral(x, z) / column.full_scale
    });
    let all = || (0..32 * 28).map(|at| integral(f64::from(at / 28), f64::from(at % 28)));
    let bulk = all().map(|n| n * n).sum::<f64>() / all().sum::<f64>();
    assert!((column.full_scale / (2.0 * bulk) - 1.0).abs() < 1e-5);

    for wrong in
        [Watch { voxels: Some(0), ..Watch::default() }, seen_as(Projection::Slice, None, Some(2.0))]
    {
        assert_eq!(refusal(&mut client, Command::Watch(wrong)).await.0, Code::Input);
    }
}

#[tokio::test]
async fn the_flow_of_a_slice_lies_along_its_own_axes() {
    let home = home(&format!("{BOX}\nphase = '2*pi*(3*x/Lx + y/Ly + 2*z/Lz)'"));
    let server = serve(&home);
    let mut client = at_start(&server).await;
    let slice = seen_as(Projection::Slice, Some(Axis::X), Some(0.26));
    ask(&mut client, [Command::Watch(Watch { flow: 64, adapt: Some(false), ..slice })]).await;
    let flow = |message| if let Message::Flow(flow) = message { Some(flow) } else { None };
    let velocity = first(&mut client, flow).await.velocity;
    let speeds = [TAU / 24.0 / 24.0, 2.0 * TAU / 28.0 / 28.0];
    assert_shows(&velocity, &[2, 24, 28], 2e-4, |[part, ..]| speeds[part as usize]);
}

#[tokio::test]
async fn a_ring_travels_as_a_line_and_crosses_a_slice_twice() {
    let home = home(BOX);
    let server = serve(&home);
    let mut client = at_start(&server).await;
    let ring =
        Command::VortexRing { at: [0.51; 3], direction: [1.0, 0.0, 0.0], radius: Some(0.25) };
    ask(&mut client, [ring]).await;
    let watch = Watch { lines: true, voxels: Some(8), ..seen_as(Projection::Volume, None, None) };
    let lines = frame(&mut client, watch).await.lines.unwrap();
    let points = lines.points.to_f32().unwrap();
    assert!(lines.counts == [points.len() / 3] && points[..3] == points[points.len() - 3..]);
    for point in points.chunks(3) {
        let [x, y, z] =
            [(0, 32.0), (1, 24.0), (2, 28.0)].map(|(at, side)| (point[at] - 0.51) * side);
        assert!(x.hypot(y.hypot(z) - 6.0) < 0.15, "{point:?}");
    }
    let watch = Watch { vortices: true, ..seen_as(Projection::Slice, Some(Axis::Y), None) };
    let found = frame(&mut client, watch).await.vortices.unwrap().to_f32().unwrap();
    // The flow through the ring is to the right, so the upper core turns anticlockwise.
    let expected = [0.51, 0.51 - 6.0 / 28.0, -1.0, 0.51, 0.51 + 6.0 / 28.0, 1.0];
    assert!(
        found.len() == 6 && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.006),
        "{found:?}"
    );
}

#[tokio::test]
async fn beams_balls_rings_and_lines_are_shared_rewound_and_replayed() {
    let home = home(BOX);
    let server = serve(&home);
    let (mut client, mut other) = (at_start(&server).await, server.client().await);
    let touch = |touch, z, direction| Command::Touch {
        touch,
        at: [0.3, 0.6],
        z,
        direction,
        strength: None,
        input: None,
    };
    let commands = [
        touch(0, None, Some([0.0, 3.0, 4.0])),
        Command::Step { steps: 7 },
        touch(1, Some(0.2), None),
        touch(0, Some(0.7), Some([0.0, 3.0, 4.0])),
        Command::VortexRing { at: [0.7; 3], direction: [1.0, 1.0, 0.0], radius: None },
        Command::Step { steps: 6 },
        Command::VortexLine { points: vec![[0.1, 0.2, 0.3], [0.8, 0.3, 0.3]], closed: false },
        Command::Step { steps: 5 },
    ];
    ask(&mut client, commands).await;
    let [beam, ball] = frame(&mut other, Watch::default()).await.fingers[..] else { panic!() };
    assert_eq!((beam.target_z, beam.direction), (Some(0.7), Some([0.0, 0.6, 0.8])));
    assert!(beam.z > Some(0.5) && (ball.z, ball.direction) == (Some(0.2), None), "{beam:?}");
    assert_eq!(refusal(&mut client, touch(2, None, Some([0.0; 3]))).await.0, Code::Input);
    assert_repeats(&home, &save(&home, &mut client).await);
    drop(other);
    run_until(&mut client, 0.3).await;
    ask(&mut client, [Command::Rewind { seconds: 0.2 }, Command::Step { steps: 30 }]).await;
    assert_repeats(&home, &save(&home, &mut client).await);
}

#[tokio::test]
async fn a_soliton_is_placed_and_replayed() {
    let home = home(&BOX.replace("Nx = 32, Ny = 24, Nz = 28", "dimensions = 1, Nx = 64"));
    let server = serve(&home);
    let mut client = at_start(&server).await;
    ask(&mut client, [Command::Soliton { at: [0.25, 0.9], velocity: None }]).await;
    // A volume and another axis mean nothing here.
    let line = frame(&mut client, seen_as(Projection::Volume, Some(Axis::X), None)).await;
    assert_eq!(line.pictures[0].density.to_f32().unwrap()[16], 0.0);
    ask(&mut client, [Command::Step { steps: 20 }]).await;
    assert_repeats(&home, &save(&home, &mut client).await);
}

#[tokio::test]
async fn frames_hold_the_magnetisation_and_the_reservoirs() {
    // The spin is 60° from z, and turns about it along x.
    let spinor = "format = 1\ngrid = { Nx = 16, Ny = 4, dx = 1 }\nequation = { g = 1, spin = { c = -0.1 } }\n\
        [[component]]\namplitude = '1.5'\nphase = '-2*pi*x/Lx'\n[[component]]\namplitude = 'sqrt(1.5)'\n\
        [[component]]\namplitude = '0.5'\nphase = '2*pi*x/Lx'\n\
        [[reservoir]]\nname = 'r'\nstart = 'x + 3'\nrate = '0'";
    let home = home(spinor);
    let server = serve(&home);
    let mut client = at_start(&server).await;
    assert_eq!(client.model().unwrap().spin, Some(1));
    let reservoirs = vec!["unknown".into(), "r".into()];
    let frame = frame(&mut client, Watch { spin: true, reservoirs, ..Watch::default() }).await;
    assert_shows(&frame.spin.unwrap(), &[3, 16, 4], 0.51 / 255.0, |[part, x, ..]| {
        let ((y, x), (across, z)) = ((TAU * x / 16.0 - PI).sin_cos(), (PI / 3.0).sin_cos());
        (128.0 + 127.0 * [across * x, across * y, z][part as usize]) / 255.0
    });
    let [reservoir] = &frame.reservoirs.unwrap()[..] else { panic!() };
    let [low, high] = reservoir.range;
    assert_shows(&reservoir.values, &[16, 4], 0.51 / 255.0, |[x, ..]| {
        (x - 5.0 - low) / (high - low)
    });
}
