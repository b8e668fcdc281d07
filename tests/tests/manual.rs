//! The manual's links lead somewhere, and none of its code goes uncompiled.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

#[derive(Default)]
struct Page {
    anchors: Vec<String>,
    links: Vec<String>,
    /// Each with its language.
    code: Vec<(String, String)>,
}

fn read(path: &Path) -> Page {
    let (source, mut page, mut text) = (
        fs::read_to_string(path).unwrap(),
        Page::default(),
        String::new(),
    );
    let mut language = String::new();
    for event in Parser::new_ext(&source, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::Heading { .. }) => text.clear(),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                (language, text) = (info.to_string(), String::new())
            }
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                page.links.push(dest_url.to_string())
            }
            Event::Text(part) | Event::Code(part) => text += &part,
            Event::End(TagEnd::Heading(_)) => {
                let words = text.to_lowercase().replace(' ', "-");
                page.anchors.push(
                    words.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), ""),
                );
            }
            Event::End(TagEnd::CodeBlock) => page.code.push((language.clone(), text.clone())),
            _ => {}
        }
    }
    page
}

fn pages() -> impl Iterator<Item = (PathBuf, Page)> {
    let docs = fs::read_dir(checkout().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let paths = docs.filter(|path| path.extension().is_some_and(|it| it == "md"));
    paths
        .chain([checkout().join("README.md")])
        .map(|path| (path.clone(), read(&path)))
}

#[test]
fn every_link_leads_somewhere_and_the_readme_leads_to_every_page() {
    let contents = read(&checkout().join("README.md")).links;
    for (path, page) in pages() {
        let name = path
            .strip_prefix(checkout())
            .unwrap()
            .to_str()
            .unwrap()
            .replace('\\', "/");
        assert!(name == "README.md" || contents.contains(&name), "{name}");
        for link in page.links.iter().filter(|it| !it.starts_with("https:")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                path.clone()
            } else {
                path.parent().unwrap().join(file)
            };
            assert!(target.exists(), "{name}: {link}");
            assert!(
                anchor.is_empty() || read(&target).anchors.iter().any(|it| it == anchor),
                "{name}: {link}"
            );
        }
    }
}

fn compiles_as_c(code: &str) -> bool {
    let mut compiler = Command::new("cc")
        .args("-std=c99 -Wall -Wextra -Werror -fsyntax-only -x c - -I".split(' '))
        .arg(checkout().join("targets/c/include"))
        .stdin(Stdio::piped())
        .spawn()
        .expect("this test needs a C compiler");
    compiler
        .stdin
        .take()
        .unwrap()
        .write_all(code.as_bytes())
        .unwrap();
    compiler.wait().unwrap().success()
}

#[test]
fn all_code_is_compiled() {
    let doctests = concat!(
        include_str!("../src/lib.rs"),
        include_str!("../../targets/vox/src/lib.rs")
    );
    for (path, page) in pages() {
        let name = path.file_name().unwrap().to_str().unwrap();
        for (language, code) in page.code {
            match language.as_str() {
                "rust" | "rust,no_run" => {
                    assert!(doctests.contains(&format!("{name}\"")), "{name}")
                }
                // They build only for WebAssembly, which `.ci/follow_manual.py` does.
                "rust,ignore" | "ts" => assert_eq!(name, "mods.md"),
                "c" => assert!(compiles_as_c(&code), "{name}"),
                other => assert!(
                    ["mermaid", "sh", "text", "toml"].contains(&other),
                    "{name}: {other}"
                ),
            }
        }
    }
}
