//! What journals, causes and snapshots cost.

use std::hint::black_box;

use desk_game::prelude::*;
use desk_tests::workloads::messages::phold;

use crate::duel::{Contender, Measure, PER_EVENT, Side, Unit};
use crate::{Pair, Result};

const PER_ROLLBACK: Unit = Unit { name: "µs/rollback", per_second: 1e6 };
const OBJECTS: u64 = 10_000;

pub const PAIRS: &[Pair] = &[
    Pair { workload: "journal", peer: "off", unit: PER_EVENT, sides: || against_off(record) },
    Pair { workload: "causes", peer: "off", unit: PER_EVENT, sides: || against_off(keep_causes) },
    Pair { workload: "rollback", peer: "clone", unit: PER_ROLLBACK, sides: rollback },
];

fn record(world: &mut World) -> Result<()> {
    let (path, start) =
        (std::env::temp_dir().join(format!("desk-versus-{}.journal", std::process::id())), world.save()?);
    world.record(&start, &path)?;
    // Where an open file cannot be removed, it is left.
    let _ = std::fs::remove_file(path);
    Ok(())
}

fn keep_causes(world: &mut World) -> Result<()> {
    world.keep_causes(200_000);
    Ok(())
}

fn against_off(turn_on: fn(&mut World) -> Result<()>) -> Result<[Side; 2]> {
    let [mut on, off] = [phold(100_000, 1)?, phold(100_000, 1)?];
    turn_on(&mut on)?;
    Ok([Box::new(Played(on)), Box::new(Played(off))])
}

/// PHOLD with an input in each frame.
struct Played(World);

impl Contender for Played {
    /// A journal takes a digest once in 20 turns.
    fn is_uneven(&self) -> bool {
        true
    }

    fn turn(&mut self) -> Result<f64> {
        let (before, world) = (self.0.stats().events, &mut self.0);
        let target = world.ids("Node").next().ok_or("there is no node")?;
        for frame in 0..60 * 20_u64 {
            world.door().send(target, world.now(), frame);
            world.advance_by(Duration::from_secs(1) / 60)?;
        }
        Ok((world.stats().events - before) as f64)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        Ok(vec![Measure { name: "events", value: self.0.stats().events as f64, tolerance: 0.0 }])
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Soldier([u64; 8]);

impl Object for Soldier {
    fn define(kind: &mut Kind<Self>) {
        kind.on("ring", |unit, word: u64, _| unit.0[0] = word);
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.after(Duration::from_millis(1 + self.0[0]), self.0[0]);
    }
}

fn rollback() -> Result<[Side; 2]> {
    let (mut world, units) =
        (World::builder().kind::<Soldier>().build()?, || (0..OBJECTS).map(|number| Soldier([number; 8])));
    let ids = world.spawn_all(units())?;
    world.advance_to(Time::ZERO)?;
    let events =
        ids.iter().zip(0..).map(|(id, number)| (Time::from_millis(1 + number), id, number, number)).collect();
    Ok([Box::new(Rolled(world)), Box::new(Cloned((units().collect(), events)))])
}

struct Rolled(World);

impl Contender for Rolled {
    fn turn(&mut self) -> Result<f64> {
        (0..100).try_for_each(|_| self.0.restore(&black_box(self.0.snapshot())))?;
        Ok(100.0)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        Ok(vec![Measure {
            name: "objects and events",
            value: (self.0.stats().objects + self.0.stats().pending) as f64,
            tolerance: 0.0,
        }])
    }
}

/// An event is a time, a target, a count and a message.
type Plain = (Vec<Soldier>, Vec<(Time, Id, u64, u64)>);

struct Cloned(Plain);

impl Contender for Cloned {
    fn turn(&mut self) -> Result<f64> {
        for _ in 0..100 {
            let snapshot = black_box(self.0.clone());
            self.0.0.clone_from(&snapshot.0);
            self.0.1.clone_from(&snapshot.1);
        }
        Ok(100.0)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        Ok(vec![Measure {
            name: "objects and events",
            value: (self.0.0.len() + self.0.1.len()) as f64,
            tolerance: 0.0,
        }])
    }
}
