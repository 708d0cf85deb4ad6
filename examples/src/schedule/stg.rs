//! The Standard Task Graph format.
//!
//! A file starts with a count n. Then come n + 2 tasks, because the entry and the exit are not counted. Each
//! task has its number, its cost, its count of predecessors, and those predecessors. `#` starts a comment.

use super::listing::{Edge, Fault, Listing, MOST_EDGES, MOST_TASKS, Task, cost, quoted, whole_number};

struct Words<I> {
    /// Each word, after the number of its line.
    words: I,
    /// The line of the last word that was read.
    line: usize,
}

impl<'a, I: Iterator<Item = (usize, &'a str)>> Words<I> {
    fn fault(&self, cause: String) -> Fault {
        Fault::new(self.line, cause)
    }

    fn word(&mut self, what: &str) -> Result<&'a str, Fault> {
        let Some((line, word)) = self.words.next() else {
            return Err(self.fault(format!("the file ends where {what} should be")));
        };
        self.line = line;
        Ok(word)
    }

    fn number(&mut self, what: &str, most: usize) -> Result<usize, Fault> {
        let word = self.word(what)?;
        match whole_number(word) {
            Some(number) if number <= most as u64 => Ok(number as usize),
            Some(number) => Err(self.fault(format!("{what} is {number}, and can be at most {most}"))),
            None => Err(self.fault(format!("{what} is `{}`, which is not a whole number", quoted(word)))),
        }
    }
}

pub fn parse(text: &str, scale: Option<f64>) -> Result<Listing, Fault> {
    let words = (1..).zip(text.lines()).flat_map(|(number, line)| {
        let before_comment = line.split('#').next().unwrap_or_default();
        before_comment.split_whitespace().map(move |word| (number, word))
    });
    let mut words = Words { words, line: 1 };

    let count = words.number("the count of tasks", MOST_TASKS)? + 2;
    let mut costs = vec![None; count];
    let mut edges = Vec::new();
    for _ in 0..count {
        let task = words.number("a task's number", count - 1)?;
        if costs[task].is_some() {
            return Err(words.fault(format!("task {task} is listed twice")));
        }
        let cost = cost(words.word("a cost")?, scale);
        costs[task] = Some(cost.map_err(|cause| words.fault(format!("the cost {cause}")))?);
        for _ in 0..words.number("a count of predecessors", MOST_EDGES - edges.len())? {
            let predecessor = words.number("a predecessor", count - 1)?;
            edges.push(Edge { from: predecessor as u32, to: task as u32, cost: 0, line: words.line });
        }
    }
    if let Some((line, _)) = words.words.next() {
        let cause = format!("there is more here than the {count} tasks that the first line promises");
        return Err(Fault::new(line, cause));
    }

    // No task was listed twice, so each has a cost.
    let task = |(number, cost): (usize, u64)| Task { id: number.to_string(), name: number.to_string(), cost };
    Ok(Listing { tasks: costs.into_iter().flatten().enumerate().map(task).collect(), edges })
}
