//! PHOLD on SimCore and on NeXosim.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use desk_core::{Random, Time};
use desk_tests::workloads::messages::touch;
use nexosim::model::Model;
use nexosim::ports::EventSource;
use nexosim::simulation::{EventId, Mailbox, Scheduler, SimInit};
use nexosim::time::MonotonicTime;
use serde::{Deserialize, Serialize};
use simcore::{Event, EventHandler, SimulationContext, cast};

use super::{Simulator, delay};
use crate::Result;

#[derive(Clone, Serialize)]
struct Ping {
    word: u64,
}

struct Component {
    state: [u64; 8],
    objects: u32,
    random: Random,
    context: SimulationContext,
}

impl EventHandler for Component {
    fn on(&mut self, event: Event) {
        cast!(match event.data {
            Ping { word } => {
                touch(&mut self.state, word);
                let target = self.random.draw(0..self.objects);
                let seconds = delay(&mut self.random) as f64 * 1e-9;
                self.context.emit(Ping { word: target.into() }, target, seconds);
            }
        });
    }
}

struct Simcore {
    simulation: simcore::Simulation,
    objects: u32,
}

pub fn simcore(objects: u32) -> impl Simulator {
    let mut simulation = simcore::Simulation::new(1);
    for index in 0..objects {
        let name = index.to_string();
        let mut random = Random::new(index.into());
        let context = simulation.create_context(&name);
        context.emit_self(Ping { word: 0 }, delay(&mut random) as f64 * 1e-9);
        let component = Component { state: [0; 8], objects, random, context };
        simulation.add_handler(&name, Rc::new(RefCell::new(component)));
    }
    Simcore { simulation, objects }
}

impl Simulator for Simcore {
    fn run_until(&mut self, end: Time) -> Result<u64> {
        self.simulation.step_until_time(end.as_secs_f64());
        // SimCore counts the events that were made. One for each object is still pending.
        Ok(self.simulation.event_count() - u64::from(self.objects))
    }
}

/// A port reaches fixed targets, so a model that picks one at random goes through the scheduler.
static ROUTES: OnceLock<(Scheduler, Vec<EventId<u64>>)> = OnceLock::new();
static HANDLED: AtomicU64 = AtomicU64::new(0);

#[derive(Serialize, Deserialize)]
struct Node {
    state: [u64; 8],
    random: Random,
}

#[Model]
impl Node {
    fn ping(&mut self, word: u64) {
        touch(&mut self.state, word);
        HANDLED.store(HANDLED.load(Relaxed) + 1, Relaxed);
        let (scheduler, routes) = ROUTES.get().expect("set before the first step");
        let target = self.random.draw(0..routes.len());
        let delay = Duration::from_nanos(delay(&mut self.random));
        scheduler.schedule_event(delay, &routes[target], target as u64).expect("the delay is positive");
    }
}

pub fn nexosim(objects: u64) -> Result<impl Simulator> {
    let mut bench = SimInit::with_num_threads(1);
    let mut routes = Vec::new();
    for index in 0..objects {
        let mailbox = Mailbox::with_capacity(2);
        routes.push(EventSource::new().connect(Node::ping, &mailbox).register(&mut bench));
        let node = Node { state: [0; 8], random: Random::new(index) };
        bench = bench.add_model(node, mailbox, &index.to_string());
    }
    let simulation = bench.init(MonotonicTime::EPOCH)?;
    let mut random = Random::new(objects);
    let (scheduler, routes) = ROUTES.get_or_init(|| (simulation.scheduler(), routes));
    for route in routes {
        scheduler.schedule_event(Duration::from_nanos(delay(&mut random)), route, 0)?;
    }
    Ok(simulation)
}

impl Simulator for nexosim::simulation::Simulation {
    fn run_until(&mut self, end: Time) -> Result<u64> {
        self.step_until(MonotonicTime::EPOCH + Duration::from_nanos(end.as_nanos()))?;
        Ok(HANDLED.load(Relaxed))
    }
}
