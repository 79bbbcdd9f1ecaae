//! Arguments that several subcommands take.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tickwire::link::LinkSimulation;
use tickwire::quic::{Fingerprint, Identity, JoinAddress, QuicClient, QuicClientBuilder};

#[derive(clap::Args)]
pub struct LinkArgs {
    /// Simulate a bad link, as in `rtt=100ms,jitter=20ms,loss=2%`, `4g` or `trace=FILE`
    #[arg(long, value_name = "SPEC", default_value = "off", value_parser = tickwire::read_link_spec)]
    pub link: LinkSimulation,
    /// Decides what the simulated link does
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

/// Who a server or a relay is.
#[derive(Clone, clap::Args)]
pub struct IdentityArgs {
    /// Keep the server's own certificate in this file, so that its fingerprint stays the same
    #[arg(long, value_name = "FILE", conflicts_with = "cert")]
    identity: Option<PathBuf>,
    /// Use this certificate chain
    #[arg(long, value_name = "PEM", requires = "key")]
    cert: Option<PathBuf>,
    /// The private key of --cert
    #[arg(long, value_name = "PEM", requires = "cert")]
    key: Option<PathBuf>,
}

impl IdentityArgs {
    pub fn load(&self) -> Result<Identity> {
        Ok(match (&self.identity, &self.cert, &self.key) {
            (Some(path), ..) => Identity::load_or_create(path)?,
            (_, Some(cert), Some(key)) => Identity::from_pem_files(cert, key)?,
            _ => Identity::generate()?,
        })
    }
}

/// How a client knows its server.
#[derive(clap::Args)]
pub struct TrustArgs {
    /// The server's certificate, unless the join string has it
    #[arg(long, value_name = "HEX")]
    fingerprint: Option<Fingerprint>,
    /// Trust any certificate, which lets anyone on the path pose as the server
    #[arg(long, conflicts_with = "fingerprint")]
    insecure: bool,
}

impl TrustArgs {
    pub fn builder(&self, join: &JoinAddress) -> Result<QuicClientBuilder> {
        if self.fingerprint.zip(join.fingerprint()).is_some_and(|(given, joined)| given != joined) {
            bail!("--fingerprint differs from the fingerprint in the join string; give only one");
        }
        Ok(self.options())
    }

    pub fn options(&self) -> QuicClientBuilder {
        let builder = QuicClient::builder().insecure(self.insecure);
        self.fingerprint.into_iter().fold(builder, QuicClientBuilder::fingerprint)
    }
}

pub fn parse_rate(text: &str) -> Result<f64, &'static str> {
    let rate = text.parse().ok().filter(|rate| (0.1..=1000.0).contains(rate));
    rate.ok_or("expected ticks a second, from 0.1 to 1000")
}

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=1e9).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected seconds, from 0 to 1000000000")
}

/// Reads no more than any key could need.
pub fn read_key(path: &Path) -> Result<String> {
    let text = std::fs::File::open(path).and_then(|file| tickwire_table::read_text(file, 1));
    text.with_context(|| format!("cannot read {}", path.display()))
}
