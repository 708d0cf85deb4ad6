//! Writes the folder: the page, the game, its assets, and `game.json`, which tells the page of the rest.

use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Serialize;
use wasm_bindgen_cli_support::Bindgen;

use crate::compile::Program;

const PAGE: [(&str, &str); 5] = [
    ("index.html", include_str!("../page/index.html")),
    ("desk.js", include_str!("../page/desk.js")),
    ("files.js", include_str!("../page/files.js")),
    ("screen.js", include_str!("../page/screen.js")),
    ("sound.js", include_str!("../page/sound.js")),
];

#[derive(Serialize)]
struct Contents<'a> {
    name: &'a str,
    flags: &'a [String],
    wasm: Download,
    assets: Vec<Download>,
}

#[derive(Serialize)]
struct Download {
    /// With `/` between its parts. An asset's is the path that the game asks for.
    path: String,
    /// The page measures its progress by this, whether or not the host compresses.
    bytes: usize,
    /// Goes into the file's address, so that no cache can give an older file.
    version: String,
}

impl Download {
    fn of(path: &Path, contents: &[u8]) -> Self {
        let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
        let mut hasher = DefaultHasher::new();
        hasher.write(contents);
        Self { path: parts.join("/"), bytes: contents.len(), version: format!("{:x}", hasher.finish()) }
    }
}

/// Every file in or under `paths`. Hidden files within a folder are left out.
pub fn find_assets(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            bail!("--assets {}: give a relative path inside this folder, as the game does", path.display());
        }
        add_files(path, &mut files).with_context(|| format!("--assets {}", path.display()))?;
    }
    files.sort();
    files.dedup();
    Ok(files)
}

fn add_files(path: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    if !fs::metadata(path)?.is_dir() {
        files.push(path.components().filter(|&part| part != Component::CurDir).collect());
        return Ok(());
    }
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        if !entry.file_name().to_string_lossy().starts_with('.') {
            add_files(&entry.path(), files)?;
        }
    }
    Ok(())
}

pub fn write(folder: &Path, program: &Program, assets: &[PathBuf], flags: &[String]) -> Result<()> {
    bind(&program.wasm, folder).context(
        "the game's JavaScript cannot be written. If two versions of wasm-bindgen are named below, run \
         `cargo update wasm-bindgen js-sys web-sys wasm-bindgen-futures`, and install desk-web again",
    )?;
    let wasm = Path::new("game_bg.wasm");
    let wasm = Download::of(wasm, &read(&folder.join(wasm))?);
    let mut contents = Contents { name: &program.name, flags, wasm, assets: Vec::new() };
    for path in assets {
        let bytes = read(path)?;
        put(&folder.join("files").join(path), &bytes)?;
        contents.assets.push(Download::of(path, &bytes));
    }
    for (name, text) in PAGE {
        put(&folder.join(name), text.as_bytes())?;
    }
    put(&folder.join("game.json"), &serde_json::to_vec_pretty(&contents)?)
}

/// Writes `game.js` and `game_bg.wasm`.
fn bind(wasm: &Path, folder: &Path) -> Result<()> {
    Bindgen::new()
        .input_path(wasm)
        .out_name("game")
        .web(true)?
        .typescript(false)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(folder)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("{} cannot be read", path.display()))
}

fn put(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| fs::write(path, bytes));
    written.with_context(|| format!("{} cannot be written", path.display()))
}
