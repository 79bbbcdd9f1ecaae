//! Signed join tickets.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tickwire::fleet::{JoinTicket, TicketChecker, TicketError, TicketIssuer};
use tickwire::quic::Fingerprint;

use crate::desk::Desk;

/// Of the private key whose bytes are all 7.
const PUBLIC_KEY: &str = "-----BEGIN PUBLIC KEY-----\r\n\
    MCowBQYDK2VwAyEA6kpsY+KcUgq+9VB7Ey7F+ZVHdq6+vnuSQh7qaRRG0iw=\r\n-----END PUBLIC KEY-----\r\n";
/// Issued by PyJWT, so it also shows that another library's tickets are taken.
const TICKET: &str = include_str!("../fixtures/ticket-v1.jwt");

/// `filler` is three of its bytes in base64.
fn private_key(filler: &str) -> String {
    let (label, body) = ("PRIVATE KEY-----", filler.repeat(10));
    format!("-----BEGIN {label}\nMC4CAQAwBQYDK2VwBCIEIAcH{body}\n-----END {label}\n")
}

fn at(seconds: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(seconds)
}

fn check(ticket: &[u8], server: u8, now: u64) -> Result<JoinTicket, TicketError> {
    TicketChecker::from_pem(PUBLIC_KEY, Fingerprint::from([server; 32]))?.check(ticket, at(now))
}

#[test]
fn a_ticket_of_the_first_version_holds_on_its_server_until_it_expires() {
    let ticket = check(TICKET.as_bytes(), 0xab, 1_999_999_999).unwrap();
    assert_eq!((ticket.player(), ticket.expires()), ("player-17", at(2_000_000_000)));
    assert_eq!(ticket.server().to_string(), format!("[::1]:7777#{}", "ab".repeat(32)));
    assert_eq!(check(TICKET.as_bytes(), 0xab, 2_000_000_000), Err(TicketError::Expired));
    assert_eq!(check(TICKET.as_bytes(), 0xac, 0), Err(TicketError::OtherServer));
}

#[test]
fn a_ticket_with_any_byte_changed_or_cut_is_refused() {
    let genuine = TICKET.trim().as_bytes();
    for index in 0..genuine.len() {
        let mut changed = genuine.to_vec();
        changed[index] ^= 1;
        assert!(check(&changed, 0xab, 0).is_err(), "byte {index}");
        assert!(check(&genuine[..index], 0xab, 0).is_err(), "cut at {index}");
    }
}

#[test]
fn only_the_matchmakers_key_signs() {
    let server = TICKET.parse::<JoinTicket>().unwrap().server().clone();
    let issue = |filler, player: &str| {
        TicketIssuer::from_pem(&private_key(filler))?.issue(player, &server, at(9))
    };
    let outcome = |filler| check(issue(filler, "p")?.as_str().as_bytes(), 0xab, 0).map(drop);
    assert_eq!((outcome("BwcH"), outcome("AAAA")), (Ok(()), Err(TicketError::BadSignature)));
    assert_eq!(issue("BwcH", &"p".repeat(1000)), Err(TicketError::TooLong));
}

#[test]
fn a_server_with_a_ticket_key_admits_only_tickets() {
    let desk = Desk::new();
    desk.write("tickets.pub", PUBLIC_KEY);
    desk.write("tickets.key", private_key("BwcH"));
    desk.write("match.csv", "tick,entity,x\n0,1,2\n");
    let server = desk.start("serve match.csv --wait 1 --ticket-key tickets.pub");
    let ticket = |seconds| {
        desk.run(&format!(
            "ticket {} --key tickets.key --player p --seconds {seconds}",
            server.join
        ))
    };
    assert!(desk.error(&format!("watch {}", server.join)).contains("needs a join ticket"));
    assert!(desk.error(&format!("watch {}", ticket(0))).contains("expired"));
    assert!(desk.run(&format!("watch {}", ticket(600))).contains("the match is over"));
    let error = desk.error("serve match.csv --listen 127.0.0.1:0 --ticket-key tickets.key");
    assert!(error.contains("tickets.key: not an Ed25519 public key"), "{error}");
}
