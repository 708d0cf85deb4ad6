//! The genetic search for a short schedule.
//!
//! Invariant: the best schedule is kept apart from the population, and starts as the best of the list
//! schedules and the one-processor schedule. So the search can be stopped at any time, and restarted
//! within, and is never worse than those.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ordered_float::OrderedFloat;

use super::decode::Decoder;
use super::genome::{ANY, Genome};
use super::{Dag, Schedule};
use crate::base::{Chance, Random};

const POPULATION: usize = 16;
/// The most individuals with one makespan.
const EQUALS: usize = 8;
/// Evaluations with no better makespan, after which the population is made anew.
const PATIENCE: u64 = 1500;

/// A seeded search for the shortest schedule of a [`Dag`] on identical processors, and its GPU if it has one.
#[derive(Debug)]
pub struct Search {
    dag: Dag,
    reversed: Dag,
    decoder: Decoder,
    random: Random,
    levels: Vec<u64>,
    lower_bound: u64,
    /// Whether it matters where a task runs: an edge has a cost, or there is a GPU.
    talks: bool,
    /// With their makespans, which are their fitness, best first.
    population: Vec<(u64, Genome)>,
    best: Option<Schedule>,
    evaluations: u64,
    /// The count of evaluations at the population's last gain.
    gained: u64,
}

impl Search {
    /// Starts from critical-path list scheduling, HEFT and one processor.
    pub fn new(dag: Dag, processors: usize, seed: u64) -> Self {
        let processors = processors.clamp(1, dag.tasks().max(1));
        let (levels, bare_levels) = (dag.levels(true), dag.levels(false));
        let heft = Genome::by_priority(&dag, |task| levels[task]);
        let critical_path = Genome::by_priority(&dag, |task| bare_levels[task]);
        let alone = Genome { order: heft.order.clone(), processors: vec![0; dag.tasks()] };
        let eager = without_delay(&dag, &bare_levels, processors);
        let mut search = Self {
            reversed: dag.reversed(),
            decoder: Decoder::new(&dag, processors),
            random: Random::new(seed),
            lower_bound: dag.lower_bound(processors),
            talks: dag.has_gpu()
                || (0..dag.tasks()).any(|task| dag.after(task).iter().any(|edge| edge.cost > 0)),
            population: Vec::new(),
            best: None,
            evaluations: 0,
            gained: 0,
            levels,
            dag,
        };
        for (mut genome, packs, inserts) in
            [(heft, false, true), (critical_path, false, false), (eager, true, false), (alone, false, false)]
        {
            let fitness = search.evaluate(&mut genome, packs, inserts);
            search.offer(fitness, genome);
        }
        search
    }

    /// Decodes up to `evaluations` more schedules. Returns `false` once the best meets the lower bound.
    pub fn run(&mut self, evaluations: u64) -> bool {
        let until = self.evaluations.saturating_add(evaluations);
        while self.evaluations < until && self.best().makespan() > self.lower_bound {
            if self.evaluations - self.gained > PATIENCE {
                self.population.clear();
            }
            let is_filling = self.population.len() < POPULATION && self.evaluations - self.gained < 300;
            let mut genome =
                if self.population.is_empty() || is_filling { self.immigrant() } else { self.child() };
            let mut fitness = self.evaluate(&mut genome, true, true);
            let is_promising = self.population.last().is_none_or(|worst| fitness <= worst.0 + worst.0 / 20);
            if is_promising && self.evaluations + 2 <= until && (!self.talks || self.random.draw(Chance(0.3)))
            {
                let mut justified = self.backward(&genome);
                let its = self.evaluate(&mut justified, true, true);
                (fitness, genome) = if its <= fitness { (its, justified) } else { (fitness, genome) };
            }
            self.offer(fitness, genome);
        }
        self.best().makespan() > self.lower_bound
    }

    /// The best schedule so far.
    pub fn best(&self) -> &Schedule {
        self.best.as_ref().expect("a search starts with its list schedules")
    }

    /// How many schedules have been decoded, the four at the start and backward passes included.
    pub fn evaluations(&self) -> u64 {
        self.evaluations
    }

    fn evaluate(&mut self, genome: &mut Genome, packs: bool, inserts: bool) -> u64 {
        self.evaluations += 1;
        let makespan = self.decoder.makespan(&self.dag, genome, packs, inserts);
        self.decoder.learn(genome);
        if self.best.as_ref().is_none_or(|best| makespan < best.makespan()) {
            self.best = Some(self.decoder.schedule(genome, makespan));
        }
        makespan
    }

    /// Pushes every task as late as it can go. Decoding the result then pulls each as early as it can
    /// go, and the two passes squeeze out idle time.
    fn backward(&mut self, genome: &Genome) -> Genome {
        let (mut genome, is_free) = (genome.clone(), !self.talks || self.random.draw(Chance(0.3)));
        for pass in 0..2 {
            genome.order.reverse();
            genome.order.sort_by_key(|&task| Reverse(self.decoder.ends[task]));
            if pass == 0 {
                if is_free {
                    genome.processors.fill(ANY);
                }
                self.evaluations += 1;
                self.decoder.makespan(&self.reversed, &genome, true, true);
            }
        }
        if self.talks {
            genome.processors = self.decoder.placed.iter().map(|placed| placed.0).collect();
        }
        genome
    }

    fn offer(&mut self, fitness: u64, genome: Genome) {
        if self.population.first().is_none_or(|best| fitness < best.0) {
            self.gained = self.evaluations;
        }
        // A newcomer goes ahead of its equals, so that the population drifts across a plateau, and only a
        // few share a makespan, so that it stays varied.
        let at = self.population.partition_point(|(other, _)| *other < fitness);
        self.population.insert(at, (fitness, genome));
        if self.population.get(at + EQUALS).is_some_and(|(other, _)| *other == fitness) {
            self.population.remove(at + EQUALS);
        }
        self.population.truncate(POPULATION);
    }

    /// A list schedule on blurred priorities, on some of the processors if edges have costs.
    fn immigrant(&mut self) -> Genome {
        let blur = self.random.draw(0.05..1.0);
        let mut genome = Genome::by_priority(&self.dag, |task| {
            OrderedFloat(self.levels[task] as f64 * self.random.draw(1.0 - blur..1.0 + blur))
        });
        if self.talks && self.random.draw(Chance(0.5)) {
            let (processors, loyalty) =
                (self.random.draw(1..=self.decoder.processors()), self.random.draw(0.5..1.0));
            for &task in &genome.order {
                let heaviest = self
                    .dag
                    .before(task)
                    .iter()
                    .max_by_key(|edge| edge.cost)
                    .filter(|_| self.random.draw(Chance(loyalty)));
                genome.processors[task] = heaviest
                    .map_or_else(|| self.random.draw(0..processors), |edge| genome.processors[edge.task]);
            }
        }
        genome
    }

    fn child(&mut self) -> Genome {
        let mut tournament = || {
            let contenders = 0..self.population.len();
            &self.population[self.random.draw(contenders.clone()).min(self.random.draw(contenders))].1
        };
        let ((mother, father), tasks) = ((tournament(), tournament()), self.dag.tasks());
        let cut =
            if self.talks && self.random.draw(Chance(0.7)) { tasks } else { self.random.draw(0..=tasks) };
        let mut child = mother.crossed(father, cut);
        (0..self.random.draw(0..if self.talks { 3 } else { 16 }))
            .for_each(|_| child.shift(&self.dag, &mut self.random));
        match self.talks {
            true => (0..self.random.draw(1..3))
                .for_each(|_| child.reassign(&self.dag, self.decoder.processors(), &mut self.random)),
            false => child.processors.fill(ANY),
        }
        child
    }
}

/// The order in which tasks start if each processor that falls free takes the most critical ready task.
fn without_delay(dag: &Dag, levels: &[u64], processors: usize) -> Genome {
    let mut waiting: Vec<_> = (0..dag.tasks()).map(|task| dag.before(task).len()).collect();
    let rank = |task: usize| (levels[task], dag.after(task).len(), Reverse(task));
    let mut ready: BinaryHeap<_> = (0..dag.tasks()).filter(|&task| waiting[task] == 0).map(rank).collect();
    let (mut running, mut order, mut now) = (BinaryHeap::new(), Vec::new(), 0);
    while order.len() < dag.tasks() {
        if let Some((.., Reverse(task))) = (running.len() < processors).then(|| ready.pop()).flatten() {
            order.push(task);
            running.push(Reverse((now + dag.cost(task), task)));
        } else {
            now = running.peek().map_or(now, |Reverse((end, _))| *end);
        }
        while let Some(&Reverse((_, task))) = running.peek().filter(|Reverse((end, _))| *end <= now) {
            running.pop();
            for edge in dag.after(task) {
                waiting[edge.task] -= 1;
                ready.extend((waiting[edge.task] == 0).then(|| rank(edge.task)));
            }
        }
    }
    Genome { order, processors: vec![ANY; dag.tasks()] }
}
