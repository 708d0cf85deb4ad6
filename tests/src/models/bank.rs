//! A bank with two tellers, whose customers leave if they wait too long.

use desk_core::process::prelude::*;

#[derive(Clone, Serialize, Deserialize)]
struct Customer {
    tellers: Id,
}

impl Process for Customer {
    async fn run(&mut self, p: Proc<Self>) {
        let teller = p.acquire(self.tellers).within(p.draw(Minutes(2.0..20.0))).await;
        p.record("gave up", teller.is_err());
        if let Ok(teller) = teller {
            p.record("wait", teller.waited());
            p.hold(p.draw(Minutes(Exponential(9.0)))).await;
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Arrivals {
    tellers: Id,
}

impl Process for Arrivals {
    async fn run(&mut self, p: Proc<Self>) {
        p.hold(p.draw(Minutes(Exponential(5.0)))).await;
        p.start(Customer { tellers: self.tellers });
        p.again();
    }
}

/// Runs the model for `length` minutes.
pub fn run(seed: u64, length: f64) -> Result<Vec<(String, f64)>, Error> {
    let builder = World::builder().kind::<Resource>().process::<Customer>().process::<Arrivals>();
    let mut world = builder.seed(seed).threads(1).build()?;
    let tellers = world.spawn(Resource::new(2))?;
    world.start(Arrivals { tellers })?;
    world.advance_by(minutes(length))?;
    Ok(world.means())
}
