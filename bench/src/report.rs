//! The results, as JSON or a Markdown table.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::Serialize;

use crate::race::Figures;

/// One case. Times are the server's per tick, and bytes are per client and tick.
#[derive(Default, Serialize)]
pub struct Row {
    pub name: String,
    pub ours_ms: f64,
    pub peer_ms: Option<f64>,
    pub ours_bytes: f64,
    pub peer_bytes: Option<f64>,
    /// What `peer_ms` and `peer_bytes` are of.
    pub peer: Option<&'static str>,
    pub findings: Vec<Finding>,
    pub details: BTreeMap<String, f64>,
}

/// A measured figure in words, with the goal for it if there is one.
#[derive(Serialize)]
pub struct Finding {
    pub measured: String,
    pub goal: Option<String>,
    pub met: Option<bool>,
}

impl Row {
    pub fn new(ours: &Figures) -> Self {
        let mut row = Self { ours_ms: ours.server_ms, ours_bytes: ours.bytes, ..Self::default() };
        row.detail_figures("ours", ours);
        row
    }

    /// The fastest of the peers given fills the peer's columns.
    pub fn add_peer(&mut self, name: &'static str, peer: &Figures) {
        self.detail_figures(name, peer);
        if self.peer_ms.is_none_or(|faster| peer.server_ms < faster) {
            (self.peer, self.peer_ms) = (Some(name), Some(peer.server_ms));
            self.peer_bytes = Some(peer.bytes);
        }
    }

    pub fn detail(&mut self, name: impl Into<String>, value: f64) {
        self.details.insert(name.into(), value);
    }

    pub fn detail_figures(&mut self, side: &str, figures: &Figures) {
        self.detail(format!("{side}_ms"), figures.server_ms);
        self.detail(format!("{side}_mean_ms"), figures.mean_server_ms);
        self.detail(format!("{side}_p99_ms"), figures.p99_server_ms);
        self.detail(format!("{side}_longest_ms"), figures.longest_server_ms);
        self.detail(format!("{side}_writing_ms"), figures.writing_ms);
        self.detail(format!("{side}_client_ms"), figures.client_ms);
        self.detail(format!("{side}_bytes"), figures.bytes);
    }

    pub fn note(&mut self, measured: String) {
        self.findings.push(Finding { measured, goal: None, met: None });
    }

    pub fn judge(&mut self, measured: String, goal: impl Into<String>, met: bool) {
        self.findings.push(Finding { measured, goal: Some(goal.into()), met: Some(met) });
    }
}

pub fn table(rows: &[Row]) -> String {
    let mut table = String::from(
        "| Case | Ours, ms | Ours, bytes | Peer | Peer, ms | Peer, bytes | Result |\n\
         |---|--:|--:|---|--:|--:|---|\n",
    );
    for row in rows {
        let findings: Vec<String> = row.findings.iter().map(sentence).collect();
        let cells = [
            format!("`{}`", row.name),
            rounded(row.ours_ms),
            rounded(row.ours_bytes),
            row.peer.unwrap_or_default().to_owned(),
            row.peer_ms.map(rounded).unwrap_or_default(),
            row.peer_bytes.map(rounded).unwrap_or_default(),
            findings.join("; "),
        ];
        writeln!(table, "| {} |", cells.join(" | ")).expect("a string takes any text");
    }
    table
}

fn sentence(Finding { measured, goal, met }: &Finding) -> String {
    match (goal, met) {
        (Some(goal), Some(true)) => format!("{measured} (goal {goal})"),
        (Some(goal), _) => format!("{measured} (**misses** the goal of {goal})"),
        (None, _) => measured.clone(),
    }
}

/// Three significant digits, or a whole number.
pub fn rounded(value: f64) -> String {
    let decimals = if value > 0.0 { (2.0 - value.log10().floor()).max(0.0) } else { 0.0 };
    format!("{value:.0$}", decimals as usize)
}
