//! Join strings, join tickets, and the files that hold keys.

#![no_main]

#[allow(dead_code, reason = "the browser's client uses the rest")]
#[path = "../../crates/tickwire-web/src/target.rs"]
mod browser;

use std::time::UNIX_EPOCH;

use tickwire::fleet::{JoinTicket, TicketChecker, TicketIssuer};
use tickwire::quic::{Identity, JoinAddress};
use tickwire_fuzz::{accepted, halves, with_file};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (text, ticket) = halves(input);
    let text = String::from_utf8_lossy(text);
    if let Some(address) = accepted(text.parse::<JoinAddress>()) {
        assert_eq!(address.to_string().parse::<JoinAddress>().ok(), Some(address));
    }
    accepted(browser::Target::parse(&text));
    accepted(text.parse::<JoinTicket>());
    accepted(TicketIssuer::from_pem(&text));
    let checker = TicketChecker::from_pem(&text, "ab".repeat(32).parse().unwrap());
    accepted(checker.and_then(|checker| checker.check(ticket, UNIX_EPOCH)));
    if text.contains("-----BEGIN") {
        with_file(input, |path| {
            accepted(Identity::load_or_create(path));
            accepted(Identity::from_pem_files(path, path));
        });
    }
});
