//! Generates the page's `reading.ts` from the types that the routes send.

use std::collections::BTreeMap;

use ts_rs::{Config, TS, TypeVisitor};

use super::AlertsAnswer;
use super::replay::{ReplaySeries, ReplaySummary, ReplayTick};
use super::stream::Heading;
use crate::capture::Timeline;
use crate::reading::Reading;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/panel/src/reading.ts");
const HEADER: &str =
    "// Generated from the Rust types by `npm run types`. `null` was not measured.\n";

/// Each type that can be reached from those visited, by name.
struct Declarations(Config, BTreeMap<String, String>);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_some() && !self.1.contains_key(&T::ident(&self.0)) {
            let declaration = T::docs().unwrap_or_default() + "export " + &T::decl(&self.0);
            let lines = declaration.lines().map(|line| format!("{}\n", line.trim_end()));
            self.1.insert(T::ident(&self.0), lines.collect());
            T::visit_dependencies(self);
        }
    }
}

#[test]
fn the_pages_types_are_those_of_the_server() {
    let mut all = Declarations(Config::new().with_large_int("number"), BTreeMap::new());
    all.visit::<Heading>();
    all.visit::<Reading>();
    all.visit::<AlertsAnswer>();
    all.visit::<Timeline>();
    all.visit::<ReplaySummary>();
    all.visit::<ReplayTick>();
    all.visit::<ReplaySeries>();
    let generated = all.1.values().fold(HEADER.to_owned(), |text, one| text + "\n" + one);
    if std::env::var_os("TICKWIRE_WRITE_TYPES").is_some() {
        std::fs::write(PATH, &generated).unwrap();
    }
    let committed = std::fs::read_to_string(PATH).unwrap();
    assert!(committed.lines().eq(generated.lines()), "{PATH} is stale: run `npm run types`");
}
