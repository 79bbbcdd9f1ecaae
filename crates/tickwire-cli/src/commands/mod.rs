//! One module per subcommand.

mod schema;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a schema that loses nothing of a recording, to save and edit
    Schema(schema::Args),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Schema(args) => schema::run(args),
        }
    }
}
