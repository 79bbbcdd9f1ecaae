//! Why a table cannot be read.

use std::io;

/// What is wrong with a table, and where.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
#[non_exhaustive]
pub struct Error {
    /// From 1.
    pub line: u64,
    /// What is wrong there.
    pub cause: Cause,
}

/// What is wrong with a table.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The bytes could not be read, or are past a limit.
    #[error("{0}")]
    Read(io::Error),
    /// It holds bytes that no text has.
    #[error(
        "this is not plain text; unpack an archive, or save the sheet as CSV with the encoding UTF-8"
    )]
    NotText,
    /// It holds nothing but white space.
    #[error("the file is empty")]
    Empty,
    /// No row at the top names any required column. This is what stands there instead.
    #[error("expected a header, but found {0}")]
    NoHeader(String),
    /// The row that comes nearest to being the header lacks this column.
    #[error("there is no column `{0}`")]
    NoColumn(String),
    /// A row is wider than the header.
    #[error(
        "the row has {cells} cells, but the header has {columns} (put quotes around a cell that \
         holds the separator)"
    )]
    #[non_exhaustive]
    ExtraCells {
        /// In the row.
        cells: usize,
        /// In the header.
        columns: usize,
    },
}
