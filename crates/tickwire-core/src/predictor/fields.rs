//! Finds the fields that a game names in its options.

use crate::schema::{ComponentId, FieldInfo, Schema};

/// One field of one component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct FieldId {
    pub(super) component: ComponentId,
    pub(super) index: usize,
}

/// The fields at or under a path, such as `Body`, `Body.position` or `Body.position.x`.
pub(super) fn fields_at<'a>(
    schema: &'a Schema,
    path: &'a str,
) -> impl Iterator<Item = (FieldId, &'a FieldInfo)> {
    let is_under = move |name: String| {
        name.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    schema.components().iter().flat_map(move |info| {
        let fields = info.fields().iter().enumerate();
        fields
            .filter(move |(_, field)| is_under(format!("{}.{}", info.name(), field.name())))
            .map(|(index, field)| (FieldId { component: info.id(), index }, field))
    })
}
