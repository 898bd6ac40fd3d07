//! Whatever is accepted as a request must encode to the same request.
#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../../client-core/src/wire/mod.rs"]
mod wire;

use wire::{MAX_NESTING, Message, Request};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(request) = Request::decode(bytes, MAX_NESTING) {
        assert_eq!(Request::decode(&request.encode(), MAX_NESTING), Ok(request));
    }
    if let Ok(Message::Frame(frame)) = Message::decode(bytes) {
        frame.pictures.iter().for_each(|picture| drop(picture.density.to_f32()));
    }
});
