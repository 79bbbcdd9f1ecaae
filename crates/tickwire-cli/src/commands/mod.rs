//! One module per subcommand.

mod proxy;
mod schema;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Put a simulated link in front of any UDP program
    Proxy(proxy::Args),
    /// Print a schema that loses nothing of a recording, to save and edit
    Schema(schema::Args),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Proxy(args) => proxy::run(args),
            Self::Schema(args) => schema::run(args),
        }
    }
}
