//! The platformer: its rules on small maps, its whole run with history and sound, and maps that are wrong.

mod maps;
mod rules;
mod whole_run;

use desk_all_examples::{flags, platformer};
use desk_game::Result;
use desk_game::prelude::*;

fn built_in() -> Game {
    platformer::game(flags(""), &mut Options::default()).unwrap()
}

/// The text of a map of 40 x 20 tiles, which has only objects.
fn map(objects: &[String]) -> String {
    format!(
        r#"<map version="1.10" orientation="orthogonal" width="40" height="20" tilewidth="16" tileheight="16">
            <objectgroup name="things">{}</objectgroup>
        </map>"#,
        objects.concat()
    )
}

/// An object at a place in the world. `rest` is more attributes, and then `>` and any children.
fn object(x: f64, y: f64, rest: &str) -> String {
    format!(r#"<object id="1" x="{}" y="{}" {rest}</object>"#, 16.0 * x, 16.0 * (20.0 - y))
}

fn point(class: &str, x: f64, y: f64) -> String {
    object(x, y, &format!(r#"type="{class}"><point/>"#))
}

/// A level line that goes `length` tiles to the right.
fn route(class: &str, x: f64, y: f64, length: f64) -> String {
    object(x, y, &format!(r#"type="{class}"><polyline points="0,0 {},0"/>"#, 16.0 * length))
}

/// A block that is one tile thick, and is `solid` or `one_way`.
fn block(property: &str, left: f64, right: f64, top: f64) -> String {
    let properties =
        format!(r#"<properties><property name="{property}" type="bool" value="true"/></properties>"#);
    object(left, top, &format!(r#"width="{}" height="16">{properties}"#, 16.0 * (right - left)))
}

fn game_with(map: &str) -> Result<Game> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.tmx");
    std::fs::write(&path, map).unwrap();
    platformer::game(flags(&format!("--level {}", path.display())), &mut Options::default())
}
