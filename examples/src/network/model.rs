//! Routers that queue packets and pass them on. This file uses only `desk-core`.
//!
//! The routers stand in a ring. Each has links to the routers 1, 2, 4, 8 and so on places away, in both
//! directions. A router serves one packet at a time, for an exponential time, and then sends the packet over
//! the longest link that does not pass its destination. That makes a Jackson network, so theory gives the
//! mean delay.

use std::collections::VecDeque;
use std::time::Duration;

use desk_core::{Chance, Context, Error, Exponential, Ids, Kind, Object, Time, World, WorldBuilder};
use serde::{Deserialize, Serialize};

/// The delay of a link between neighbours. No link is quicker, so this is the routers' look-ahead.
pub const SHORTEST_LINK: Duration = Duration::from_millis(2);
/// What each doubling of a link's length adds to its delay.
pub const DELAY_PER_DOUBLING: Duration = Duration::from_micros(250);
/// The packets that each router creates in a second, for destinations anywhere in the ring.
pub const PACKET_RATE: f64 = 5.0;
/// The packets that an ordinary router can serve in a second.
pub const SERVICE_RATE: f64 = 80.0;

/// The words of a packet's body. Checking them is most of a router's work, as protocol code would be in a
/// larger model.
const BODY_WORDS: u32 = 1000;

/// The size and the traffic of a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// How many routers there are: two or more.
    pub routers: u32,
    /// Whether the first hundredth of the routers, the *core*, carries half of all traffic.
    pub is_skewed: bool,
}

impl Layout {
    /// How many routers the core has. They exchange extra packets, and are faster to match.
    pub fn core(self) -> u32 {
        if self.is_skewed { (self.routers / 100).max(2) } else { 0 }
    }

    /// How many times as fast as an ordinary router a core router is.
    pub fn core_speed(self) -> f64 {
        1.0 + f64::from(self.routers) / f64::from(self.core())
    }

    /// The extra packets that each core router creates in a second. In all, they visit as many routers as
    /// the ordinary packets do.
    pub fn core_rate(self) -> f64 {
        // A packet takes one link for each bit that is set in its distance.
        let visits = |distance: u32| f64::from(1 + distance.count_ones());
        let core = self.core();
        let ring_visits: f64 = (1..self.routers).map(|ahead| visits(ahead.min(self.routers - ahead))).sum();
        let ring_mean = ring_visits / f64::from(self.routers - 1);
        let core_visits: f64 = (1..core).map(|apart| f64::from(core - apart) * visits(apart)).sum();
        let core_mean = core_visits / (f64::from(core) * f64::from(core - 1) / 2.0);
        PACKET_RATE * f64::from(self.routers) * ring_mean / (f64::from(core) * core_mean)
    }
}

/// What every router reads. It never changes, so it never ends a look-ahead window.
#[derive(Clone, Serialize, Deserialize)]
struct RoutingTable {
    layout: Layout,
    routers: Ids,
}

impl Object for RoutingTable {
    fn define(_: &mut Kind<Self>) {}
}

impl RoutingTable {
    /// The next router on the way from `here` to another router, and the delay of the link to it.
    fn next_hop(&self, here: u32, destination: u32) -> (u32, Duration) {
        let count = self.layout.routers;
        let ahead = (destination + count - here) % count;
        let behind = count - ahead;
        let doublings = ahead.min(behind).ilog2();
        let length = 1 << doublings;
        let next = if ahead <= behind { here + length } else { here + count - length };
        (next % count, SHORTEST_LINK + DELAY_PER_DOUBLING * doublings)
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Packet {
    created: Time,
    destination: u32,
    checksum: u32,
}

impl Packet {
    /// Folds the packet's body into its checksum. The body is computed from the header, to save memory.
    fn check(&mut self) {
        let mut sum = u64::from(self.checksum) ^ self.created.as_nanos();
        for _ in 0..BODY_WORDS {
            sum = (sum ^ (sum >> 29)).wrapping_mul(0x2545_f491_4f6c_dd1d);
        }
        self.checksum = (sum >> 32) as u32;
    }
}

/// The timer for a router's next new packet.
#[derive(Clone, Serialize, Deserialize)]
struct Create;

/// The timer for the end of the service of the first packet in the queue.
#[derive(Clone, Serialize, Deserialize)]
struct Served;

/// `AHEAD` says whether the kind declares its look-ahead. Nothing else differs, so a save of one form loads
/// into the other.
#[derive(Clone, Serialize, Deserialize)]
struct Router<const AHEAD: bool> {
    /// The router's place in the ring.
    number: u32,
    mean_gap: Duration,
    mean_service: Duration,
    /// The share of its new packets that stay within the core.
    core_share: f64,
    /// The first packet is being served.
    queue: VecDeque<Packet>,
    totals: Totals,
}

impl<const AHEAD: bool> Object for Router<AHEAD> {
    fn define(kind: &mut Kind<Self>) {
        kind.named("Router").parallel().reads::<RoutingTable>();
        if AHEAD {
            kind.lookahead(SHORTEST_LINK);
        }
        kind.on("create", Self::create);
        kind.on("packet", Self::receive);
        kind.on("served", Self::pass_on);
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.after(cx.random(Exponential(self.mean_gap)), Create);
    }
}

impl<const AHEAD: bool> Router<AHEAD> {
    fn table<'a>(cx: &Context<'a, Self>) -> &'a RoutingTable {
        let table = cx.only::<RoutingTable>().and_then(|id| cx.get(id));
        table.unwrap_or_else(|| cx.fail("the network has no routing table"))
    }

    fn create(&mut self, _: Create, cx: &mut Context<Self>) {
        cx.after(cx.random(Exponential(self.mean_gap)), Create);
        let layout = Self::table(cx).layout;
        let among = if cx.random(Chance(self.core_share)) { layout.core() } else { layout.routers };
        let destination = (self.number + cx.random(1..among)) % among;
        self.receive(Packet { created: cx.now(), destination, checksum: 0 }, cx);
    }

    fn receive(&mut self, mut packet: Packet, cx: &mut Context<Self>) {
        packet.check();
        self.queue.push_back(packet);
        if self.queue.len() == 1 {
            self.start_service(cx);
        }
    }

    /// A timer may be due sooner than the look-ahead, because it reaches no other object.
    fn start_service(&self, cx: &mut Context<Self>) {
        cx.after(cx.random(Exponential(self.mean_service)), Served);
    }

    fn pass_on(&mut self, _: Served, cx: &mut Context<Self>) {
        let Some(packet) = self.queue.pop_front() else { return };
        if !self.queue.is_empty() {
            self.start_service(cx);
        }
        self.totals.served += 1;
        if packet.destination == self.number {
            self.totals.delivered += 1;
            self.totals.delay += cx.now() - packet.created;
            self.totals.checksum ^= packet.checksum;
            return;
        }
        let table = Self::table(cx);
        let (next, delay) = table.next_hop(self.number, packet.destination);
        let next = table.routers.get(next as usize).unwrap_or_else(|| cx.fail("a link leads to no router"));
        cx.send_after(next, delay, packet);
    }
}

/// What one router, or a whole network, has done since time zero.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Totals {
    /// Packets that were served, at any point of their way.
    pub served: u64,
    /// Packets that reached their destination.
    pub delivered: u64,
    /// The time from creation to delivery, summed over the delivered packets.
    pub delay: Duration,
    checksum: u32,
}

impl Totals {
    /// The totals of each router, in the order of the ring.
    pub fn by_router(world: &World) -> impl Iterator<Item = Self> {
        // A world has only one of the two forms of router.
        let declared = world.all::<Router<true>>().map(|(_, router)| router.totals);
        let plain = world.all::<Router<false>>().map(|(_, router)| router.totals);
        declared.chain(plain)
    }

    /// The totals of the whole network or, on several ranks, of this rank's routers.
    pub fn of(world: &World) -> Self {
        Self::sum(Self::by_router(world))
    }

    /// The totals of several routers or ranks together.
    pub fn sum(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut sum = Self::default();
        for totals in parts {
            sum.served += totals.served;
            sum.delivered += totals.delivered;
            sum.delay += totals.delay;
            sum.checksum ^= totals.checksum;
        }
        sum
    }
}

/// Registers the network's kinds. `is_ahead` says whether the routers declare their look-ahead.
pub fn kinds(builder: WorldBuilder, is_ahead: bool) -> WorldBuilder {
    // A router has a timer or two and a few packets on its links, and there may be a million routers.
    let builder = builder.max_pending(1 << 24).kind::<RoutingTable>();
    if is_ahead { builder.kind::<Router<true>>() } else { builder.kind::<Router<false>>() }
}

/// Builds a network with no packets in it yet.
pub fn build(builder: WorldBuilder, layout: Layout, is_ahead: bool) -> Result<World, Error> {
    let mut world = kinds(builder, is_ahead).build()?;
    let routers = if is_ahead {
        spawn_routers::<true>(&mut world, layout)?
    } else {
        spawn_routers::<false>(&mut world, layout)?
    };
    world.spawn(RoutingTable { layout, routers })?;
    Ok(world)
}

/// The layout of a network, such as one that was loaded.
pub fn layout_of(world: &World) -> Option<Layout> {
    world.single::<RoutingTable>().map(|table| table.layout)
}

/// On several ranks, each builds only its own routers.
fn spawn_routers<const AHEAD: bool>(world: &mut World, layout: Layout) -> Result<Ids, Error> {
    let core_rate = if layout.is_skewed { layout.core_rate() } else { 0.0 };
    world.spawn_each(layout.routers as usize, |number| {
        let number = number as u32;
        let is_core = number < layout.core();
        let extra_rate = if is_core { core_rate } else { 0.0 };
        let speed = if is_core { layout.core_speed() } else { 1.0 };
        Router::<AHEAD> {
            number,
            mean_gap: Duration::from_secs_f64(1.0 / (PACKET_RATE + extra_rate)),
            mean_service: Duration::from_secs_f64(1.0 / (SERVICE_RATE * speed)),
            core_share: extra_rate / (PACKET_RATE + extra_rate),
            queue: VecDeque::new(),
            totals: Totals::default(),
        }
    })
}
