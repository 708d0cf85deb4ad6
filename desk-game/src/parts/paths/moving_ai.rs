//! The map and scenario files of the Moving AI benchmarks.

use std::path::Path;

use glam::{IVec2, ivec2};

use super::TileMap;
use crate::base::text::{excerpt, lines};
use crate::base::{Error, Result, read_text};

const OPEN_TILES: &[u8] = b".GS";
const ALL_TILES: &str = ".GS@OTW";

/// The part of a map file up to the line `map`.
struct Header {
    width: usize,
    height: usize,
    last_line: usize,
}

pub(super) fn read_map(path: &Path) -> Result<TileMap> {
    let text = read_text(path)?;
    let mut lines = lines(&text);
    let Header { width, height, mut last_line } = read_header(path, &mut lines)?;

    let mut rows = Vec::new();
    for (number, row) in lines {
        check_row(row, width).map_err(|cause| Error::file(path, Some(number), cause))?;
        if rows.len() == height {
            let cause = format!("there are more rows than the height, which is {height}");
            return Err(Error::file(path, Some(number), cause));
        }
        rows.push(row.as_bytes());
        last_line = number;
    }
    if rows.len() < height {
        let cause = format!("the map ends after {} rows, and the height is {height}", rows.len());
        return Err(Error::file(path, Some(last_line), cause));
    }
    TileMap::from_fn(width as u32, height as u32, |tile| {
        let letter = rows[tile.y as usize][tile.x as usize];
        OPEN_TILES.contains(&letter.to_ascii_uppercase())
    })
}

fn read_header<'a>(path: &Path, lines: impl Iterator<Item = (usize, &'a str)>) -> Result<Header> {
    let mut width = None;
    let mut height = None;
    for (number, line) in lines {
        let error = |cause: String| Error::file(path, Some(number), cause);
        match first_words(&line.to_lowercase())[..] {
            ["type", "octile"] => {}
            ["width", value] => set_side(&mut width, "width", value).map_err(error)?,
            ["height", value] => set_side(&mut height, "height", value).map_err(error)?,
            ["map"] => {
                let Some((width, height)) = width.zip(height) else {
                    return Err(error("`width` and `height` must come before `map`".to_owned()));
                };
                return Ok(Header { width, height, last_line: number });
            }
            _ => {
                let expected = "`type octile`, `height N`, `width N` or `map`";
                return Err(error(format!("expected {expected}, found `{}`", excerpt(line))));
            }
        }
    }
    Err(Error::file(path, None, "it ends before the line `map`"))
}

/// A header's line has one or two words, so three are enough to tell that a line is not one.
fn first_words(line: &str) -> Vec<&str> {
    line.split_whitespace().take(3).collect()
}

fn set_side(side: &mut Option<usize>, name: &str, value: &str) -> Result<(), String> {
    let most = TileMap::MAX_SIDE as usize;
    let Some(length) = value.parse().ok().filter(|length| (1..=most).contains(length)) else {
        return Err(format!("the {name} is `{}`; it must be from 1 to {most}", excerpt(value)));
    };
    if side.is_some() {
        return Err(format!("the {name} is given twice"));
    }
    *side = Some(length);
    Ok(())
}

fn check_row(row: &str, width: usize) -> Result<(), String> {
    for (column, tile) in (1..).zip(row.chars()) {
        if !ALL_TILES.contains(tile.to_ascii_uppercase()) {
            return Err(format!(
                "column {column} holds {tile:?}; the tiles are . G S (open) and @ O T W (blocked)"
            ));
        }
    }
    if row.len() != width {
        return Err(format!("this row has {} tiles, and the width is {width}", row.len()));
    }
    Ok(())
}

/// One line of a scenario file.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Query {
    /// Where the path starts.
    pub start: IVec2,
    /// Where the path ends.
    pub goal: IVec2,
    /// The length that the file gives, for eight directions.
    pub length: f64,
}

impl Query {
    /// Reads a Moving AI `.scen` file that was made for `map`.
    pub fn load(path: impl AsRef<Path>, map: &TileMap) -> Result<Vec<Self>> {
        let text = read_text(&path)?;
        let mut lines = lines(&text).peekable();
        let header = lines.next_if(|(_, line)| is_version_line(line));
        if header.is_none() && lines.peek().is_none() {
            return Err(Error::file(path, None, "it is empty"));
        }
        let mut queries = Vec::new();
        for (number, line) in lines {
            queries.push(Self::parse(line, map).map_err(|cause| Error::file(&path, Some(number), cause))?);
        }
        Ok(queries)
    }

    fn parse(line: &str, map: &TileMap) -> Result<Self, String> {
        // The map's name may hold spaces, so the fields are counted from the end.
        let fields: Vec<&str> = line.split_whitespace().rev().take(9).collect();
        let [length, goal_y, goal_x, start_y, start_x, height, width, _name, _bucket] = fields[..] else {
            return Err(format!(
                "expected `version 1`, or a bucket, a map, its size, a start, a goal and a length; found `{}`",
                excerpt(line)
            ));
        };
        let size = parse_pair(width, height)?;
        let start = parse_pair(start_x, start_y)?;
        let goal = parse_pair(goal_x, goal_y)?;

        let map_size = map.region().end();
        if size != map_size {
            return Err(format!(
                "it is for a map of {} x {}, and the map is {} x {}",
                size.x, size.y, map_size.x, map_size.y
            ));
        }
        for tile in [start, goal] {
            if !map.region().contains(tile) {
                return Err(format!("{},{} is outside the map", tile.x, tile.y));
            }
        }
        match length.parse::<f64>() {
            Ok(length) if length.is_finite() => Ok(Self { start, goal, length }),
            _ => Err(format!("`{}` is not a length", excerpt(length))),
        }
    }
}

fn is_version_line(line: &str) -> bool {
    matches!(first_words(&line.to_lowercase())[..], ["version", "1" | "1.0"])
}

fn parse_pair(x: &str, y: &str) -> Result<IVec2, String> {
    let parse = |text: &str| text.parse().map_err(|_| format!("`{}` is not a whole number", excerpt(text)));
    Ok(ivec2(parse(x)?, parse(y)?))
}
