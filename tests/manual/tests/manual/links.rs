//! Links within the repository lead somewhere.

use std::fs;

use crate::pages::{self, repository};

fn anchor(heading: &str) -> String {
    let is_kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
    heading.trim().to_lowercase().chars().filter(is_kept).collect::<String>().replace(' ', "-")
}

#[test]
fn every_link_has_its_file_and_heading() {
    let mut broken = Vec::new();
    for page in pages::all().unwrap() {
        let own = repository().join(&page.path);
        let prose = String::from_iter(page.text.split("```").step_by(2));
        let links = prose.split("](").skip(1).map(|on| on.split_once(')').unwrap().0);
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() { own.clone() } else { own.with_file_name(file) };
            let has_heading = || {
                let text = fs::read_to_string(&path).unwrap();
                let mut headings = text.lines().filter_map(|line| line.strip_prefix('#'));
                headings.any(|line| anchor(line.trim_start_matches('#')) == heading)
            };
            if !(path.exists() && (heading.is_empty() || has_heading())) {
                broken.push(format!("{}: {link}", page.path.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn the_readme_lists_every_page() {
    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    for page in pages::all().unwrap().iter().filter(|page| page.name() != "readme") {
        let row = format!("]({}) |", page.path.display());
        assert!(readme.contains(&row), "{} is missing", page.path.display());
    }
}
