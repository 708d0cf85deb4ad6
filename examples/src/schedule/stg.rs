//! The Standard Task Graph format: a count n, then for each of n + 2 tasks its number, its cost, its count
//! of predecessors, and those.

use super::{Fault, Listing, MOST_EDGES, MOST_TASKS, cost};

pub(super) fn parse(text: &str) -> Result<Listing, Fault> {
    let lines =
        (1..).zip(text.lines()).map(|(number, line)| (number, line.split('#').next().unwrap_or_default()));
    let (mut words, mut last) =
        (lines.flat_map(|(number, line)| line.split_whitespace().map(move |word| (number, word))), 1);
    let mut next = |what: &str, most: u64| {
        let word;
        (last, word) = words.next().ok_or_else(|| (last, format!("the file ends where {what} should be")))?;
        let value = cost(word).map_err(|cause| (last, cause))?;
        if value <= most {
            Ok((value, last))
        } else {
            Err((last, format!("{what} is {value}, and can be at most {most}")))
        }
    };
    let (count, mut listing) = (next("the count of tasks", MOST_TASKS as u64)?.0 + 2, Listing::default());
    let mut costs = vec![None; count as usize];
    for _ in 0..count {
        let (task, line) = next("a task's number", count - 1)?;
        if costs[task as usize].replace(next("a cost", u64::MAX)?.0).is_some() {
            return Err((line, format!("task {task} is listed twice")));
        }
        for _ in 0..next("a count of predecessors", (MOST_EDGES - listing.edges.len()) as u64)?.0 {
            let (before, line) = next("a predecessor", count - 1)?;
            listing.edges.push(((before as usize, task as usize, 0), line));
        }
    }
    if let Some((line, _)) = words.next() {
        return Err((
            line,
            format!("there is more here than the {count} tasks that the first line promises"),
        ));
    }
    Ok(Listing {
        names: (0..count).map(|task| task.to_string()).collect(),
        costs: costs.into_iter().flatten().collect(),
        ..listing
    })
}
