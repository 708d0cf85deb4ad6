//! Finds all the overlaps among many boxes at once, for much less than a search of the index for each box.
//!
//! The ground is cut into rows, and each row into columns. A box is listed in each row that it reaches, under the
//! column of its left side. It is compared with the boxes after it in that row, up to the column of its right side.

use glam::DVec2;

use crate::parts::space::geometry::Bounds;

/// A row is as high as this many typical boxes.
const ROW_HEIGHT: f64 = 2.0;
/// How many cells there are for each box.
const CELLS_PER_BOX: usize = 2;
/// With more work than this for each box, the boxes are too heaped or too unlike in size for a sweep.
const MOST_ENTRIES_PER_BOX: usize = 4;
const MOST_TESTS_PER_BOX: usize = 48;

#[derive(Clone, Copy, Default)]
struct Entry {
    bounds: Bounds,
    /// The box's place in the caller's list.
    place: u32,
    /// The cell of its right side.
    last_cell: u32,
    is_in_first_row: bool,
}

/// The cells that a box reaches. The last row and column are included.
struct Span {
    rows: [u32; 2],
    columns: [u32; 2],
}

struct Cells {
    origin: DVec2,
    per_unit: DVec2,
    rows: u32,
    columns: u32,
}

impl Cells {
    fn new(region: Bounds, typical_height: f64, boxes: usize) -> Self {
        let size = region.high - region.low;
        let rows = ((size.y / (ROW_HEIGHT * typical_height)) as usize).clamp(1, boxes);
        let columns = CELLS_PER_BOX * boxes / rows;
        let per_unit = DVec2::new(columns as f64, rows as f64) / size;
        Self { origin: region.low, per_unit, rows: rows as u32, columns: columns as u32 }
    }

    /// What lies outside the region counts as in the nearest cell.
    #[inline]
    fn span_of(&self, bounds: &Bounds) -> Span {
        let corners = [bounds.low, bounds.high].map(|corner| (corner - self.origin) * self.per_unit);
        Span {
            rows: corners.map(|corner| (corner.y as u32).min(self.rows - 1)),
            columns: corners.map(|corner| (corner.x as u32).min(self.columns - 1)),
        }
    }
}

/// Keeps its vectors from one use to the next. They hold no state, so a copy is empty.
#[derive(Default)]
pub struct Sweep {
    spans: Vec<Span>,
    /// Where each cell's entries end.
    ends: Vec<u32>,
    entries: Vec<Entry>,
    pairs: Vec<[u32; 2]>,
}

impl Clone for Sweep {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Sweep {
    /// Gives each pair of boxes that overlap, once, by their places in the list. The pairs come row by row, from the
    /// bottom. `region` should hold most of the boxes. `None` if a sweep would take too long.
    pub fn overlaps(&mut self, boxes: &[Bounds], region: Bounds) -> Option<&[[u32; 2]]> {
        let cells = Cells::new(region, typical_height(boxes)?, boxes.len());
        self.list(boxes, &cells)?;

        let mut tests_left = MOST_TESTS_PER_BOX * boxes.len();
        let mut count = 0;
        for (number, entry) in self.entries.iter().enumerate() {
            let later = &self.entries[number + 1..self.ends[entry.last_cell as usize] as usize];
            tests_left = tests_left.checked_sub(later.len())?;
            if self.pairs.len() < count + later.len() {
                self.pairs.resize(2 * (count + later.len()), [0; 2]);
            }
            for other in later {
                // Two boxes that share several rows count in the lowest of them.
                let counts = entry.is_in_first_row | other.is_in_first_row;
                // Write it either way, because a branch here cannot be predicted.
                self.pairs[count] = [entry.place, other.place];
                count += usize::from(counts & entry.bounds.overlaps(&other.bounds));
            }
        }
        Some(&self.pairs[..count])
    }

    /// Sorts the boxes into their cells, by counting.
    fn list(&mut self, boxes: &[Bounds], cells: &Cells) -> Option<()> {
        self.spans.clear();
        self.spans.extend(boxes.iter().map(|bounds| cells.span_of(bounds)));
        let entries: usize = self.spans.iter().map(|span| (span.rows[1] - span.rows[0]) as usize + 1).sum();
        if entries > MOST_ENTRIES_PER_BOX * boxes.len() {
            return None;
        }

        self.ends.clear();
        self.ends.resize((cells.rows * cells.columns) as usize, 0);
        for span in &self.spans {
            for row in span.rows[0]..span.rows[1] + 1 {
                self.ends[(row * cells.columns + span.columns[0]) as usize] += 1;
            }
        }
        // Each cell starts out empty, and its end moves up as it is filled.
        let mut start = 0;
        for end in &mut self.ends {
            start += std::mem::replace(end, start);
        }
        self.entries.resize(entries, Entry::default());
        for (place, (span, &bounds)) in (0..).zip(self.spans.iter().zip(boxes)) {
            for row in span.rows[0]..span.rows[1] + 1 {
                let [first_cell, last_cell] = span.columns.map(|column| row * cells.columns + column);
                let end = &mut self.ends[first_cell as usize];
                self.entries[*end as usize] =
                    Entry { bounds, place, last_cell, is_in_first_row: row == span.rows[0] };
                *end += 1;
            }
        }
        Some(())
    }
}

/// The median of a few boxes' heights. `None` if there are no boxes.
fn typical_height(boxes: &[Bounds]) -> Option<f64> {
    let few = boxes.iter().step_by(1 + boxes.len() / 16);
    let mut heights: Vec<_> = few.map(|bounds| bounds.high.y - bounds.low.y).collect();
    heights.sort_by(f64::total_cmp);
    heights.get(heights.len() / 2).copied()
}

#[cfg(test)]
mod tests {
    use desk_core::Random;

    use super::*;

    #[test]
    fn a_sweep_finds_what_comparing_every_pair_finds_or_gives_up() {
        let mut sweep = Sweep::default();
        let mut answers = 0;
        for seed in 0..200 {
            let mut random = Random::new(seed);
            let width = random.draw(1..60);
            // Whole numbers make sides that coincide, and boxes with no width or height.
            let mut point = |most: u32| DVec2::new(random.draw(0..most).into(), random.draw(0..most).into());
            let mut boxes = Vec::new();
            for number in 0..seed + 1 {
                let low = point(width);
                boxes.push(Bounds { low, high: low + point(if number % 30 == 9 { 99 } else { 4 }) });
            }
            let region = Bounds::between(point(width), point(width));
            let Some(pairs) = sweep.overlaps(&boxes, region) else { continue };
            let mut found: Vec<_> = pairs.iter().map(|&[a, b]| [a.max(b), a.min(b)]).collect();
            found.sort_unstable();
            let all = (0..boxes.len() as u32).flat_map(|a| (0..a).map(move |b| [a, b]));
            let expected: Vec<_> =
                all.filter(|&[a, b]| boxes[a as usize].overlaps(&boxes[b as usize])).collect();
            assert_eq!(found, expected, "seed {seed}");
            answers += 1;
        }
        assert!((100..200).contains(&answers), "{answers}");
    }
}
