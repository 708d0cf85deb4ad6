//! Processes that wait in every way, and interrupt each other.

use desk_game::process::prelude::*;

/// What the visitors share.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Stalls {
    /// A resource.
    pub rides: Id,
    /// A store.
    pub prizes: Id,
    /// A container.
    pub lemonade: Id,
    /// A variable.
    pub is_open: Id,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Visitor {
    stalls: Stalls,
    /// Folds in how each wait ended.
    memory: u64,
}

/// What a child tells its parent.
#[derive(Clone, Serialize, Deserialize)]
struct Shout(u32);

/// Whole hundredths of a second, so that many waits end together.
fn moment(p: Proc<impl Process>) -> Duration {
    Duration::from_millis(10 * p.draw(1..10))
}

impl Visitor {
    pub fn new(stalls: Stalls) -> Self {
        Self { stalls, memory: 0 }
    }

    async fn ride(&self, p: Proc<Self>) -> u32 {
        let request = p.acquire(self.stalls.rides).priority(p.draw(0..3)).units(p.draw(1..3));
        let Ok(seats) = request.within(moment(p)).await else { return 0 };
        p.record("wait for a ride", seats.waited());
        let was_thrown_off = p.work(moment(p)).await.is_err();
        p.record("thrown off", was_thrown_off);
        1 + u32::from(was_thrown_off)
    }

    async fn mind_a_child(&self, p: Proc<Self>) -> u32 {
        let child = p.start(Child { parent: p.id() });
        match p.first(p.receive::<Shout>(), p.hold(moment(p))).await {
            First::Left(Shout(word)) => word,
            First::Right(()) => {
                p.interrupt(child);
                p.join(child).await;
                0
            }
        }
    }

    async fn act(&self, p: Proc<Self>) -> u32 {
        let Stalls { prizes, lemonade, is_open, .. } = self.stalls;
        let patience = moment(p);
        let has_ended = |outcome: Option<()>| u32::from(outcome.is_some());
        match p.draw(0..8) {
            0 => has_ended(p.within(patience, p.put(prizes, p.draw(1..100_u32))).await),
            1 => p.within(patience, p.take::<u32>(prizes)).await.unwrap_or(0),
            2 => has_ended(p.within(patience, p.fill(lemonade, p.draw(0.1..2.0))).await),
            3 => has_ended(p.within(patience, p.drain(lemonade, p.draw(0.1..2.0))).await),
            4 => {
                let opening = p.until(is_open, |is_open: &Variable<bool>| *is_open.value());
                has_ended(p.within(patience, opening).await)
            }
            5 => self.mind_a_child(p).await,
            _ => self.ride(p).await,
        }
    }
}

impl Process for Visitor {
    fn define(kind: &mut Kind<Running<Self>>) {
        kind.named("visitor").receives::<Shout>();
    }

    async fn run(&mut self, p: Proc<Self>) {
        p.add_to_level("busy visitors", 1);
        for _ in 0..p.draw(1..4) {
            let outcome = self.act(p).await;
            self.memory = self.memory.rotate_left(7) ^ u64::from(outcome);
        }
        p.add_to_level("busy visitors", -1);
        p.record("memory", self.memory % 100);
        if p.draw(Chance(0.8)) {
            p.hold(moment(p)).await;
            p.again();
        }
    }
}

/// Plays for a while, and shouts unless it is called away.
#[derive(Clone, Serialize, Deserialize)]
pub struct Child {
    parent: Id,
}

impl Process for Child {
    fn define(kind: &mut Kind<Running<Self>>) {
        kind.named("child");
    }

    async fn run(&mut self, p: Proc<Self>) {
        if p.work(moment(p)).await.is_ok() {
            p.send(self.parent, Shout(p.draw(1..100)));
        }
    }
}
