//! Parses the fenced code blocks of a Markdown page. A block's info string specifies how it is
//! tested.

use std::fs;

use crate::support::get_repository_root;

#[derive(Debug, PartialEq)]
pub enum BlockKind {
    /// `sh`: commands that must succeed.
    Script,
    /// `console`: `$ ` commands, each followed by its expected output. `terminal` runs them on a
    /// pseudo-terminal.
    Transcript { on_terminal: bool },
    /// `toml manifest`: added to `Gantry.toml`, which must then build.
    Manifest,
    /// `file=PATH` and `append=PATH`.
    File { path: String, is_append: bool },
    /// `from=PATH`: an excerpt of a file in this repository.
    Excerpt(String),
    /// `tested-by=FUNCTION`: run by that test function, because it needs more than a shell.
    TestedBy(String),
    /// `sh repository`: Cargo commands that build or test Gantry itself.
    Repository,
    /// `text figure`: an illustration, which is not run.
    Figure,
}

pub struct Block {
    /// Such as `README.md:12`.
    pub location: String,
    pub kind: BlockKind,
    /// `new`: the block starts in a new, empty directory.
    pub starts_new_directory: bool,
    pub text: String,
}

/// Lists the README and every page under `docs/`.
pub fn list_pages() -> Vec<String> {
    let docs = get_repository_root().join("docs").read_dir_utf8().unwrap();
    let docs = docs.map(|page| format!("docs/{}", page.unwrap().file_name()));
    docs.filter(|page| page.ends_with(".md")).chain(["README.md".to_owned()]).collect()
}

pub fn read_blocks(page: &str) -> Vec<Block> {
    let text = fs::read_to_string(get_repository_root().join(page)).unwrap();
    parse_blocks(page, &text).unwrap_or_else(|error| panic!("{error}"))
}

/// Returns the text of each block that is marked `tested-by=` with `function`.
pub fn find_blocks_tested_by(function: &str) -> Vec<String> {
    let blocks = list_pages().into_iter().flat_map(|page| read_blocks(&page));
    blocks
        .filter(|block| block.kind == BlockKind::TestedBy(function.into()))
        .map(|block| block.text)
        .collect()
}

fn parse_blocks(page: &str, text: &str) -> Result<Vec<Block>, String> {
    let mut blocks = Vec::new();
    let mut lines = text.lines().zip(1..);
    let mut follows_blank_line = false;
    while let Some((line, line_number)) = lines.next() {
        let location = format!("{page}:{line_number}");
        if follows_blank_line && line.starts_with("    ") {
            return Err(format!("{location}: an indented block is not run; put it between fences"));
        }
        follows_blank_line = line.is_empty();
        let is_fence = |fence: &&str| line.trim_start().starts_with(fence);
        let Some(fence) = ["```", "~~~"].into_iter().find(is_fence) else { continue };
        let (indent, info_string) = line.split_once(fence).unwrap();
        let (new_markers, tokens): (Vec<_>, Vec<_>) =
            info_string.split_whitespace().partition(|token| *token == "new");
        let kind = parse_kind(&tokens).ok_or_else(|| {
            format!(
                "{location}: `{line}` does not specify how it is tested; see docs/architecture.md"
            )
        })?;
        let body = lines.by_ref().map(|(line, _)| line).take_while(|line| line.trim() != fence);
        let text = body.map(|line| line.strip_prefix(indent).unwrap_or(line).to_owned() + "\n");
        blocks.push(Block {
            location,
            kind,
            starts_new_directory: !new_markers.is_empty(),
            text: text.collect(),
        });
    }
    Ok(blocks)
}

fn parse_kind(tokens: &[&str]) -> Option<BlockKind> {
    Some(match tokens {
        ["sh"] => BlockKind::Script,
        ["sh", "repository"] => BlockKind::Repository,
        ["console"] => BlockKind::Transcript { on_terminal: false },
        ["console", "terminal"] => BlockKind::Transcript { on_terminal: true },
        ["toml", "manifest"] => BlockKind::Manifest,
        ["text", "figure"] => BlockKind::Figure,
        [_, pair] => match pair.split_once('=')? {
            ("file", path) => BlockKind::File { path: path.into(), is_append: false },
            ("append", path) => BlockKind::File { path: path.into(), is_append: true },
            ("from", path) => BlockKind::Excerpt(path.into()),
            ("tested-by", function) => BlockKind::TestedBy(function.into()),
            _ => return None,
        },
        _ => return None,
    })
}

#[test]
fn block_without_a_known_info_string_is_an_error() {
    for text in ["```\nx\n```", "```toml\nx\n```", " ~~~text\n ~~~", "```sh skip\n```", "\n    ls"]
    {
        assert!(parse_blocks("page", text).is_err(), "{text}");
    }
    let blocks = parse_blocks("page", "- item\n  ```sh new\n  ls\n  ```\n").unwrap();
    assert_eq!(
        (&blocks[0].kind, blocks[0].starts_new_directory, &*blocks[0].text),
        (&BlockKind::Script, true, "ls\n")
    );
}
