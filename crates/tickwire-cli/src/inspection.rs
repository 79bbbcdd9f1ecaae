//! `--inspect` and `--capture`, which several subcommands take.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use signal_hook::consts::{SIGINT, SIGTERM};
use tickwire::inspect::web::{ListenError, WebServer};
use tickwire::inspect::{InspectError, Inspector};

use crate::hosting::Interrupt;
use crate::output::{note, say};

/// Where the panel is when nobody says, if it is free. Otherwise any free port does.
const USUAL_ADDRESSES: [&str; 2] = ["127.0.0.1:7878", "127.0.0.1:0"];

#[derive(clap::Args)]
#[command(next_help_heading = "Inspector")]
pub struct InspectArgs {
    /// Serve the live panel, its API and /metrics on this TCP address or port, or `off`
    #[arg(long, value_name = "ADDR")]
    inspect: Option<String>,
    /// What each request must carry. Any address but loopback needs one
    #[arg(long, value_name = "TOKEN", env = "TICKWIRE_INSPECT_TOKEN", hide_env_values = true)]
    inspect_token: Option<String>,
    /// Record the session, for `tickwire inspect FILE`
    #[arg(long, value_name = "FILE")]
    capture: Option<PathBuf>,
}

impl InspectArgs {
    /// An inspector, if the options ask for one.
    pub fn start(&self, title: &str) -> Result<Option<Inspector>> {
        self.launch(title, self.inspect.as_deref()).map(announce).or_else(explain_start)
    }

    /// As `start`, but with a panel unless it is switched off.
    pub fn start_by_default(&self, title: &str) -> Result<Option<Inspector>> {
        if self.inspect.is_some() {
            return self.start(title);
        }
        let started = on_usual_address(|address| self.launch(title, Some(address)));
        started.map(announce).or_else(explain_start)
    }

    fn launch(
        &self,
        title: &str,
        address: Option<&str>,
    ) -> Result<Option<Inspector>, InspectError> {
        let address = address.filter(|&address| address != "off");
        if address.is_none() && self.capture.is_none() {
            return Ok(None);
        }
        let mut builder = Inspector::builder().title(title).on_alert(|alert| {
            let event = if alert.cleared { "cleared" } else { "alert" };
            note(format_args!("{event}: {}", alert.sentence));
        });
        builder = address.into_iter().fold(builder, |builder, address| builder.listen(address));
        builder = self.inspect_token.iter().fold(builder, |builder, token| builder.token(token));
        self.capture.iter().fold(builder, |builder, file| builder.capture(file)).start().map(Some)
    }
}

fn on_usual_address<T, E>(start: impl Fn(&str) -> Result<T, E>) -> Result<T, E> {
    start(USUAL_ADDRESSES[0]).or_else(|_| start(USUAL_ADDRESSES[1]))
}

fn announce(inspector: Option<Inspector>) -> Option<Inspector> {
    if let Some(url) = inspector.as_ref().and_then(Inspector::url) {
        say_address(&url);
    }
    inspector
}

/// Without the token, since logs are read by more people than may use the panel.
fn say_address(url: &str) {
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    say(format_args!("inspector: {address}"));
    if !query.is_empty() {
        note("note: to open it, add `?token=` and your token to that address");
    }
}

fn explain_start<T>(error: InspectError) -> Result<T> {
    match error {
        InspectError::Listen(error) => explain_listen(error, "--inspect-token"),
        other => Err(other.into()),
    }
}

fn explain_listen<T>(error: ListenError, token_option: &str) -> Result<T> {
    if let ListenError::NeedsToken(_) | ListenError::Token = error {
        bail!("inspector: {error} ({token_option}, or TICKWIRE_INSPECT_TOKEN)");
    }
    bail!("inspector: {error}")
}

/// Where a file is shown.
#[derive(clap::Args)]
pub struct PanelArgs {
    /// The TCP address or port of the panel [default: 127.0.0.1:7878, or any free port]
    #[arg(long, value_name = "ADDR", alias = "inspect")]
    listen: Option<String>,
    /// What each request must carry. Any address but loopback needs one
    #[arg(long, alias = "inspect-token", env = "TICKWIRE_INSPECT_TOKEN", hide_env_values = true)]
    token: Option<String>,
}

impl PanelArgs {
    /// Serves a page until Ctrl-C. `serve` is given the address and the token.
    pub fn show(
        &self,
        serve: impl Fn(&str, Option<&str>) -> Result<WebServer, ListenError>,
        seconds: f64,
    ) -> Result<()> {
        let interrupt = Interrupt::on(&[SIGINT, SIGTERM])?;
        let serve = |address: &str| serve(address, self.token.as_deref());
        let panel = self.listen.as_deref().map_or_else(|| on_usual_address(serve), serve);
        let panel = panel.or_else(|error| explain_listen(error, "--token"))?;
        say_address(&panel.url());
        note(format_args!("showing {seconds:.1} s of play until Ctrl-C"));
        while !interrupt.has_come() {
            std::thread::sleep(Duration::from_millis(100));
        }
        Ok(())
    }
}
