//! Ten machines that break down, and one mechanic who drops other jobs to repair them.

use desk_core::process::prelude::*;

#[derive(Clone, Serialize, Deserialize)]
struct Machine {
    mechanic: Id,
}

impl Process for Machine {
    async fn run(&mut self, p: Proc<Self>) {
        let began = p.now();
        let mut left = p.draw(Minutes(Normal(10.0, 2.0)));
        while let Err(breakdown) = p.work(left).await {
            left = breakdown.left;
            let mechanic = p.acquire(self.mechanic).priority(1).await;
            p.record("wait for repair", mechanic.waited());
            p.hold(minutes(20.0)).await;
            // A machine that is already broken cannot break down.
            while p.try_interrupted().is_some() {}
        }
        p.record("time per part", p.now() - began);
        p.again();
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Wear {
    machine: Id,
}

impl Process for Wear {
    async fn run(&mut self, p: Proc<Self>) {
        p.hold(p.draw(Minutes(Exponential(300.0)))).await;
        p.interrupt(self.machine);
        p.again();
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct OtherJobs {
    mechanic: Id,
}

impl Process for OtherJobs {
    async fn run(&mut self, p: Proc<Self>) {
        let began = p.now();
        let mut left = minutes(30.0);
        while !left.is_zero() {
            let _mechanic = p.acquire(self.mechanic).await;
            left = p.work(left).await.err().map_or(Duration::ZERO, |preempted| preempted.left);
        }
        p.record("time per other job", p.now() - began);
        p.again();
    }
}

/// Runs the model for `length` minutes.
pub fn run(seed: u64, length: f64) -> Result<Vec<(String, f64)>, Error> {
    let builder = World::builder().process::<Machine>().process::<Wear>().process::<OtherJobs>();
    let mut world = builder.kind::<Resource>().seed(seed).threads(1).build()?;
    let mechanic = world.spawn(Resource::new(1).preemptive())?;
    for _ in 0..10 {
        let machine = world.start(Machine { mechanic })?;
        world.start(Wear { machine })?;
    }
    world.start(OtherJobs { mechanic })?;
    world.advance_by(minutes(length))?;
    Ok(world.means())
}
