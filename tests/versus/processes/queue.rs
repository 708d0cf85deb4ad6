//! M/M/1 with an object for each customer, written once as processes and once as handlers.

use desk_core::process::prelude::*;
use desk_core::stats::{Acquire, Free, Granted};
use desk_core::{Context, Object};

use crate::Result;
use crate::duel::{Contender, Measure, Side};

const GAP: Seconds<Exponential<f64>> = Seconds(Exponential(1.0));
const SERVICE: Seconds<Exponential<f64>> = Seconds(Exponential(0.8));
const TURN: Duration = Duration::from_secs(50_000);

#[derive(Clone, Serialize, Deserialize)]
struct Arrivals {
    server: Id,
}

#[derive(Clone, Serialize, Deserialize)]
struct Customer {
    server: Id,
}

impl Process for Arrivals {
    async fn run(&mut self, p: Proc<Self>) {
        p.hold(p.draw(GAP)).await;
        p.start(Customer { server: self.server });
        p.again();
    }
}

impl Process for Customer {
    async fn run(&mut self, p: Proc<Self>) {
        let _server = p.acquire(self.server).await;
        p.hold(p.draw(SERVICE)).await;
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Due;

impl Object for Arrivals {
    fn define(kind: &mut Kind<Self>) {
        kind.on("arrival", |arrivals, Due, cx| {
            cx.spawn(Customer { server: arrivals.server });
            cx.after(cx.random(GAP), Due);
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.after(cx.random(GAP), Due);
    }
}

impl Object for Customer {
    fn define(kind: &mut Kind<Self>) {
        kind.on("granted", |_, _: Granted, cx| {
            cx.after(cx.random(SERVICE), Due);
        });
        kind.on("served", |customer, Due, cx| {
            cx.send(customer.server, Free);
            cx.despawn();
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.send(self.server, Acquire::new());
    }
}

struct Queue {
    world: World,
}

impl Queue {
    fn server(&self) -> Result<&Resource> {
        Ok(self.world.single().ok_or("the server is gone")?)
    }
}

impl Contender for Queue {
    fn turn(&mut self) -> Result<f64> {
        let before = self.server()?.waits().count();
        self.world.advance_by(TURN)?;
        Ok((self.server()?.waits().count() - before) as f64)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        let waits = self.server()?.waits();
        Ok(vec![
            Measure { name: "customers", value: waits.count() as f64, tolerance: 0.01 },
            Measure { name: "mean wait", value: waits.mean(), tolerance: 0.1 },
        ])
    }
}

pub fn sides() -> Result<[Side; 2]> {
    let builder = World::builder().threads(1).kind::<Resource>();

    let mut processes = builder.clone().process::<Arrivals>().process::<Customer>().build()?;
    let server = processes.spawn(Resource::new(1))?;
    processes.start(Arrivals { server })?;

    let mut handlers = builder.kind::<Arrivals>().kind::<Customer>().build()?;
    let server = handlers.spawn(Resource::new(1))?;
    handlers.spawn(Arrivals { server })?;

    Ok([Box::new(Queue { world: processes }), Box::new(Queue { world: handlers })])
}
