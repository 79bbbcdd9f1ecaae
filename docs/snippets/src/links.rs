use std::fs;
use std::path::{Path, PathBuf};

fn pages() -> Vec<PathBuf> {
    let folders =
        ["../..", "..", "../learn", "../do", "../look-up", "../../bench"].map(PathBuf::from);
    let examples = fs::read_dir("../../examples").unwrap().map(|entry| entry.unwrap().path());
    let files = folders.into_iter().chain(examples).flat_map(|it| it.read_dir().unwrap());
    files
        .map(|entry| entry.unwrap().path())
        .filter(|it| it.extension() == Some("md".as_ref()))
        .collect()
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let text = fs::read_to_string(page).unwrap().to_lowercase();
    let mut headings = text.lines().filter_map(|line| line.strip_prefix('#')?.split_once(' '));
    let is_dropped = |it: char| !it.is_alphanumeric() && !"-_".contains(it);
    headings.any(|(_, heading)| heading.replace(' ', "-").replace(is_dropped, "") == anchor)
}

#[test]
fn every_link_leads_somewhere_and_no_listing_is_exempt() {
    let mut broken = Vec::new();
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        assert!(
            !text.contains("```rust,"),
            "{} has a listing that is not compiled",
            page.display()
        );
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !target.exists() || !(anchor.is_empty() || has_heading(&target, anchor)) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
