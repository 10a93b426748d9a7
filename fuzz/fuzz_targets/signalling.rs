//! What a lobby reads from a client, and a client from a lobby or another client.

#![no_main]

use tickback::signalling::{RoomCode, ToClient, ToLobby, sdp};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(ToLobby::Hello(hello)) = serde_json::from_str(text)
        && hello.fault().is_none()
    {
        assert!(hello.route().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/.".contains(&byte)));
    }
    if let Ok(ToClient::Ice(ice)) = serde_json::from_str(text) {
        drop(ice.fault());
    }
    if let Ok(code) = text.parse::<RoomCode>() {
        assert_eq!(code.to_string().parse().ok(), Some(code));
    }
    // The sender rewrites these, and so does the receiver.
    if let Some(line) = sdp::candidate(text) {
        assert_eq!(sdp::candidate(&line), Some(line));
    }
    for offer in [false, true] {
        if let Some(description) = sdp::description(text, offer) {
            assert_eq!(sdp::description(&description, offer), Some(description));
        }
    }
});
