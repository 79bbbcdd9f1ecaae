//! The lanes of each link and of the session.

use std::collections::HashMap;

use super::Totals;
use super::share::{Share, Tracked};
use crate::reading::{Lanes, Link, Links};

/// Another link takes the outbound lane when it has lost this much more, so that links which are
/// about as bad do not keep starting the lane again.
const WORSE_BY: f64 = 0.02;

#[derive(Debug, Default)]
pub(super) struct LinkTracker {
    links: HashMap<String, History>,
    outbound_link: Option<String>,
}

#[derive(Debug, Default)]
struct History {
    resent: Tracked,
    inbound: Tracked,
    outbound: Tracked,
    unanswered_since_ms: Option<u64>,
}

impl LinkTracker {
    pub fn update(&mut self, links: &mut Links, totals: &mut Totals, at_ms: u64) {
        let mut known = std::mem::take(&mut self.links);
        let (mut all_resent, mut all_inbound) = (Share::default(), Share::default());
        for link in &mut links.links {
            let mut history = known.remove(&link.id).unwrap_or_default();
            let since_ms = link.unanswered_ms.map(|_| history.unanswered_since_ms.unwrap_or(at_ms));
            history.unanswered_since_ms = since_ms;
            link.unanswered_ms = since_ms.map(|since_ms| at_ms.saturating_sub(since_ms));
            if let Some(counters) = link.counters {
                let resent = history.resent.advance(counters.resent, counters.reliable_sent, at_ms);
                let inbound = history.inbound.advance(
                    counters.inbound_missing,
                    counters.inbound_expected,
                    at_ms,
                );
                link.lanes.resent_share = resent.share();
                link.lanes.lost_inbound_share = inbound.share();
                all_resent.add(resent);
                all_inbound.add(inbound);
            }
            if let Some(report) = link.peer_report {
                totals.outbound.add(history.outbound.advance(
                    report.missing,
                    report.expected,
                    at_ms,
                ));
                let reported = history.outbound.last_move().share();
                link.lanes.lost_outbound_share = reported.filter(|_| since_ms.is_none());
            }
            self.links.insert(link.id.clone(), history);
        }
        totals.resent.add(all_resent);
        totals.inbound.add(all_inbound);

        let outbound = self.worst_outbound(&links.links);
        let worst = |lane: fn(&Lanes) -> Option<f64>| {
            links.links.iter().filter_map(|link| lane(&link.lanes)).reduce(f64::max)
        };
        links.session = Lanes {
            round_trip_ms: worst(|lanes| lanes.round_trip_ms),
            jitter_ms: worst(|lanes| lanes.jitter_ms),
            resent_share: all_resent.share(),
            lost_inbound_share: all_inbound.share(),
            lost_outbound_share: outbound.and_then(|link| link.lanes.lost_outbound_share),
        };
        self.outbound_link = outbound.map(|link| link.id.clone());
        links.outbound_link = self.outbound_link.clone();
    }

    /// Inbound and outbound, over the last four seconds.
    pub fn recent_loss(&self, id: &str) -> (Share, Share) {
        let recent = |history: &History| (history.inbound.recent(), history.outbound.recent());
        self.links.get(id).map(recent).unwrap_or_default()
    }

    fn worst_outbound<'a>(&self, links: &'a [Link]) -> Option<&'a Link> {
        let badness = |link: &Link| {
            let shown = self.outbound_link.as_ref() == Some(&link.id);
            let lost = self.links.get(&link.id)?.outbound.total().ratio()?;
            Some(if shown { lost + WORSE_BY } else { lost })
        };
        let reported = links.iter().rev().filter_map(|link| Some((badness(link)?, link)));
        reported.max_by(|(a, _), (b, _)| a.total_cmp(b)).map(|(_, link)| link)
    }
}
