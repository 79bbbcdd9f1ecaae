//! Signed join tickets.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::signature::Ed25519KeyPair;
use serde_json::{Value, json};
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

/// As another library would sign the first version's claims, with `changes` to them.
fn signed(changes: Value) -> String {
    let mut claims =
        json!({ "v": 1, "sub": "p", "addr": "127.0.0.1:7777", "aud": "ab".repeat(32), "exp": 100 });
    claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let parts = [json!({ "alg": "EdDSA" }), claims];
    let text = parts.map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let signature = Ed25519KeyPair::from_seed_unchecked(&[7; 32]).unwrap().sign(text.as_bytes());
    format!("{text}.{}", URL_SAFE_NO_PAD.encode(signature))
}

#[test]
fn an_audience_may_be_a_list() {
    let ticket = signed(json!({ "aud": ["lobby", "ab".repeat(32), "cd".repeat(32)] }));
    let outcomes = [0xab, 0xcd, 0xef].map(|server| check(ticket.as_bytes(), server, 0).map(drop));
    assert_eq!(outcomes, [Ok(()), Ok(()), Err(TicketError::OtherServer)]);
    let ticket: JoinTicket = ticket.parse().unwrap();
    assert_eq!(ticket.server().fingerprint(), Some([0xab; 32].into()));
}

#[test]
fn a_ticket_holds_from_nbf_until_exp_and_both_may_have_a_fraction() {
    use TicketError::{Expired, NotYetValid};
    for (nbf, exp) in [(json!(50), json!(101)), (json!(49.5), json!(100.25))] {
        let ticket = signed(json!({ "nbf": nbf, "exp": exp }));
        let outcomes = [49, 50, 100, 101].map(|now| check(ticket.as_bytes(), 0xab, now).err());
        assert_eq!(outcomes, [Some(NotYetValid), None, None, Some(Expired)]);
    }
}

#[test]
fn a_bad_claim_is_named() {
    for (name, value) in [
        ("v", json!("1")),
        ("sub", json!(17)),
        ("addr", json!("localhost")),
        ("aud", json!(["lobby"])),
        ("aud", json!([])),
        ("exp", Value::Null),
        ("exp", json!(1e300)),
        ("nbf", json!("tomorrow")),
    ] {
        let ticket = signed(json!({ name: value }));
        let refusal = check(ticket.as_bytes(), 0xab, 0).unwrap_err().to_string();
        assert!(refusal.contains(&format!("claim `{name}` must be")), "{refusal}");
        assert!(Desk::new().error(&format!("watch {ticket}")).contains(&refusal));
    }
}

#[test]
fn a_ticket_or_a_key_in_the_wrong_place_is_never_printed() {
    let (ticket, key) = (signed(json!({ "exp": "soon" })), private_key("BwcH"));
    let cut = &ticket[..ticket.rfind('.').unwrap()];
    for (secret, part) in [(&*ticket, &ticket[24..60]), (cut, &cut[24..60]), (&key, "BwcHBwcH")] {
        for arguments in [
            "watch {}",
            "watch 127.0.0.1:1 {}",
            "watch 127.0.0.1:1 --fingerprint={}",
            "swarm {}",
            "measure {}",
            "proxy --listen 127.0.0.1:0 --to={}",
            "ticket 127.0.0.1:1 --player p --key={}",
        ] {
            let words = arguments.split(' ').map(|word| word.replace("{}", secret));
            let desk = Desk::new();
            let output = desk.command("").args(words).output().unwrap();
            let text = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
            assert!(text.starts_with("error: ") && !text.contains(part), "{arguments}: {text}");
        }
    }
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

#[test]
fn a_ticket_error_casts_to_the_number_that_it_was_released_with() {
    assert_eq!([TicketError::Malformed as u8, TicketError::BadPublicKey as u8], [0, 8]);
}
