//! The genetic search for a short schedule.
//!
//! Invariant: the best schedule is kept apart from the population, and starts as the best of the list
//! schedules and the one-processor schedule. So the search can be stopped at any time, and its result
//! is never worse than those.

use std::cmp::Reverse;

use ordered_float::OrderedFloat;

use super::decode::{Decoder, Style};
use super::genome::{ANY, Genome};
use super::{Dag, ListSchedule, Schedule};
use crate::base::{Chance, Random};

const POPULATION: usize = 16;
/// The most individuals with the same makespan.
const MOST_EQUALS: usize = 8;
/// After this many evaluations with no better makespan, the population is made anew.
const PATIENCE: u64 = 1500;
/// After this many, a population that is not full takes no more immigrants.
const FILLING_PATIENCE: u64 = 300;

#[derive(Debug)]
struct Individual {
    /// The individual's fitness. Less is better.
    makespan: u64,
    genome: Genome,
}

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
    placement_matters: bool,
    /// Best first.
    population: Vec<Individual>,
    best: Option<Schedule>,
    evaluations: u64,
    /// The count of evaluations at the population's last gain.
    last_gain: u64,
}

impl Search {
    /// Starts from critical-path list scheduling, HEFT and one processor.
    pub fn new(dag: Dag, processors: usize, seed: u64) -> Self {
        let processors = processors.clamp(1, dag.tasks().max(1));
        let levels = dag.levels(true);
        let bare_levels = dag.levels(false);
        let heft = Genome::by_priority(&dag, |task| levels[task]);
        let critical_path = Genome::by_priority(&dag, |task| bare_levels[task]);
        let eager = Genome::in_order(ListSchedule::new(&dag, processors).order);
        let alone = Genome { order: heft.order.clone(), processors: vec![0; dag.tasks()] };
        let mut search = Self {
            reversed: dag.reversed(),
            decoder: Decoder::new(&dag, processors),
            random: Random::new(seed),
            lower_bound: dag.lower_bound(processors),
            placement_matters: dag.has_gpu() || dag.edges().any(|(_, _, cost)| cost > 0),
            population: Vec::new(),
            best: None,
            evaluations: 0,
            last_gain: 0,
            levels,
            dag,
        };
        for (genome, style) in [
            (heft, Style { packs: false, inserts: true }),
            (critical_path, Style { packs: false, inserts: false }),
            (eager, Style { packs: true, inserts: false }),
            (alone, Style { packs: false, inserts: false }),
        ] {
            let individual = search.evaluate(genome, style);
            search.admit(individual);
        }
        search
    }

    /// Decodes up to `evaluations` more schedules. Returns `false` once the best meets the lower bound.
    pub fn run(&mut self, evaluations: u64) -> bool {
        let until = self.evaluations.saturating_add(evaluations);
        while self.evaluations < until && self.best().makespan() > self.lower_bound {
            let genome = self.next_genome();
            let mut individual = self.evaluate(genome, Style::TIGHT);
            if self.evaluations + 2 <= until && self.is_worth_tightening(&individual) {
                let genome = self.pushed_late(&individual.genome);
                let tightened = self.evaluate(genome, Style::TIGHT);
                if tightened.makespan <= individual.makespan {
                    individual = tightened;
                }
            }
            self.admit(individual);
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

    fn next_genome(&mut self) -> Genome {
        let since_gain = self.evaluations - self.last_gain;
        if since_gain > PATIENCE {
            self.population.clear();
        }
        let is_filling = self.population.len() < POPULATION && since_gain < FILLING_PATIENCE;
        if self.population.is_empty() || is_filling { self.immigrant() } else { self.child() }
    }

    fn evaluate(&mut self, mut genome: Genome, style: Style) -> Individual {
        self.evaluations += 1;
        let makespan = self.decoder.decode(&self.dag, &genome, style);
        self.decoder.write_back(&mut genome);
        if self.best.as_ref().is_none_or(|best| makespan < best.makespan()) {
            self.best = Some(self.decoder.schedule(&genome, makespan));
        }
        Individual { makespan, genome }
    }

    /// Tightening costs two evaluations, so it is kept for individuals within 5% of the population's worst.
    fn is_worth_tightening(&mut self, individual: &Individual) -> bool {
        let worst = self.population.last().map(|worst| worst.makespan);
        let is_promising = worst.is_none_or(|worst| individual.makespan <= worst + worst / 20);
        is_promising && (!self.placement_matters || self.random.draw(Chance(0.3)))
    }

    /// Pushes every task of the genome that was decoded last as late as it can go. Decoding the result then
    /// pulls each task as early as it can go, and the two passes squeeze out idle time.
    fn pushed_late(&mut self, genome: &Genome) -> Genome {
        let mut genome = genome.clone();
        if !self.placement_matters || self.random.draw(Chance(0.3)) {
            genome.processors.fill(ANY);
        }
        self.order_by_latest_end(&mut genome);
        self.evaluations += 1;
        self.decoder.decode(&self.reversed, &genome, Style::TIGHT);
        self.order_by_latest_end(&mut genome);
        if self.placement_matters {
            genome.processors = self.decoder.places.iter().map(|place| place.processor).collect();
        }
        genome
    }

    /// Turns the last decoding round in time. Reversing first keeps tasks of no cost in a valid order.
    fn order_by_latest_end(&self, genome: &mut Genome) {
        genome.order.reverse();
        genome.order.sort_by_key(|&task| Reverse(self.decoder.places[task].end));
    }

    fn admit(&mut self, individual: Individual) {
        let makespan = individual.makespan;
        if self.population.first().is_none_or(|best| makespan < best.makespan) {
            self.last_gain = self.evaluations;
        }
        // A newcomer goes ahead of its equals, so that the population drifts across a plateau. Only a few
        // individuals share a makespan, so that the population stays varied.
        let at = self.population.partition_point(|other| other.makespan < makespan);
        self.population.insert(at, individual);
        if self.population.get(at + MOST_EQUALS).is_some_and(|other| other.makespan == makespan) {
            self.population.remove(at + MOST_EQUALS);
        }
        self.population.truncate(POPULATION);
    }

    /// A new individual: a list schedule on blurred priorities.
    fn immigrant(&mut self) -> Genome {
        let blur = self.random.draw(0.05..1.0);
        let mut genome = Genome::by_priority(&self.dag, |task| {
            OrderedFloat(self.levels[task] as f64 * self.random.draw(1.0 - blur..1.0 + blur))
        });
        if self.placement_matters && self.random.draw(Chance(0.5)) {
            self.cluster(&mut genome);
        }
        genome
    }

    /// Uses only some of the processors, and keeps most tasks with the predecessor whose edge costs most.
    fn cluster(&mut self, genome: &mut Genome) {
        let processors = self.random.draw(1..=self.decoder.processors());
        let loyalty = self.random.draw(0.5..1.0);
        for &task in &genome.order {
            let heaviest = self.dag.before(task).iter().max_by_key(|edge| edge.cost);
            genome.processors[task] = match heaviest {
                Some(edge) if self.random.draw(Chance(loyalty)) => genome.processors[edge.task],
                _ => self.random.draw(0..processors),
            };
        }
    }

    /// The place in the population of the better of two random individuals.
    fn tournament(&mut self) -> usize {
        let first = self.random.draw(0..self.population.len());
        let second = self.random.draw(0..self.population.len());
        first.min(second)
    }

    fn child(&mut self) -> Genome {
        let mother = self.tournament();
        let father = self.tournament();
        let tasks = self.dag.tasks();
        // Crossover breaks up good placements, so where they matter most children have one parent.
        let has_one_parent = self.placement_matters && self.random.draw(Chance(0.7));
        let cut = if has_one_parent { tasks } else { self.random.draw(0..=tasks) };
        let mut child = self.population[mother].genome.crossed(&self.population[father].genome, cut);

        let most_shifts = if self.placement_matters { 3 } else { 16 };
        for _ in 0..self.random.draw(0..most_shifts) {
            child.shift(&self.dag, &mut self.random);
        }
        if self.placement_matters {
            for _ in 0..self.random.draw(1..3) {
                child.reassign(&self.dag, self.decoder.processors(), &mut self.random);
            }
        } else {
            child.processors.fill(ANY);
        }
        child
    }
}
