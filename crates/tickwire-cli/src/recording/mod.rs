//! Recordings of a world: long CSV with one row per entity and tick, and the TOML schema that
//! groups its columns into components.

mod header;
mod infer;
mod number;
mod reader;
mod relate;
mod samples;
mod schema_file;
mod source;
mod spec;
mod survey;

use std::path::Path;

use anyhow::Result;

pub use number::Number;
pub use reader::{Cell, Frame, Reader};
pub use schema_file::read as read_schema;
use source::Source;
pub use spec::{FieldSpec, Kind, RelationSpec, Spec};
pub use survey::{Column, Survey, ticks_between};

/// A recording that has been read through once and found sound, so that playing it cannot fail
/// halfway.
pub struct Recording {
    source: Source,
    pub spec: Spec,
    pub survey: Survey,
    /// Whether `spec` came from the values rather than from a file.
    pub is_inferred: bool,
}

impl Recording {
    /// Checks the first `max_ticks` ticks against the schema, or infers a schema from them.
    pub fn open(path: &Path, schema: Option<&Path>, max_ticks: Option<u64>) -> Result<Self> {
        let mut source = Source::open(path)?;
        let given = schema.map(schema_file::read).transpose()?;
        let mut survey = Survey::take(&mut Reader::new(&mut source, given.as_ref())?, max_ticks)?;
        let is_inferred = given.is_none();
        let spec = given.unwrap_or_else(|| {
            survey.leave_out_unclear();
            infer::schema(&survey)
        });
        if is_inferred {
            let place = |name: &str| spec.fields().position(|field| field.name == name);
            survey.columns.sort_by_cached_key(|column| place(&column.name));
        }
        let mut recording = Self { source, spec, survey, is_inferred };
        if is_inferred {
            recording.find_relations();
        }
        Ok(recording)
    }

    /// Adds the rates and quaternions that the values show to the schema.
    pub fn find_relations(&mut self) {
        relate::add_relations(&mut self.spec, &self.survey);
    }

    /// Starts again from the first tick. A row's values come in the order of the schema's fields.
    pub fn reader(&mut self) -> Result<Reader> {
        Reader::new(&mut self.source, Some(&self.spec))
    }
}
