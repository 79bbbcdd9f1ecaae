//! The pages that may connect.

use std::sync::Arc;

use crate::QuicError;

/// `None` lets any.
#[derive(Clone, Debug, Default)]
pub struct Origins(Option<Arc<[String]>>);

impl Origins {
    /// Puts each in the form that a browser sends.
    pub fn only(origins: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let plain = |origin: &str| {
            let origin = origin.trim().trim_end_matches('/').to_ascii_lowercase();
            let usual_port = if origin.starts_with("https:") { ":443" } else { ":80" };
            origin.strip_suffix(usual_port).unwrap_or(&origin).to_owned()
        };
        Self(Some(origins.into_iter().map(|it| plain(it.as_ref())).collect()))
    }

    /// Refuses one that could never match.
    pub fn check(&self) -> Result<(), QuicError> {
        let is_host = |it: &str| !it.is_empty() && !it.contains(['/', '*', '?', '#', ',', ' ']);
        let is_origin = |it: &&String| it.split_once("://").is_some_and(|it| is_host(it.1));
        let wrong = self.0.iter().flat_map(|all| all.iter()).find(|it| !is_origin(it));
        let cause = "an origin is a scheme and a host with no path, such as https://play.example";
        wrong.map_or(Ok(()), |it| Err(QuicError::address(it, cause)))
    }

    /// A request with no origin is from a program, which could name any.
    pub fn allow(&self, origin: Option<&[u8]>) -> bool {
        let is_listed = |(all, origin): (&Arc<[String]>, &[u8])| {
            all.iter().any(|it| it.as_bytes().eq_ignore_ascii_case(origin))
        };
        self.0.as_ref().zip(origin).is_none_or(is_listed)
    }
}
