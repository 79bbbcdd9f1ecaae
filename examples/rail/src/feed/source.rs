//! The files of a feed, in a zip file or a folder, at its top or one folder down.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use zip::ZipArchive;

use super::table::{self, Row};

/// Files by name in lower case.
pub(super) enum Source {
    Zip(ZipArchive<BufReader<File>>, BTreeMap<String, String>),
    Folder(BTreeMap<String, PathBuf>),
}

impl Source {
    pub(super) fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            let mut files = list(path)?;
            if !files.contains_key("routes.txt") {
                let mut inner = files.values().filter_map(|folder| list(folder).ok());
                files = inner.find(|files| files.contains_key("routes.txt")).unwrap_or(files);
            }
            return Ok(Self::Folder(files));
        }
        let archive = ZipArchive::new(BufReader::new(File::open(path)?));
        let archive = archive.context("a feed is a zip file or a folder, and this is neither")?;
        let mut names: Vec<String> = archive.file_names().map(String::from).collect();
        // Of two files with one name, the one nearer the top comes last and so stays.
        names.sort_by_key(|name| std::cmp::Reverse(name.len()));
        let base = |name: &str| name.rsplit(['/', '\\']).next().unwrap_or(name).to_lowercase();
        Ok(Self::Zip(archive, names.into_iter().map(|name| (base(&name), name)).collect()))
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

fn list(folder: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let named =
        |entry: fs::DirEntry| (entry.file_name().to_string_lossy().to_lowercase(), entry.path());
    Ok(fs::read_dir(folder)?.map(|entry| entry.map(named)).collect::<Result<_, _>>()?)
}
