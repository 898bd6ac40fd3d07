//! The encoding, against fixtures made by @msgpack/msgpack and against damaged input.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use super_hydro_client::wire::{Array, Code, Command, Message, Request, Watch};

const NESTING: usize = 16;

/// Each fixture's bytes, and its fields as JSON.
fn fixtures(group: &str) -> Vec<(Vec<u8>, Value)> {
    let all: Value = serde_json::from_str(include_str!("../fixtures/protocol-1.json")).unwrap();
    let bytes = |hex: &str| {
        (0..hex.len())
            .step_by(2)
            .map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap())
            .collect()
    };
    all[group]
        .as_array()
        .unwrap()
        .iter()
        .map(|one| (bytes(one["hex"].as_str().unwrap()), one["message"].clone()))
        .collect()
}

/// Whether `ours` has every field of `theirs`, with the same value.
fn covers(ours: &Value, theirs: &Value) -> bool {
    match (ours, theirs) {
        (Value::Object(ours), Value::Object(theirs)) => {
            theirs.iter().all(|(key, value)| ours.get(key).is_some_and(|own| covers(own, value)))
        }
        (Value::Array(ours), Value::Array(theirs)) => {
            ours.len() == theirs.len()
                && ours.iter().zip(theirs).all(|(own, value)| covers(own, value))
        }
        (Value::Number(ours), Value::Number(theirs)) => ours.as_f64() == theirs.as_f64(),
        _ => ours == theirs,
    }
}

fn pack(value: Value) -> Vec<u8> {
    rmp_serde::to_vec(&value).unwrap()
}

#[test]
fn every_fixture_is_read_and_written_with_all_its_fields() {
    for (bytes, fields) in fixtures("requests") {
        let request = Request::decode(&bytes, NESTING).unwrap();
        assert!(covers(&json!(request), &fields), "{request:?}");
        assert_eq!(Request::decode(&request.encode(), NESTING), Ok(request));
    }
    for (bytes, fields) in fixtures("messages") {
        let message = Message::decode(&bytes).unwrap();
        assert!(covers(&json!(message), &fields), "{message:?}");
        assert_eq!(Message::decode(&message.encode()), Ok(message));
    }
}

#[test]
fn the_fixture_s_plain_and_deflated_pictures_are_the_same() {
    let frame = |(bytes, _): (Vec<u8>, _)| {
        if let Ok(Message::Frame(frame)) = Message::decode(&bytes) { Some(frame) } else { None }
    };
    let pictures = fixtures("messages").into_iter().find_map(frame).unwrap().pictures;
    let densities: Vec<_> =
        pictures.iter().map(|picture| picture.density.to_f32().unwrap()).collect();
    assert_eq!(densities, [[0.0, 0.2, 1.0, 0.8, 0.4, 0.6]; 2]);
}

#[test]
fn what_a_later_version_adds_is_ignored_and_nil_is_absent() {
    let watch = pack(
        json!({"type": "watch", "phase": null, "fps": null, "components": null, "later": [{"a": 1}]}),
    );
    assert_eq!(Request::decode(&watch, NESTING), Ok(Command::Watch(Watch::default()).into()));
    assert_eq!(
        Request::decode(&pack(json!({"type": "go", "later": 1})), NESTING),
        Ok(Command::Go.into())
    );
    assert_eq!(Message::decode(&pack(json!({"type": "later", "a": 1}))), Ok(Message::Unknown));
    let error =
        Message::decode(&pack(json!({"type": "error", "code": "later", "text": "", "more": 2})));
    assert!(matches!(error, Ok(Message::Error { code: Code::Failed, id: None, .. })));
}

#[test]
fn wrong_requests_are_refused_with_their_id_and_the_cause() {
    let nested = (0..NESTING).fold(json!(1), |inside, _| json!([inside]));
    let nan = Request { command: Command::touch(0, [f64::NAN, 0.0], None), id: Some(4) };
    for (bytes, phrase) in [
        (pack(json!({"type": "dance", "id": 4})), "dance"),
        (pack(json!({"type": "step", "id": 4})), "steps"),
        (pack(json!({"type": "step", "steps": -1, "id": 4})), "-1"),
        (pack(json!({"type": "set", "values": {"g": null}, "id": 4})), "a number"),
        (pack(json!({"type": "go", "x": nested, "id": 4})), "limits.nesting"),
        (pack(json!({"type": "go", "x": vec![0; 20_000], "id": 4})), "items"),
        ([pack(json!({"type": "go", "id": 4})), vec![0]].concat(), "follow"),
        (nan.encode().into(), "NaN"),
    ] {
        let wrong = Request::decode(&bytes, NESTING).unwrap_err();
        assert!(wrong.id == Some(4) && wrong.text.contains(phrase), "{wrong:?}");
        let is_limit = ["limits.nesting", "items"].contains(&phrase);
        assert_eq!(wrong.code, if is_limit { Code::Limit } else { Code::Malformed });
    }
    let abyss = [&b"\x81\xa1x"[..], &[0x91; 1 << 20]].concat();
    assert!(Request::decode(&abyss, usize::MAX).is_err() && Message::decode(&abyss).is_err());
    assert!(Request::decode(&pack(json!(["go"])), NESTING).is_err());
}

#[test]
fn nothing_but_a_string_is_a_name_and_nothing_but_a_map_has_fields() {
    for bytes in [
        pack(json!({"type": 19, "id": 96})),
        pack(json!({"type": ["quit"]})),
        pack(json!({"type": {"quit": null}})),
        pack(json!({"type": "hello", "protocol": 1, "role": 2})),
        pack(json!({"type": "hello", "protocol": 1, "role": {"control": null}})),
        pack(json!({"type": "set", "values": [["g", 1]]})),
        pack(json!({"type": "load", "values": []})),
        pack(json!(["step", 5])),
        b"\x82\xa4type\xa4step\x00\x05".into(),
        b"\x81\xa4type\xc4\x04quit".into(),
        b"\x81\xc4\x04type\x13".into(),
        b"\x82\xa4type\xa3set\xa6values\x81\x00\x01".into(),
    ] {
        let decoded = Request::decode(&bytes, NESTING).map_err(|wrong| wrong.code);
        assert_eq!(decoded, Err(Code::Malformed), "{bytes:x?}");
    }
    assert!(Request::decode(&pack(json!({"type": "set", "values": {"type": 1}})), NESTING).is_ok());
}

#[test]
fn an_array_must_fill_its_shape_and_no_more() {
    assert!(Array::of_u16(&[2, 2], &[1, 2, 3]).to_f32().is_err());
    assert!(Array::of_u8(&[usize::MAX, 2], vec![]).to_f32().is_err());
    assert!(
        Array { shape: vec![10], ..Array::deflate_u8(&[100_000], &[0; 100_000]) }.to_f32().is_err()
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damaged_bytes_are_refused_or_are_a_request(which: prop::sample::Index, damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
        static ALL: std::sync::LazyLock<Vec<(Vec<u8>, Value)>> = std::sync::LazyLock::new(|| [fixtures("requests"), fixtures("messages")].concat());
        let mut bytes = which.get(&ALL).0.clone();
        for (at, byte) in damage {
            *at.get_mut(&mut bytes) = byte;
        }
        if let Ok(request) = Request::decode(&bytes, NESTING) {
            prop_assert_eq!(Request::decode(&request.encode(), NESTING), Ok(request));
        }
        if let Ok(Message::Frame(frame)) = Message::decode(&bytes) {
            for array in frame.pictures.iter().map(|picture| &picture.density) {
                prop_assert!(array.to_f32().map_or(true, |values| values.len() == array.shape.iter().product::<usize>()));
            }
        }
    }

    #[test]
    fn deflating_loses_nothing(bytes: Vec<u8>) {
        let shape = [bytes.len()];
        prop_assert_eq!(Array::deflate_u8(&shape, &bytes).to_f32(), Array::of_u8(&shape, bytes).to_f32());
    }
}
