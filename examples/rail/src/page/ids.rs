//! How the page names objects. Ids are text, since a JavaScript number cannot hold every one.

use serde::Deserialize;
use tickwire::mirror::ObjectId;

use crate::railway::{End, Point, Way};

/// An id as it is displayed.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Id(pub(super) ObjectId);

impl TryFrom<String> for Id {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let bits = u64::from_str_radix(text.trim_start_matches('#'), 16);
        bits.map(|bits| Self(ObjectId::from_bits(bits)))
            .map_err(|_| format!("{text:?} is not an id"))
    }
}

/// An [`Id`], or for a pending track what [`pending_track_id`] gives.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct TrackId(pub(super) Way);

/// A track's real id depends on the tick that it is laid on, so until then it goes by its ends.
pub(super) fn pending_track_id([from, to]: [Point; 2]) -> String {
    format!("{},{},{},{}", from.x_m, from.y_m, to.x_m, to.y_m)
}

impl TryFrom<String> for TrackId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let numbers: Result<Vec<i32>, _> = text.split(',').map(str::parse).collect();
        Ok(Self(match numbers.as_deref() {
            Ok(&[x0, y0, x_m, y_m]) => Way::Between(Point { x_m: x0, y_m: y0 }, Point { x_m, y_m }),
            _ => Way::Id(Id::try_from(text)?.0),
        }))
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "an end of a track is an id or a point")]
pub(super) enum Place {
    Node(Id),
    Point(Point),
}

impl From<Place> for End {
    fn from(place: Place) -> Self {
        match place {
            Place::Node(id) => Self::Node(id.0),
            Place::Point(at) => Self::Point(at),
        }
    }
}
