//! An order of an island's bodies in which those that touch are close together: reverse Cuthill-McKee.
//!
//! The work of `cholesky` grows as the square of the distance between two such bodies in its order.

/// Gives each body's rank in that order. Every body in `couples` must be below `bodies`.
pub fn narrow_ranks(bodies: usize, couples: &[[usize; 2]]) -> Vec<usize> {
    let mut neighbours = vec![Vec::new(); bodies];
    for &[a, b] in couples {
        neighbours[a].push(b);
        neighbours[b].push(a);
    }
    // A search that starts where another one ended starts at an edge, so its fronts are short.
    let from_anywhere = breadth_first(&neighbours, 0..bodies);
    let from_edges = breadth_first(&neighbours, from_anywhere.into_iter().rev());

    let mut ranks = vec![0; bodies];
    for (rank, body) in from_edges.into_iter().rev().enumerate() {
        ranks[body] = rank;
    }
    ranks
}

/// Lists the bodies, searching outward from each of `starts` that has not been reached yet.
fn breadth_first(neighbours: &[Vec<usize>], starts: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut order = Vec::with_capacity(neighbours.len());
    let mut is_listed = vec![false; neighbours.len()];
    for start in starts {
        if std::mem::replace(&mut is_listed[start], true) {
            continue;
        }
        let mut next = order.len();
        order.push(start);
        while let Some(&body) = order.get(next) {
            next += 1;
            let earlier = order.len();
            for &other in &neighbours[body] {
                if !std::mem::replace(&mut is_listed[other], true) {
                    order.push(other);
                }
            }
            order[earlier..].sort_by_key(|&other| neighbours[other].len());
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_in_a_shuffled_grid_end_up_about_its_height_apart() {
        let [width, height] = [50, 8];
        // 400 and 147 have no common factor, so this numbers each cell once.
        let number = |x: usize, y: usize| (x * height + y + 99) * 147 % (width * height);
        let mut couples = Vec::new();
        for x in 0..width {
            for y in 0..height {
                couples.extend((x > 0).then(|| [number(x - 1, y), number(x, y)]));
                couples.extend((y > 0).then(|| [number(x, y - 1), number(x, y)]));
            }
        }
        // Three more bodies touch nothing.
        let mut ranks = narrow_ranks(width * height + 3, &couples);
        assert!(couples.iter().all(|&[a, b]| ranks[a].abs_diff(ranks[b]) <= height + 1));
        ranks.sort_unstable();
        assert!(ranks.into_iter().eq(0..width * height + 3));
    }
}
