//! Measures Tickwire beside its peers. `README.md` has the method.

mod cases;
mod classic;
mod ours;
#[cfg(feature = "replicon")]
mod peers;
mod race;
mod report;
#[cfg(feature = "sockets")]
mod sockets;
mod worlds;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

const USAGE: &str = "\
Usage: cargo run --release -- [--json] [--list] [--ticks N] [--recordings DIR] [CASE]...

  CASE              A case's name, or a part of the names of several. The default is all.
  --json            Prints one JSON object in place of the table.
  --list            Prints the names of the cases.
  --ticks N         Measures this many ticks of each case.
  --recordings DIR  Where NAME.csv.gz and NAME.toml are. The default is shared/data/motion
                    beside the repository, if it exists.";

#[derive(Default)]
struct Arguments {
    filters: Vec<String>,
    json: bool,
    list: bool,
    help: bool,
    ticks: Option<usize>,
    recordings: Option<PathBuf>,
}

impl Arguments {
    fn parse() -> Result<Self> {
        let (mut parsed, mut words) = (Self::default(), std::env::args().skip(1));
        while let Some(word) = words.next() {
            match word.as_str() {
                "--json" => parsed.json = true,
                "--list" => parsed.list = true,
                "--help" | "-h" => parsed.help = true,
                "--ticks" => {
                    let ticks = words.next().and_then(|it| it.parse().ok()).filter(|&it| it > 0);
                    parsed.ticks = Some(ticks.context("--ticks takes a whole number above 0")?);
                }
                "--recordings" => {
                    let folder = words.next().context("--recordings takes a folder")?;
                    parsed.recordings = Some(folder.into());
                }
                _ if word.starts_with('-') => bail!("there is no option {word}; see --help"),
                _ => parsed.filters.push(word),
            }
        }
        Ok(parsed)
    }
}

fn main() -> Result<()> {
    let arguments = Arguments::parse()?;
    if arguments.help {
        println!("{USAGE}");
        return Ok(());
    }
    let cases = cases::choose(cases::all(arguments.recordings)?, &arguments.filters)?;
    if arguments.list {
        cases.iter().for_each(|case| println!("{}", case.name));
        return Ok(());
    }
    ensure!(!cfg!(debug_assertions), "a debug build measures nothing of use; add --release");
    let mut rows = Vec::new();
    for case in cases {
        eprintln!("running {}", case.name);
        let row = (case.run)(arguments.ticks).with_context(|| format!("case {}", case.name))?;
        rows.push(report::Row { name: case.name, ..row });
    }
    match arguments.json {
        true => println!("{}", serde_json::json!({ "cases": rows })),
        false => print!("{}", report::table(&rows)),
    }
    Ok(())
}
