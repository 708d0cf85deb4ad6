//! Hands the manual's blocks of Rust to the tests, so that every one is compiled.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const TUTORIAL: &str = "tutorial.md";

fn main() -> Result {
    let root = PathBuf::from(std::env::var("CARGO_MANIFEST_DIR")?).join("..");
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    println!("cargo::rerun-if-changed=../docs");
    std::fs::write(out.join("tutorial.rs"), tutorial_program(&root)?)?;
    println!("cargo::rerun-if-changed=../examples/examples/hello.rs");
    // `play` includes this example, and an included file cannot have a comment that starts with `//!`.
    let hello = std::fs::read_to_string(root.join("examples/examples/hello.rs"))?;
    std::fs::write(out.join("hello.rs"), hello.replace("//!", "//"))?;
    std::fs::write(out.join("manual.rs"), documented_items(&root)?)?;
    Ok(())
}

/// The tutorial's blocks, joined into the one program that a reader would have.
fn tutorial_program(root: &Path) -> Result<String> {
    let page = std::fs::read_to_string(root.join("docs").join(TUTORIAL))?;
    Ok(page.split("```").filter_map(|block| block.strip_prefix("rust")).collect())
}

/// An item for each other page, with the page as its documentation. That makes each block a doctest.
fn documented_items(root: &Path) -> Result<String> {
    let mut pages = vec![root.join("README.md")];
    for entry in std::fs::read_dir(root.join("docs"))? {
        pages.push(entry?.path());
    }
    pages.retain(|page| {
        page.extension().is_some_and(|extension| extension == "md") && !page.ends_with(TUTORIAL)
    });
    pages.sort();

    let mut items = String::new();
    for page in pages {
        let name = page.file_stem().unwrap_or_default().to_string_lossy().to_lowercase().replace('-', "_");
        writeln!(items, "#[doc = include_str!({page:?})] mod {name} {{}}")?;
    }
    Ok(items)
}
