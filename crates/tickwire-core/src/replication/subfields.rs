//! Where the subfields of components are, among all of the schema's.

use std::ops::Range;

use crate::schema::{LaneSubfield, Layout};

#[derive(Clone, Debug, Default)]
pub(crate) struct SubfieldLayout {
    /// Empty for a component that has no compound field.
    pub(crate) components: Vec<Range<usize>>,
    /// `None` for a lane that is not of a compound field.
    pub(crate) lanes: Vec<Option<LaneSubfield>>,
    pub(crate) count: usize,
}

impl SubfieldLayout {
    /// Adds a component whose lanes end at `lane_end`: none if it is never sent, or else one for
    /// each word and then two for each word in `lines`.
    pub(super) fn add(
        &mut self,
        info: &Layout,
        lines: impl Iterator<Item = usize>,
        lane_end: usize,
    ) {
        let first = self.count;
        self.count += info.subfield_count();
        self.components.push(if info.has_compound_field() { first..self.count } else { 0..0 });
        let mut values = info.lane_subfields();
        values.iter_mut().flatten().for_each(|lane| lane.index += first);
        self.lanes.extend(&values);
        self.lanes.extend(lines.flat_map(|word| [values[word]; 2]));
        self.lanes.resize(lane_end, None);
    }
}
