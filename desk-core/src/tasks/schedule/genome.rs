//! An individual, and the operators that make new ones.
//!
//! Invariant: a genome's order holds every task once, after its predecessors. Any choice of
//! processors then decodes to a valid schedule.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Dag;
use crate::base::Random;

/// A processor gene that leaves the choice to the decoder, which takes the processor that finishes first.
pub(super) const ANY: usize = usize::MAX;

#[derive(Clone, Debug)]
pub(super) struct Genome {
    /// The order in which the decoder places the tasks.
    pub order: Vec<usize>,
    /// By task.
    pub processors: Vec<usize>,
}

impl Genome {
    /// A genome that leaves every processor to the decoder.
    pub fn in_order(order: Vec<usize>) -> Self {
        Self { processors: vec![ANY; order.len()], order }
    }

    /// Of the tasks whose predecessors are in the order, the one of highest priority goes next.
    pub fn by_priority<P: Ord>(dag: &Dag, mut priority: impl FnMut(usize) -> P) -> Self {
        let mut waiting = dag.predecessor_counts();
        let mut rank = |task| (priority(task), Reverse(task));
        let mut ready: BinaryHeap<_> =
            (0..dag.tasks()).filter(|&task| waiting[task] == 0).map(&mut rank).collect();
        let mut order = Vec::with_capacity(dag.tasks());
        while let Some((_, Reverse(task))) = ready.pop() {
            order.push(task);
            for edge in dag.after(task) {
                waiting[edge.task] -= 1;
                if waiting[edge.task] == 0 {
                    ready.push(rank(edge.task));
                }
            }
        }
        Self::in_order(order)
    }

    /// One-point crossover: this genome's first `cut` tasks, and then the rest as `other` has them.
    pub fn crossed(&self, other: &Self, cut: usize) -> Self {
        let mut child = Self { order: self.order[..cut].to_vec(), processors: other.processors.clone() };
        let mut is_taken = vec![false; other.order.len()];
        for &task in &child.order {
            is_taken[task] = true;
            child.processors[task] = self.processors[task];
        }
        child.order.extend(other.order.iter().filter(|&&task| !is_taken[task]));
        child
    }

    /// Swap mutation: a task moves toward a random place by swapping with its neighbours. It stops at a
    /// task that an edge ties it to.
    pub fn shift(&mut self, dag: &Dag, random: &mut Random) {
        let mut at = random.draw(0..self.order.len());
        let goal = random.draw(0..self.order.len());
        let ties = if goal > at { dag.after(self.order[at]) } else { dag.before(self.order[at]) };
        while at != goal {
            let next = if goal > at { at + 1 } else { at - 1 };
            if ties.iter().any(|edge| edge.task == self.order[next]) {
                break;
            }
            self.order.swap(at, next);
            at = next;
        }
    }

    /// Changes where a few tasks run, in one of five ways.
    pub fn reassign(&mut self, dag: &Dag, processors: usize, random: &mut Random) {
        let task = random.draw(0..self.order.len());
        let other = random.draw(0..self.order.len());
        let anywhere = random.draw(0..processors);
        let goes_anywhere = random.draw(0..2) == 0;
        let target = if goes_anywhere { anywhere } else { self.processors[neighbour(dag, task, random)] };
        match random.draw(0..6) {
            0 => self.processors.swap(task, other),
            1 => self.processors[task] = target,
            2 | 3 => self.move_cluster(dag, task, target, random),
            4 => self.swap_tails(task, self.processors[other]),
            _ => self.free_some(random),
        }
    }

    /// Moves a task and a few tasks near it, because tasks with costly edges gain only by moving together.
    fn move_cluster(&mut self, dag: &Dag, first: usize, target: usize, random: &mut Random) {
        let home = self.processors[first];
        let mut task = first;
        for _ in 0..random.draw(2..8) {
            self.processors[task] = target;
            let next = neighbour(dag, task, random);
            if self.processors[next] == home || self.processors[next] == target {
                task = next;
            }
        }
    }

    /// From `first` on in the order, its processor and processor `away` exchange their tasks.
    fn swap_tails(&mut self, first: usize, away: usize) {
        let home = self.processors[first];
        for &task in self.order.iter().skip_while(|&&task| task != first) {
            let gene = &mut self.processors[task];
            if *gene == home {
                *gene = away;
            } else if *gene == away {
                *gene = home;
            }
        }
    }

    /// Leaves the processors of a stretch of the order to the decoder.
    fn free_some(&mut self, random: &mut Random) {
        let first = random.draw(0..self.order.len());
        let count = random.draw(1..=self.order.len());
        for &task in self.order[first..].iter().take(count) {
            self.processors[task] = ANY;
        }
    }
}

/// A random task that shares an edge with `task`, or `task` itself if it has no edges.
fn neighbour(dag: &Dag, task: usize, random: &mut Random) -> usize {
    let count = dag.before(task).len() + dag.after(task).len();
    let mut edges = dag.before(task).iter().chain(dag.after(task));
    edges.nth(random.draw(0..count.max(1))).map_or(task, |edge| edge.task)
}
