//! The buildings.

use std::path::Path;

use desk_game::paths::TileMap;
use desk_game::prelude::*;
use desk_game::wave::{Region, Walls, Wave};
use desk_game::{IVec2, Random, Result, ivec2};

/// The built-in city has a plot in each square of this side.
const PLOT: i32 = 56;
/// The steps from a cell to its four neighbours.
pub const SIDES: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

#[derive(Clone, Serialize, Deserialize)]
enum Plan {
    Empty,
    BuiltIn,
    Map(TileMap),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct City {
    plan: Plan,
    /// The side of the wave's starting domain, in cells.
    pub side: u32,
}

impl Object for City {
    fn define(kind: &mut Kind<Self>) {
        kind.named("city");
    }
}

impl City {
    pub fn open(map: &Path, side: Option<u32>) -> Result<Self> {
        let (plan, own_side) = match &*map.to_string_lossy().to_lowercase() {
            "empty" => (Plan::Empty, 512),
            "city" => (Plan::BuiltIn, 512),
            _ => {
                let map = TileMap::load(map)?;
                let map_side = map.region().end().max_element() as u32;
                (Plan::Map(map), map_side.max(128))
            }
        };
        Ok(Self { plan, side: side.unwrap_or(own_side) })
    }

    pub fn centre(&self) -> IVec2 {
        Region::square(self.side).centre()
    }

    /// The building on a plot. Those around the centre are left out, to make a square.
    fn building(&self, plot: IVec2) -> Option<Region> {
        let mut random = Random::new((plot.x as u64) << 32 ^ plot.y as u32 as u64);
        let is_central = (2 * plot + 1).abs().max_element() == 1;
        if is_central || random.draw(Chance(0.14)) {
            return None;
        }
        // The width of the street on each side.
        let [left, top, right, bottom] = [(); 4].map(|()| random.draw(7..17));
        let corner = self.centre() + plot * PLOT + ivec2(left, top);
        Some(Region::new(corner, (PLOT - left - right) as u32, (PLOT - top - bottom) as u32))
    }

    /// The plot that holds a cell.
    fn plot(&self, cell: IVec2) -> IVec2 {
        (cell - self.centre()).div_euclid(IVec2::splat(PLOT))
    }

    pub fn is_solid(&self, cell: IVec2) -> bool {
        match &self.plan {
            Plan::Empty => false,
            Plan::BuiltIn => self.building(self.plot(cell)).is_some_and(|building| building.contains(cell)),
            Plan::Map(map) => map.region().contains(cell) && !map.is_open(cell),
        }
    }

    /// The open cell that is nearest to `cell` along a row or a column, within the largest domain.
    pub fn open_near(&self, cell: IVec2) -> Option<IVec2> {
        let extent = self.extent();
        let cell = cell.clamp(extent.corner(), extent.end() - 1);
        let mut near = (0..512).flat_map(|distance| SIDES.map(|side| cell + side * distance));
        near.find(|&cell| extent.contains(cell) && !self.is_solid(cell))
    }

    /// The largest domain that the wave can grow to.
    fn extent(&self) -> Region {
        Region::square(self.side).resized(Wave::MAX_SIDE, Wave::MAX_SIDE)
    }

    /// Rectangles that cover all that is solid in `region`.
    pub fn buildings(&self, region: Region) -> Vec<Region> {
        match &self.plan {
            Plan::Empty => Vec::new(),
            Plan::BuiltIn => {
                let region = region.overlap(self.extent());
                let first = self.plot(region.corner());
                let count = self.plot(region.end()) - first + 1;
                let plots = Region::new(first, count.x as u32, count.y as u32);
                plots.cells().filter_map(|plot| self.building(plot)).collect()
            }
            Plan::Map(map) => map.blocked().collect(),
        }
    }

    pub fn walls(&self) -> Walls {
        let mut walls = Walls::default();
        for building in self.buildings(self.extent()) {
            walls.set(building, true);
        }
        walls
    }
}

/// The middle of a cell.
pub fn middle(cell: IVec2) -> DVec2 {
    cell.as_dvec2() + 0.5
}
