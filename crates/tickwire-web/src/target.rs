//! A join string, as a browser wants it.

/// Why a join string could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("join string {text:?}: {cause}")]
pub struct WebError {
    text: String,
    cause: &'static str,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Target {
    pub(crate) address: String,
    /// Empty when the browser's own roots are to be trusted.
    pub(crate) fingerprint: Vec<u8>,
}

impl Target {
    pub(crate) fn parse(text: &str) -> Result<Self, WebError> {
        // What is longer than a join string may be a ticket, which must not reach a log.
        let shown = match text.len() {
            ..=128 => text.to_owned(),
            _ => text.chars().take(24).chain(['…']).collect(),
        };
        let refuse = |cause| WebError { text: shown.clone(), cause };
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
        Ok(Self { address: address.to_owned(), fingerprint })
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
        let target = Target::parse(&format!(" [::1]:7777#{}\n", "aB".repeat(32)));
        assert_eq!(
            target,
            Ok(Target { address: "[::1]:7777".into(), fingerprint: vec![0xab; 32] })
        );
        assert_eq!(Target::parse("play.example:443").unwrap().fingerprint, []);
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
