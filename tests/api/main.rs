//! `cargo api`: holds the public API to `api.txt`, which has a line for each signature that rustdoc shows. It
//! fails if one has gone or changed, or is not yet listed. `--add` lists the new ones.

use std::collections::BTreeSet;
use std::error::Error;
use std::path::Path;
use std::process::Command;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const CRATES: [&str; 3] = ["desk-core", "desk-gpu", "desk-game"];
/// The crates whose types are in signatures. To a user's program, another major version of one is another crate.
const PUBLIC_DEPENDENCIES: [&str; 10] = [
    "bevy_app",
    "bevy_ecs",
    "bevy_time",
    "bevy_transform",
    "clap",
    "ggrs",
    "glam",
    "proptest",
    "rapier2d",
    "serde",
];

fn text_of(html: &str) -> String {
    let text: String =
        html.split('<').map(|part| part.split_once('>').map_or(part, |(_, text)| text)).collect();
    let text = text
        .replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&#39;", "'")
        .replace("&amp;", "&")
        .replace('ⓘ', "");
    text.split_whitespace().collect::<Vec<_>>().join(" ").replace("( ", "(").replace(", )", ")")
}

fn between<'a>(html: &'a str, start: &'a str, end: &'a str) -> impl Iterator<Item = String> {
    html.split(start).skip(1).filter_map(move |rest| Some(text_of(rest.split_once(end)?.0)))
}

/// A type's or a module's declaration, members and traits. What follows from those is left out.
fn signatures(page: &str) -> Vec<String> {
    let before = |page: &'_ str, id: &str| page.find(&format!("<h2 id=\"{id}")).unwrap_or(page.len());
    let page = &page[..before(page, "blanket-implementations")];
    let own = &page[..[
        "deref-methods",
        "trait-implementations",
        "synthetic-implementations",
        "foreign-impls",
        "implementors",
    ]
    .map(|id| before(page, id))
    .into_iter()
    .min()
    .unwrap_or(0)];
    // These may gain members, which are listed one by one.
    let head = |declaration: String| match declaration.split_once(" {") {
        Some((head, _)) if head.contains("non_exhaustive") || head.contains("pub trait") => head.to_owned(),
        _ => declaration,
    };
    let is_promised = |line: &String| {
        !["!", "Freeze", "Unpin", "UnwindSafe", "Structural"].iter().any(|word| line.contains(word))
    };
    between(page, "<pre class=\"rust item-decl\">", "</pre>")
        .map(head)
        .chain(between(page, "<h3 class=\"code-header\">", "</h3>").filter(is_promised))
        .chain(between(own, "<h4 class=\"code-header\">", "</h4>"))
        .chain(between(own, "class=\"anchor field\">§</a>", "</span>"))
        .chain(between(own, "<code>pub use ", "</code>"))
        .collect()
}

/// `desk-game` shows every item of the other two, so those need only their names.
fn list(folder: &Path, module: &str, lines: &mut BTreeSet<String>) -> Result {
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        if path.is_dir() {
            list(&path, &format!("{module}::{name}"), lines)?;
        } else if let Some(stem) = name.strip_suffix(".html").filter(|&stem| stem != "all") {
            let page = std::fs::read_to_string(&path)?;
            let item =
                stem.split_once('.').map_or(module.to_owned(), |(_, item)| format!("{module}::{item}"));
            // An item in a prelude has its signatures listed where it is defined.
            let is_copy = module.ends_with("::prelude") && stem != "index";
            if page.contains("http-equiv=\"refresh\"") {
                continue;
            } else if module.starts_with("desk_game") && !is_copy {
                lines.extend(signatures(&page).iter().map(|line| format!("{item}: {line}")));
            } else {
                lines.insert(item);
            }
        }
    }
    Ok(())
}

/// Adds a line such as `dependency glam 0.33` for each public dependency.
fn list_dependencies(lines: &mut BTreeSet<String>) -> Result {
    let mut tree = Command::new(env!("CARGO"));
    tree.args(["tree", "--all-features", "--edges=normal", "--depth=1", "--prefix=none"]);
    let output = tree.args(CRATES.map(|name| format!("--package={name}"))).output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    for line in String::from_utf8(output.stdout)?.lines() {
        let Some((name, version)) = line.split_once(" v") else { continue };
        if PUBLIC_DEPENDENCIES.contains(&name) {
            // Cargo takes the first number that is not zero for the major version.
            let numbers = if version.starts_with("0.") { 2 } else { 1 };
            let major: Vec<_> = version.split('.').take(numbers).collect();
            lines.insert(format!("dependency {name} {}", major.join(".")));
        }
    }
    Ok(())
}

fn main() -> Result {
    let adds = std::env::args().any(|flag| flag == "--add");
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut present = BTreeSet::new();
    let mut rustdoc = Command::new(env!("CARGO"));
    // Choosing only the three crates would change their dependencies' features, and check all of those again.
    rustdoc.args(["doc", "--no-deps", "--all-features"]).current_dir(here.join("../.."));
    if !rustdoc.env("RUSTDOCFLAGS", "-D warnings").status()?.success() {
        return Err("the documentation does not build".into());
    }
    let docs = std::env::current_exe()?.ancestors().nth(2).ok_or("there is no target folder")?.join("doc");
    for name in CRATES.map(|name| name.replace('-', "_")) {
        list(&docs.join(&name), &name, &mut present)?;
    }
    list_dependencies(&mut present)?;
    let listing = here.join("api.txt");
    let mut listed: BTreeSet<_> = std::fs::read_to_string(&listing)?.lines().map(str::to_owned).collect();
    let gone = missing_from(&present, &listed);
    let new = missing_from(&listed, &present);
    for line in &gone {
        println!("- {line}");
    }
    for line in &new {
        println!("+ {line}");
    }
    if !gone.is_empty() {
        return Err("released items have gone or changed, which breaks users' programs".into());
    } else if adds {
        listed.extend(new);
        std::fs::write(listing, listed.iter().map(|line| format!("{line}\n")).collect::<String>())?;
    } else if !new.is_empty() {
        return Err("there are new items; if they are meant to be public, run `cargo api --add`".into());
    }
    Ok(())
}

/// The lines of `wanted` that `lines` lacks.
fn missing_from(lines: &BTreeSet<String>, wanted: &BTreeSet<String>) -> Vec<String> {
    // A user cannot tell whether a struct's private fields have names.
    let meaning = |line: &String| line.replace("(/* private fields */);", " { /* private fields */ }");
    let known: BTreeSet<_> = lines.iter().map(meaning).collect();
    wanted.iter().filter(|line| !known.contains(&meaning(line))).cloned().collect()
}
