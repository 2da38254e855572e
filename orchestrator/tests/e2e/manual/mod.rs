//! Extracts every example from the README and `docs/`, and runs it.

pub mod page;
mod runner;

use runner::ExampleRunner;

use crate::support::get_repository_root;

/// Runs the examples of the page `name`. In each new directory, `pages/NAME.md` first creates the
/// files that the page assumes.
fn run_page_examples(name: &str) {
    let setup_page = format!("orchestrator/tests/e2e/manual/pages/{name}.md");
    let create_runner = || {
        let mut runner = ExampleRunner::new();
        if get_repository_root().join(&setup_page).exists() {
            for block in page::read_blocks(&setup_page) {
                runner.run_block(&block);
            }
        }
        runner
    };
    let mut runner = create_runner();
    for block in page::read_blocks(&get_page_path(name)) {
        if block.starts_new_directory {
            std::mem::replace(&mut runner, create_runner()).finish();
        }
        runner.run_block(&block);
    }
    runner.finish();
}

fn get_page_path(name: &str) -> String {
    if name == "readme" { "README.md".into() } else { format!("docs/{name}.md") }
}

macro_rules! pages {
    ($($name:ident)*) => {
        const PAGES: &[&str] = &[$(stringify!($name)),*];
        $(#[test]
        fn $name() {
            run_page_examples(stringify!($name));
        })*
    };
}

pages!(readme architecture device engine import manifest migration probes profiles releases remangle reproducible rust setup sharing targets tutorial);

/// Runs the pages that are not listed above. A listed page has its own test, which runs in
/// parallel.
#[test]
fn examples_of_unlisted_pages_pass() {
    let is_listed = |page: &String| PAGES.iter().any(|name| get_page_path(name) == *page);
    for page in page::list_pages().iter().filter(|page| !is_listed(page)) {
        run_page_examples(&page["docs/".len()..page.len() - ".md".len()]);
    }
}

#[test]
fn every_link_resolves_to_a_file_and_a_heading() {
    let link_pattern = regex_lite::Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    let parse_anchor = |line: &str| {
        let heading = line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase();
        let anchor_characters = heading
            .chars()
            .filter(|&character| character.is_alphanumeric() || " -_".contains(character));
        Some(anchor_characters.collect::<String>().replace(' ', "-"))
    };
    let mut broken_links = Vec::new();
    for name in page::list_pages() {
        let page = get_repository_root().join(&name);
        for captures in link_pattern.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            let target = if captures[1].is_empty() {
                page.clone()
            } else {
                page.with_file_name(&captures[1])
            };
            let text = std::fs::read_to_string(&target).unwrap_or_default();
            let has_anchor = |expected: &str| {
                text.lines().filter_map(parse_anchor).any(|anchor| anchor == expected)
            };
            if !target.exists()
                || captures.get(2).is_some_and(|expected| !has_anchor(expected.as_str()))
            {
                broken_links.push(format!("{name}: {}", &captures[0]));
            }
        }
    }
    assert!(broken_links.is_empty(), "{broken_links:#?}");
}
