//! pairwise behind one function from bytes to bytes, for a host that is not Rust.
//!
//! A message, either way, is a line of JSON and then any bytes of a file. `web/engine/protocol.ts`
//! has the same types for the host. No call leaves any state behind.

#[cfg(target_arch = "wasm32")]
mod abi;
mod fault;
mod pairs;
mod pict;
mod request;
mod rows;
mod source;
mod table;

use std::{ops::ControlFlow, time::Duration};

use pairwise_core::Progress;
use serde_json::json;

use crate::{fault::Fault, request::Request};

/// What a search needs from the program around it.
#[derive(Clone, Copy)]
pub struct Host {
    /// The time since any fixed moment.
    pub clock: fn() -> Duration,
    /// Called often. It breaks to take the best complete suite so far.
    pub observer: fn(Progress) -> ControlFlow<()>,
}

/// Answers a message with `{"value": ..}` or `{"fault": ..}`.
pub fn answer(message: &[u8], host: Host) -> Vec<u8> {
    let mut parts = message.splitn(2, |&byte| byte == b'\n');
    let (line, file) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let mut written = Vec::new();
    let reply = serde_json::from_slice::<Request>(line)
        .map_err(|error| Fault::plain("Options", error))
        .and_then(|request| request.answer(file, &mut written, host));
    let (key, content) = match reply {
        Ok(value) => ("value", value),
        Err(fault) => ("fault", json!(fault)),
    };
    [format!("{{\"{key}\":{content}}}\n").into_bytes(), written].concat()
}
