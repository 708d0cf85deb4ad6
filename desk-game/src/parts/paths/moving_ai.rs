//! The map and scenario files of the Moving AI benchmarks.

use std::path::Path;

use glam::{IVec2, ivec2};

use super::TileMap;
use crate::base::text::{excerpt, lines};
use crate::base::{Error, Result, read_text};

pub(super) fn read_map(path: &Path) -> Result<TileMap> {
    let text = read_text(path)?;
    let (mut lines, mut size) = (lines(&text), [None; 2]);
    let bad = |number, cause: String| Error::file(path, Some(number), cause);
    let mut last = loop {
        let (number, line) =
            lines.next().ok_or_else(|| Error::file(path, None, "it ends before the line `map`"))?;
        match line.to_lowercase().split_whitespace().collect::<Vec<_>>()[..] {
            ["map"] => break number,
            ["type", "octile"] => {}
            [name @ ("width" | "height"), value] => {
                let side = value.parse().ok().filter(|side| (1..=TileMap::MAX_SIDE as usize).contains(side));
                let cause = || {
                    format!("the {name} is `{}`; it must be from 1 to {}", excerpt(value), TileMap::MAX_SIDE)
                };
                if size[usize::from(name == "height")]
                    .replace(side.ok_or_else(|| bad(number, cause()))?)
                    .is_some()
                {
                    return Err(bad(number, format!("the {name} is given twice")));
                }
            }
            _ => {
                return Err(bad(
                    number,
                    format!(
                        "expected `type octile`, `height N`, `width N` or `map`, found `{}`",
                        excerpt(line)
                    ),
                ));
            }
        }
    };
    let [Some(width), Some(height)] = size else {
        return Err(bad(last, "`width` and `height` must come before `map`".to_owned()));
    };
    let mut rows = Vec::new();
    for (number, row) in lines {
        if let Some((column, tile)) =
            row.char_indices().find(|(_, tile)| !".GS@OTW".contains(tile.to_ascii_uppercase()))
        {
            return Err(bad(
                number,
                format!(
                    "column {} holds {tile:?}; the tiles are . G S (open) and @ O T W (blocked)",
                    column + 1
                ),
            ));
        } else if row.len() != width {
            return Err(bad(number, format!("this row has {} tiles, and the width is {width}", row.len())));
        } else if rows.len() == height {
            return Err(bad(number, format!("there are more rows than the height, which is {height}")));
        }
        rows.push(row.as_bytes());
        last = number;
    }
    if rows.len() < height {
        return Err(bad(last, format!("the map ends after {} rows, and the height is {height}", rows.len())));
    }
    TileMap::from_fn(width as u32, height as u32, |tile| {
        b".GgSs".contains(&rows[tile.y as usize][tile.x as usize])
    })
}

/// One line of a scenario file.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Query {
    /// Where the path starts.
    pub start: IVec2,
    /// Where it ends.
    pub goal: IVec2,
    /// The length that the file gives, for eight directions.
    pub length: f64,
}

impl Query {
    /// Reads a Moving AI `.scen` file that was made for `map`.
    pub fn load(path: impl AsRef<Path>, map: &TileMap) -> Result<Vec<Self>> {
        let text = read_text(&path)?;
        let mut lines = lines(&text).peekable();
        let is_header = |(_, line): &(usize, &str)| {
            matches!(line.to_lowercase().split_whitespace().collect::<Vec<_>>()[..], ["version", "1" | "1.0"])
        };
        if lines.next_if(is_header).is_none() && lines.peek().is_none() {
            return Err(Error::file(path, None, "it is empty"));
        }
        lines
            .map(|(number, line)| {
                Self::parse(line, map).map_err(|cause| Error::file(&path, Some(number), cause))
            })
            .collect()
    }

    /// The map's name may hold spaces, so the fields are counted from the end.
    fn parse(line: &str, map: &TileMap) -> Result<Self, String> {
        let [_, _, .., width, height, x0, y0, x1, y1, length] =
            line.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return Err(format!(
                "expected `version 1`, or a bucket, a map, its size, a start, a goal and a length; found `{}`",
                excerpt(line)
            ));
        };
        let number =
            |text: &str| text.parse().map_err(|_| format!("`{}` is not a whole number", excerpt(text)));
        let [size, start, goal] = [[width, height], [x0, y0], [x1, y1]]
            .map(|[x, y]| Ok::<_, String>(ivec2(number(x)?, number(y)?)));
        let (size, start, goal, ours) = (size?, start?, goal?, map.region().end());
        if size != ours {
            return Err(format!(
                "it is for a map of {} x {}, and the map is {} x {}",
                size.x, size.y, ours.x, ours.y
            ));
        }
        if let Some(tile) = [start, goal].into_iter().find(|&tile| !map.region().contains(tile)) {
            return Err(format!("{},{} is outside the map", tile.x, tile.y));
        }
        let parsed = length.parse().ok().filter(|length: &f64| length.is_finite());
        Ok(Self {
            start,
            goal,
            length: parsed.ok_or_else(|| format!("`{}` is not a length", excerpt(length)))?,
        })
    }
}
