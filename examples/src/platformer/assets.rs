//! The files in `assets/`, which are built into the program. Tiled opens the maps there as they are.

use std::path::Path;

use desk_game::Result;
use desk_game::draw::{Animation, Font, Image, Sprite};
use desk_game::level::{Level, Loader};
use desk_game::prelude::*;

const SPRITES: &[u8] = include_bytes!("assets/sprites.png");

const FILES: [(&str, &[u8]); 16] = [
    ("meadow.tmx", include_bytes!("assets/meadow.tmx")),
    ("meadow.tsx", include_bytes!("assets/meadow.tsx")),
    ("meadow.png", include_bytes!("assets/meadow.png")),
    ("meadow-sky.png", include_bytes!("assets/meadow-sky.png")),
    ("meadow-far.png", include_bytes!("assets/meadow-far.png")),
    ("meadow-near.png", include_bytes!("assets/meadow-near.png")),
    ("cave.tmx", include_bytes!("assets/cave.tmx")),
    ("cave.tsx", include_bytes!("assets/cave.tsx")),
    ("cave.png", include_bytes!("assets/cave.png")),
    ("cave-sky.png", include_bytes!("assets/cave-sky.png")),
    ("cave-far.png", include_bytes!("assets/cave-far.png")),
    ("cave-near.png", include_bytes!("assets/cave-near.png")),
    ("scenery.tsx", include_bytes!("assets/scenery.tsx")),
    ("scenery.png", include_bytes!("assets/scenery.png")),
    ("sprites.tsx", include_bytes!("assets/sprites.tsx")),
    ("sprites.png", SPRITES),
];

/// The letters of `font.png`, in one row.
const LETTERS: &str = " ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.,:!?'-/";

pub fn built_in_levels() -> Result<Vec<Level>> {
    let loader = loader(FILES);
    Ok(vec![loader.embedded("meadow.tmx")?, loader.embedded("cave.tmx")?])
}

/// Reads a player's map. It may name the game's own tilesets and images without having copies beside it.
pub fn load_level(path: &Path) -> Result<Level> {
    let is_lent = |name: &str| !name.ends_with(".tmx") && !path.with_file_name(name).exists();
    loader(FILES.into_iter().filter(|(name, _)| is_lent(name))).load(path)
}

fn loader(files: impl IntoIterator<Item = (&'static str, &'static [u8])>) -> Loader {
    let mut loader = Loader::new();
    for (name, bytes) in files {
        loader = loader.file(name, bytes);
    }
    // These can be painted with a brush, as well as placed one by one.
    for class in ["start", "goal", "checkpoint", "coin", "spikes", "spring"] {
        loader = loader.objects_from_tiles(class);
    }
    loader
}

/// The pictures of all that moves. Each sprite is placed by its feet, and faces right.
pub struct Art {
    pub standing: Animation,
    pub running: Animation,
    pub rising: Sprite,
    pub falling: Sprite,
    pub hurt: Sprite,
    pub beetle: Animation,
    pub bee: Animation,
    pub hedgehog: Animation,
    pub coin: Animation,
    pub spikes: Sprite,
    pub spring: Sprite,
    pub sprung: Animation,
    pub bare_pole: Sprite,
    pub flag: Animation,
    pub goal: Sprite,
    pub lift: Sprite,
    pub arrow: Sprite,
    pub skull: Sprite,
    pub font: Font,
    pub icon: Image,
}

impl Art {
    pub fn load() -> Result<Self> {
        let image = Image::from_png(SPRITES)?;
        let sheet = Sprite::new(image.clone()).crisp().pivot(0.5, 1.0);
        let cells = sheet.cut(8, 6)?;
        let animation = |first: usize, count: usize, millis: u64| {
            Animation::new(cells[first..first + count].to_vec(), Duration::from_millis(millis))
        };
        let letters = Sprite::new(Image::from_png(include_bytes!("assets/font.png"))?).crisp();
        let letters = letters.cut(LETTERS.len() as u32, 1)?;
        Ok(Self {
            standing: animation(0, 2, 450)?,
            running: animation(2, 4, 80)?,
            rising: cells[6].clone(),
            falling: cells[7].clone(),
            hurt: cells[8].clone(),
            beetle: animation(9, 2, 160)?,
            bee: animation(11, 2, 60)?,
            hedgehog: animation(13, 2, 200)?,
            arrow: cells[15].pivot(0.5, 0.5),
            coin: animation(16, 4, 120)?,
            spikes: cells[20].clone(),
            spring: cells[21].clone(),
            sprung: animation(22, 2, 110)?,
            bare_pole: cells[24].clone(),
            flag: animation(25, 2, 200)?,
            skull: cells[27].clone(),
            goal: sheet.part(0, 64, 32, 32)?,
            lift: sheet.part(32, 64, 48, 16)?.pivot(0.5, 0.0),
            font: Font::from_sprites(LETTERS.chars().zip(letters))?,
            // The first cell, at twice its size.
            icon: Image::from_fn(32, 32, |x, y| image.pixel(x / 2, y / 2).unwrap_or_default())?,
        })
    }
}
