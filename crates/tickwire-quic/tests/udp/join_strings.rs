use tickwire_quic::{Fingerprint, JoinAddress, QuicClient, QuicServer};

#[test]
fn a_join_string_reads_back_as_it_was_written() {
    let hex = "0123456789abcdef".repeat(4);
    for text in
        [format!("127.0.0.1:7777#{hex}"), format!("[::1]:1#{hex}"), "play.example:443".into()]
    {
        assert_eq!(format!(" {text}\n").parse::<JoinAddress>().unwrap().to_string(), text);
    }
}

#[test]
fn a_fingerprint_may_be_written_as_openssl_prints_it() {
    assert_eq!(["AB"; 32].join(":").parse::<Fingerprint>().unwrap().to_bytes(), [0xab; 32]);
}

#[test]
fn a_bad_join_string_is_explained() {
    for (text, advice) in [
        ("", "expected HOST:PORT"),
        ("localhost", "expected HOST:PORT"),
        ("[::1]", "expected HOST:PORT"),
        ("[]:7777", "expected HOST:PORT"),
        ("[:7777", "expected HOST:PORT"),
        ("[\tlocalhost]:7777", "expected HOST:PORT"),
        ("https://localhost:7777", "expected HOST:PORT"),
        ("::1:7777", "in brackets"),
        ("localhost:0", "from 1 to 65535"),
        ("localhost:70000", "from 1 to 65535"),
        ("localhost:7777#abc", "64 hex digits"),
        ("localhost:7777#", "64 hex digits"),
    ] {
        let error = text.parse::<JoinAddress>().unwrap_err().to_string();
        assert!(error.contains(advice), "{text}: {error}");
    }
    assert!(QuicServer::bind("7777").unwrap_err().to_string().contains("expected ADDRESS:PORT"));
}

#[test]
fn two_fingerprints_that_differ_are_refused() {
    let server = QuicServer::bind("127.0.0.1:0").unwrap();
    let error = QuicClient::builder().fingerprint([1; 32].into()).connect(server.join_address());
    assert!(error.unwrap_err().to_string().contains("was also given"));
}

#[test]
fn a_ticket_in_the_place_of_a_join_string_is_not_repeated() {
    let ticket = format!("eyJhbGciOiJFZERTQSJ9.{}.signature", "claims".repeat(30));
    for text in [ticket.clone(), format!("localhost:7777#{ticket}")] {
        let error = text.parse::<JoinAddress>().unwrap_err();
        assert!(!format!("{error} {error:?}").contains("signature"), "{error}");
    }
}
