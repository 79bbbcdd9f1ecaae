//! The Rust half of `pipe.js`. `web-sys` offers WebTransport only under a compiler flag, which
//! every game would have to set.

use std::time::Duration;

use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen(module = "/src/pipe.js")]
extern "C" {
    #[derive(Debug)]
    pub(crate) type Pipe;

    /// The address says whether by WebTransport or by WebSocket.
    pub(crate) fn dial(url: &str, fingerprint: &[u8]) -> Pipe;

    #[wasm_bindgen(js_name = pageSeconds)]
    fn page_seconds() -> f64;

    #[wasm_bindgen(method, js_name = hasOpened)]
    pub(crate) fn has_opened(this: &Pipe) -> bool;

    /// Why the session is over, once it is.
    #[wasm_bindgen(method)]
    pub(crate) fn cause(this: &Pipe) -> Option<String>;

    #[wasm_bindgen(method, js_name = packetLimit)]
    pub(crate) fn packet_limit(this: &Pipe) -> u32;

    #[wasm_bindgen(method)]
    pub(crate) fn receive(this: &Pipe, buffer: &mut [u8]) -> Option<u32>;

    #[wasm_bindgen(method)]
    pub(crate) fn send(this: &Pipe, packet: &[u8]) -> bool;

    #[wasm_bindgen(method)]
    pub(crate) fn close(this: &Pipe);
}

pub(crate) fn page_time() -> Duration {
    Duration::from_secs_f64(page_seconds())
}
