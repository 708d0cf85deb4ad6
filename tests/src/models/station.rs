//! A filling station with two pumps, whose tank is refilled by a tanker when it runs low.

use desk_core::process::prelude::*;

#[derive(Clone, Serialize, Deserialize)]
struct Car {
    pumps: Id,
    tank: Id,
}

impl Process for Car {
    async fn run(&mut self, p: Proc<Self>) {
        // Each car starts the next.
        p.hold(p.draw(Minutes(Exponential(2.0)))).await;
        p.start(self.clone());
        let arrived = p.now();
        let litres = p.draw(20.0..45.0);
        let _pump = p.acquire(self.pumps).await;
        p.drain(self.tank, litres).await;
        p.record("wait", p.now() - arrived);
        p.hold(seconds(4.0 * litres)).await;
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Tanker {
    tank: Id,
}

impl Process for Tanker {
    async fn run(&mut self, p: Proc<Self>) {
        p.until(self.tank, |tank: &Container| tank.amount() < 200.0).await;
        p.hold(minutes(12.0)).await;
        let litres = 1000.0 - p.read(self.tank, Container::amount);
        p.fill(self.tank, litres).await;
        p.record("delivery", litres);
        p.again();
    }
}

/// Runs the model for `length` minutes.
pub fn run(seed: u64, length: f64) -> Result<Vec<(String, f64)>, Error> {
    let builder = World::builder().kind::<Resource>().kind::<Container>();
    let mut world = builder.process::<Car>().process::<Tanker>().seed(seed).threads(1).build()?;
    let pumps = world.spawn(Resource::new(2))?;
    let tank = world.spawn(Container::new(1000.0, 1000.0))?;
    world.start(Car { pumps, tank })?;
    world.start(Tanker { tank })?;
    world.advance_by(minutes(length))?;
    Ok(world.means())
}
