//! For a transport that is a front over another.

/// Implements `Transport` by passing every call on.
#[doc(hidden)]
#[macro_export]
macro_rules! forward_transport {
    ($front:ty, |$it:ident| $inner:expr) => {
        const _: () = {
            use $crate::Time;
            use $crate::transport::{PathKind, PeerId, Threads, Transport, TransportEvent};

            impl Transport for $front {
                fn poll(&mut self, now: Time, on_event: &mut dyn FnMut(TransportEvent<'_>)) {
                    let $it = self;
                    $inner.poll(now, on_event)
                }
                fn buffer(&mut self, peer: PeerId) -> Option<&mut [u8]> {
                    let $it = self;
                    $inner.buffer(peer)
                }
                fn send(&mut self, peer: PeerId, len: usize, now: Time) -> bool {
                    let $it = self;
                    $inner.send(peer, len, now)
                }
                fn flush(&mut self, now: Time) {
                    let $it = self;
                    $inner.flush(now)
                }
                fn set_threads(&mut self, threads: Threads) {
                    let $it = self;
                    $inner.set_threads(threads)
                }
                fn close(&mut self, peer: PeerId, now: Time) {
                    let $it = self;
                    $inner.close(peer, now)
                }
                fn reconnect(&mut self, now: Time) -> bool {
                    let $it = self;
                    $inner.reconnect(now)
                }
                fn sent_bytes(&self, peer: PeerId) -> Option<u64> {
                    let $it = self;
                    $inner.sent_bytes(peer)
                }
                fn total_sent_bytes(&self) -> Option<u64> {
                    let $it = self;
                    $inner.total_sent_bytes()
                }
                fn received_bytes(&self, peer: PeerId) -> Option<u64> {
                    let $it = self;
                    $inner.received_bytes(peer)
                }
                fn total_received_bytes(&self) -> Option<u64> {
                    let $it = self;
                    $inner.total_received_bytes()
                }
                fn is_lossy(&self) -> bool {
                    let $it = self;
                    $inner.is_lossy()
                }
                fn address(&self, peer: PeerId) -> Option<String> {
                    let $it = self;
                    $inner.address(peer)
                }
                fn path(&self, peer: PeerId) -> PathKind {
                    let $it = self;
                    $inner.path(peer)
                }
            }
        };
    };
}
