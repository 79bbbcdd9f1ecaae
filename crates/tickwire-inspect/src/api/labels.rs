//! The label of each name that a game gives. A name keeps its label, and shares it with no other.

use std::collections::HashMap;

/// The most values of one label. Further names are summed under `OTHERS`.
const MAX_VALUES: usize = 256;
pub(super) const OTHERS: &str = "(others)";

#[derive(Debug, Default)]
pub(super) struct Labels(HashMap<&'static str, HashMap<String, String>>);

impl Labels {
    /// The value of `label` that stands for `name`. `None` once the label is full.
    pub fn value(&mut self, label: &'static str, name: &str) -> Option<&str> {
        let values = self.0.entry(label).or_default();
        if !values.contains_key(name) && values.len() < MAX_VALUES {
            let plain = name.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}");
            let numbered = (2..).map(|n| format!("{plain} #{n}"));
            let is_free =
                |value: &String| value != OTHERS && !values.values().any(|it| it == value);
            let value = std::iter::once(plain.clone()).chain(numbered).find(is_free)?;
            values.insert(name.into(), value);
        }
        values.get(name).map(String::as_str)
    }
}
