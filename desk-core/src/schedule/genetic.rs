//! The genetic search for a short schedule.
//!
//! Invariant: a child only ever replaces a worse individual, and the population starts with the list
//! schedules and the one-processor schedule. So the search can be stopped at any time, and its best
//! is never worse than those.

use super::decode::{ANY, Decoder, Genome};
use super::{Dag, Schedule};
use crate::{Chance, Random};

const POPULATION: usize = 24;

pub(crate) struct Search {
    dag: Dag,
    decoder: Decoder,
    random: Random,
    levels: Vec<u64>,
    lower_bound: u64,
    /// With their makespans, best first.
    population: Vec<(u64, Genome)>,
}

impl Search {
    pub fn new(dag: Dag, processors: usize, seed: u64) -> Self {
        let processors = processors.clamp(1, dag.len().max(1));
        let (levels, bare_levels) = (dag.levels(true), dag.levels(false));
        let ranked = Genome::by_priority(&dag, |task| levels[task] as f64);
        let critical_path = Genome::by_priority(&dag, |task| bare_levels[task] as f64);
        let alone = Genome { order: ranked.order.clone(), processors: vec![0; dag.len()] };
        let (decoder, lower_bound) = (Decoder::new(&dag, processors), dag.lower_bound(processors));
        let mut search =
            Self { dag, decoder, random: Random::new(seed), levels, lower_bound, population: Vec::new() };
        [ranked, critical_path, alone].into_iter().for_each(|genome| search.offer(genome));
        search
    }

    /// Tries up to `evaluations` more individuals. Returns `false` once the best cannot be beaten.
    pub fn run(&mut self, evaluations: usize) -> bool {
        for _ in 0..evaluations {
            if self.population[0].0 == self.lower_bound {
                return false;
            }
            let newcomer = self.population.len() < POPULATION && self.random.draw(Chance(0.5));
            let genome = if newcomer { self.immigrant() } else { self.child() };
            self.offer(genome);
        }
        self.population[0].0 > self.lower_bound
    }

    pub fn best(&mut self) -> Schedule {
        self.decoder.schedule(&self.dag, &self.population[0].1)
    }

    fn offer(&mut self, genome: Genome) {
        let makespan = self.decoder.makespan(&self.dag, &genome);
        let at = self.population.partition_point(|(other, _)| *other < makespan);
        // One individual for each makespan keeps the population varied; the newer one lets it drift.
        match self.population.get_mut(at) {
            Some(equal) if equal.0 == makespan => equal.1 = genome,
            _ => self.population.insert(at, (makespan, genome)),
        }
        self.population.truncate(POPULATION);
    }

    /// A list schedule on blurred priorities.
    fn immigrant(&mut self) -> Genome {
        Genome::by_priority(&self.dag, |task| self.levels[task] as f64 * self.random.draw(0.4..1.6))
    }

    fn child(&mut self) -> Genome {
        let tasks = self.dag.len();
        let mut tournament = || {
            let contenders = 0..self.population.len();
            &self.population[self.random.draw(contenders.clone()).min(self.random.draw(contenders))].1
        };
        let (mother, father) = (tournament(), tournament());
        let mut child = crossover(mother, father, self.random.draw(0..=tasks));
        swap(&self.dag, &mut child.order, self.random.draw(0..tasks), self.random.draw(0..tasks));
        if self.random.draw(Chance(0.5)) {
            let processor = self.random.draw(0..self.decoder.processors());
            let gene = if self.random.draw(Chance(0.5)) { processor } else { ANY };
            child.processors[self.random.draw(0..tasks)] = gene;
        }
        child
    }
}

/// One-point crossover: the mother's first `cut` tasks, then the rest as the father has them.
fn crossover(mother: &Genome, father: &Genome, cut: usize) -> Genome {
    let mut child = Genome { order: mother.order[..cut].to_vec(), processors: father.processors.clone() };
    let mut taken = vec![false; father.order.len()];
    for &task in &child.order {
        taken[task] = true;
        child.processors[task] = mother.processors[task];
    }
    child.order.extend(father.order.iter().filter(|&&task| !taken[task]));
    child
}

/// Swap mutation, unless it would put a task before one that it waits for.
fn swap(dag: &Dag, order: &mut [usize], a: usize, b: usize) {
    let span = &mut order[a.min(b)..=a.max(b)];
    let last = span.len() - 1;
    let mut ties = dag.after(span[0]).iter().chain(dag.before(span[last]));
    if !ties.any(|edge| span.contains(&edge.task)) {
        span.swap(0, last);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schedule::random_dag;

    /// Plays the lists out, sharing nothing with the decoder. Panics if they deadlock or miss a task.
    fn replay(dag: &Dag, lists: &[Vec<usize>]) -> u64 {
        let mut done: Vec<Option<(usize, u64)>> = vec![None; dag.len()];
        let mut heads = vec![(0, 0); lists.len()];
        for _ in 0..dag.len() {
            let can_start = |p: &usize| {
                lists[*p]
                    .get(heads[*p].0)
                    .is_some_and(|&t| dag.before(t).iter().all(|e| done[e.task].is_some()))
            };
            let p = (0..lists.len()).find(can_start).expect("some list can go on");
            let (task, mut start) = (lists[p][heads[p].0], heads[p].1);
            for edge in dag.before(task) {
                let (there, end) = done[edge.task].unwrap();
                start = start.max(end + edge.cost * u64::from(there != p));
            }
            assert!(done[task].replace((p, start + dag.cost(task))).is_none(), "task {task} runs twice");
            heads[p] = (heads[p].0 + 1, start + dag.cost(task));
        }
        heads.iter().map(|head| head.1).max().unwrap_or(0)
    }

    #[test]
    fn schedules_are_valid_and_the_search_beats_list_scheduling() {
        let mut improved = 0;
        for seed in 0..80 {
            let dag = random_dag(seed);
            let mut search = Search::new(dag.clone(), 2 + seed as usize % 3, seed);
            let listed = search.best().makespan();
            search.run(1500);
            let best = search.best();
            assert_eq!(replay(&dag, best.lists()), best.makespan(), "seed {seed}");
            assert!((search.lower_bound..=listed).contains(&best.makespan()), "seed {seed}");
            improved += usize::from(best.makespan() < listed);
        }
        assert!(improved >= 30, "only {improved} of 80 improved");
    }

    #[test]
    fn the_search_finds_the_split_that_longest_first_misses() {
        let mut search = Search::new(Dag::new(vec![3, 3, 2, 2, 2], []), 2, 0);
        assert_eq!(search.best().makespan(), 7);
        assert!(!search.run(500));
        assert_eq!(search.best().makespan(), 6);
    }
}
