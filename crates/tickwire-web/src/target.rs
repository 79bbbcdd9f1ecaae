//! A join string, as a browser wants it.

/// Why a join string could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("join string {text:?}: {cause}")]
pub struct WebError {
    text: String,
    cause: &'static str,
}

fn refusal(text: &str, cause: &'static str) -> WebError {
    // What is longer than a join string may be a ticket, which must not reach a log.
    let text = match text.len() {
        ..=128 => text.to_owned(),
        _ => text.chars().take(24).chain(['…']).collect(),
    };
    WebError { text, cause }
}

#[derive(Debug, PartialEq)]
pub(crate) struct Target {
    /// The better first.
    pub(crate) urls: Vec<String>,
    /// Empty when the browser's own roots are to be trusted.
    pub(crate) fingerprint: Vec<u8>,
}

impl Target {
    pub(crate) fn parse(text: &str) -> Result<Self, WebError> {
        let refuse = |cause| refusal(text, cause);
        if text.trim().starts_with("p2p:") && text.contains('@') {
            return Err(refuse(
                "a browser cannot join through a relay; ask for the server's HOST:PORT#FINGERPRINT",
            ));
        }
        if text.trim().starts_with("ws") && text.contains("://") {
            return Ok(Self { urls: vec![websocket_url(text)?], fingerprint: Vec::new() });
        }
        let (address, fingerprint) = match text.trim().split_once('#') {
            Some((address, hex)) => (address, sha256(hex)),
            None => (text.trim(), Some(Vec::new())),
        };
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._:[]".contains(c);
        let has_both =
            |(host, port): (&str, &str)| !host.is_empty() && matches!(port.parse::<u16>(), Ok(1..));
        if !address.chars().all(is_plain) || !address.rsplit_once(':').is_some_and(has_both) {
            return Err(refuse("expected HOST:PORT#FINGERPRINT, as the server prints it"));
        }
        let fingerprint = fingerprint.ok_or_else(|| refuse("a fingerprint is 64 hex digits"))?;
        // A browser cannot be made to trust a self-made certificate here, and loopback needs none.
        let scheme = if is_loopback(address) { "ws" } else { "wss" };
        let hex = String::from_iter(fingerprint.iter().map(|byte| format!("{byte:02x}")));
        let query = if hex.is_empty() { hex } else { format!("?fingerprint={hex}") };
        Ok(Self {
            urls: vec![format!("https://{address}/"), format!("{scheme}://{address}/{query}")],
            fingerprint,
        })
    }
}

fn is_loopback(address: &str) -> bool {
    let is_port = |text: &str| text.parse::<u16>().is_ok();
    let host = address.rsplit_once(':').filter(|it| is_port(it.1)).map_or(address, |it| it.0);
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback())
}

/// Without the fingerprint that a native client would check.
pub(crate) fn websocket_url(text: &str) -> Result<String, WebError> {
    let url = text.trim().split('#').next().unwrap_or_default();
    match url
        .split_once("://")
        .map(|(scheme, rest)| (scheme, rest.split('/').next().unwrap_or_default()))
    {
        Some(("wss", address)) if !address.is_empty() => Ok(url.into()),
        Some(("ws", address)) if is_loopback(address) => Ok(url.into()),
        _ => Err(refusal(text, "expected wss://HOST:PORT; plain ws is only for loopback")),
    }
}

fn sha256(hex: &str) -> Option<Vec<u8>> {
    let digits: Vec<_> =
        hex.chars().filter(|&c| c != ':').map(|c| c.to_digit(16)).collect::<Option<_>>()?;
    (digits.len() == 64)
        .then(|| digits.chunks(2).map(|pair| (pair[0] << 4 | pair[1]) as u8).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_servers_join_string_gives_an_address_and_a_hash() {
        let target = Target::parse(&format!(" [::1]:7777#{}\n", "aB".repeat(32))).unwrap();
        let websocket = format!("ws://[::1]:7777/?fingerprint={}", "ab".repeat(32));
        assert_eq!(target.urls, ["https://[::1]:7777/", &websocket]);
        assert_eq!(target.fingerprint, [0xab; 32]);
        assert_eq!(Target::parse("play.example:443").unwrap().fingerprint, []);
    }

    #[test]
    fn only_loopback_is_joined_unencrypted() {
        for host in ["play.example", "127.0.0.1.example", "localhost.example"] {
            assert!(Target::parse(&format!("{host}:443")).unwrap().urls[1].starts_with("wss://"));
            assert!(Target::parse(&format!("ws://{host}:80/localhost")).is_err());
            assert!(Target::parse(&format!("ws://localhost:80@{host}")).is_err());
        }
        assert_eq!(
            Target::parse("wss://play.example/7#ab").unwrap().urls,
            ["wss://play.example/7"]
        );
    }

    #[test]
    fn a_ticket_is_not_repeated() {
        let error = Target::parse(&format!("eyJ.{}.signature", "claims".repeat(30))).unwrap_err();
        assert!(!format!("{error} {error:?}").contains("signature"), "{error}");
    }

    #[test]
    fn anything_else_is_refused() {
        for text in
            ["", "host", ":1", "host:0", "a@host:1", "host/x:1", "https://host:1", "host:1#ab"]
        {
            assert!(Target::parse(text).is_err(), "{text}");
        }
    }
}
