//! Who may ask.

use std::net::IpAddr;

use super::{Request, Response};

/// Without a token, the `Host` must be this machine's own: a hostile page can point its own name
/// at 127.0.0.1, but cannot change the name that the browser sends. With one, any name will do,
/// since such a page does not have the token.
pub(super) fn admit(request: &Request, token: Option<&str>) -> Result<(), Response> {
    let host = request.header("host").ok_or_else(|| Response::error(400, "Host is missing"))?;
    if token.is_none() && !is_loopback(host) {
        let advice = "use localhost or a loopback address, or set a token";
        return Err(Response::error(403, format!("Host `{host}` is not allowed: {advice}")));
    }
    if let Some(origin) = request.header("origin")
        && !origin.split_once("://").is_some_and(|(_, name)| name.eq_ignore_ascii_case(host))
    {
        return Err(Response::error(403, format!("Origin `{origin}` is not this server's page")));
    }
    if token.is_some_and(|token| !has_token(request, token)) {
        let advice = "add `?token=…` to the address, or send `Authorization: Bearer …`";
        return Err(Response::error(401, format!("the token is missing or wrong: {advice}")));
    }
    Ok(())
}

fn is_loopback(host: &str) -> bool {
    let name = match host.rsplit_once(':') {
        Some((name, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => name,
        _ => host,
    };
    name.eq_ignore_ascii_case("localhost")
        || name.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

fn has_token(request: &Request, token: &str) -> bool {
    let bearer = request.header("authorization").and_then(|value| value.split_once(' '));
    let bearer = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    bearer.is_some_and(|(_, given)| same(given, token))
        || request.query("token").is_some_and(|given| same(&given, token))
}

/// Takes as long for a near miss as for a far one.
fn same(given: &str, token: &str) -> bool {
    let differing = given.bytes().zip(token.bytes()).fold(0, |bits, (a, b)| bits | (a ^ b));
    given.len() == token.len() && std::hint::black_box(differing) == 0
}
