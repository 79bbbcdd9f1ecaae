//! The files of a feed, in a zip file or a folder, at its top or in a folder there.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use zip::ZipArchive;

use super::table::{self, Row};

const MAX_FEEDS_NAMED: usize = 8;

/// Files by name in lower case.
pub(super) enum Source {
    Zip(ZipArchive<BufReader<File>>, BTreeMap<String, String>),
    Folder(BTreeMap<String, PathBuf>),
}

impl Source {
    pub(super) fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            let top = list(path)?;
            let inner = top.iter().filter_map(|folder| list(folder).ok()).flatten();
            let named = |file: PathBuf| {
                (file.strip_prefix(path).unwrap_or(&file).to_string_lossy().into_owned(), file)
            };
            return Ok(Self::Folder(feed_among(inner.chain(top.clone()).map(named))?));
        }
        let archive = ZipArchive::new(BufReader::new(File::open(path)?));
        let archive = archive.context("a feed is a zip file or a folder, and this is neither")?;
        let files = feed_among(archive.file_names().map(|name| (name.into(), name.into())))?;
        Ok(Self::Zip(archive, files))
    }

    /// Calls `each` with every row of a file. `false` if the feed has no such file.
    pub(super) fn read(
        &mut self,
        name: &str,
        required: &[&str],
        optional: &[&str],
        each: impl FnMut(&Row<'_>) -> Result<()>,
    ) -> Result<bool> {
        let Some(file) = self.file(name).with_context(|| name.to_owned())? else {
            return Ok(false);
        };
        table::read(name, file, required, optional, each).map(|()| true)
    }

    pub(super) fn require(
        &mut self,
        name: &str,
        required: &[&str],
        optional: &[&str],
        mut each: impl FnMut(&Row<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut has_rows = false;
        let exists = self.read(name, required, optional, |row| {
            has_rows = true;
            each(row)
        })?;
        ensure!(exists, "{name} is missing, and every GTFS feed needs it");
        ensure!(has_rows, "{name} has no rows");
        Ok(())
    }

    fn file(&mut self, name: &str) -> Result<Option<Box<dyn Read + '_>>> {
        Ok(match self {
            Self::Zip(archive, names) => match names.get(name) {
                Some(name) => Some(Box::new(archive.by_name(name)?)),
                None => None,
            },
            Self::Folder(files) => {
                files.get(name).map(File::open).transpose()?.map(|file| Box::new(file) as _)
            }
        })
    }
}

fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}

/// Of files by their paths, those of the folder that holds `routes.txt`. What lies in other
/// folders, even within that one, is no part of the feed.
fn feed_among<T>(files: impl Iterator<Item = (String, T)>) -> Result<BTreeMap<String, T>> {
    let mut folders = BTreeMap::<String, BTreeMap<String, T>>::new();
    for (path, file) in files {
        let (folder, name) = path.split_at(path.rfind(['/', '\\']).map_or(0, |at| at + 1));
        folders.entry(folder.replace('\\', "/")).or_default().insert(name.to_lowercase(), file);
    }
    let mut feeds = folders.into_iter().filter(|(_, files)| files.contains_key("routes.txt"));
    let Some((first, files)) = feeds.next() else { return Ok(BTreeMap::new()) };
    let others = feeds.map(|(folder, _)| folder).filter(|folder| !folder.starts_with(&first));
    let others: Vec<String> = others.take(MAX_FEEDS_NAMED - 1).collect();
    ensure!(
        others.is_empty(),
        "it holds more than one feed, in the folders `{first}` and `{}`: \
         give one of them, as a folder or a zip file of its own",
        others.join("` and `")
    );
    Ok(files)
}
