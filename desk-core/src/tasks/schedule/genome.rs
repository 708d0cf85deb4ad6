//! An individual, and the operators that make new ones.
//!
//! Invariant: a genome's order holds every task once, after its predecessors. Any choice of
//! processors then decodes to a valid schedule.

use std::cmp::Reverse;

use priority_queue::PriorityQueue;

use super::Dag;
use crate::base::Random;

/// A processor gene that leaves the choice to the decoder: wherever the task can start first.
pub(super) const ANY: usize = usize::MAX;

#[derive(Clone, Debug)]
pub(super) struct Genome {
    pub order: Vec<usize>,
    /// By task.
    pub processors: Vec<usize>,
}

impl Genome {
    /// List scheduling: of the ready tasks, the one of highest priority goes next.
    pub fn by_priority<P: Ord>(dag: &Dag, mut priority: impl FnMut(usize) -> P) -> Self {
        let mut waiting: Vec<_> = (0..dag.tasks()).map(|task| dag.before(task).len()).collect();
        let mut rank = |task| (task, (priority(task), Reverse(task)));
        let mut ready: PriorityQueue<_, _> =
            (0..dag.tasks()).filter(|&task| waiting[task] == 0).map(&mut rank).collect();
        let mut order = Vec::with_capacity(dag.tasks());
        while let Some((task, _)) = ready.pop() {
            order.push(task);
            for edge in dag.after(task) {
                waiting[edge.task] -= 1;
                ready.extend((waiting[edge.task] == 0).then(|| rank(edge.task)));
            }
        }
        Self { order, processors: vec![ANY; dag.tasks()] }
    }

    /// One-point crossover: this one's first `cut` tasks, then the rest as `other` has them.
    pub fn crossed(&self, other: &Self, cut: usize) -> Self {
        let mut child = Self { order: self.order[..cut].to_vec(), processors: other.processors.clone() };
        let mut taken = vec![false; other.order.len()];
        for &task in &child.order {
            (taken[task], child.processors[task]) = (true, self.processors[task]);
        }
        child.order.extend(other.order.iter().filter(|&&task| !taken[task]));
        child
    }

    /// Swap mutation: a task changes places with its neighbour, over and over, but never with one that an
    /// edge ties it to.
    pub fn shift(&mut self, dag: &Dag, random: &mut Random) {
        let (mut at, goal) = (random.draw(0..self.order.len()), random.draw(0..self.order.len()));
        let ties = if goal > at { dag.after(self.order[at]) } else { dag.before(self.order[at]) };
        while at != goal {
            let next = if goal > at { at + 1 } else { at - 1 };
            if ties.iter().any(|edge| edge.task == self.order[next]) {
                break;
            }
            self.order.swap(std::mem::replace(&mut at, next), next);
        }
    }

    /// Changes where a few tasks run.
    pub fn reassign(&mut self, dag: &Dag, processors: usize, random: &mut Random) {
        let [task, other] = [(); 2].map(|()| random.draw(0..self.order.len()));
        let neighbour = |task: usize, random: &mut Random| {
            let count = dag.before(task).len() + dag.after(task).len();
            dag.before(task)
                .iter()
                .chain(dag.after(task))
                .nth(random.draw(0..count.max(1)))
                .map_or(task, |edge| edge.task)
        };
        let (home, anywhere) = (self.processors[task], random.draw(0..processors));
        let there = if random.draw(0..2) == 0 { anywhere } else { self.processors[neighbour(task, random)] };
        match random.draw(0..6) {
            0 => self.processors.swap(task, other),
            1 => self.processors[task] = there,
            // Tasks that talk a lot gain only by moving together.
            2 | 3 => {
                let mut moved = task;
                for _ in 0..random.draw(2..8) {
                    self.processors[moved] = there;
                    moved = Some(neighbour(moved, random))
                        .filter(|&next| [home, there].contains(&self.processors[next]))
                        .unwrap_or(moved);
                }
            }
            4 => {
                let away = self.processors[other];
                for &late in self.order.iter().skip_while(|&&early| early != task) {
                    let gene = &mut self.processors[late];
                    *gene = if *gene == home {
                        away
                    } else if *gene == away {
                        home
                    } else {
                        *gene
                    };
                }
            }
            _ => {
                let first = random.draw(0..self.order.len());
                self.order[first..]
                    .iter()
                    .take(random.draw(1..=self.order.len()))
                    .for_each(|&free| self.processors[free] = ANY);
            }
        }
    }
}
