//! Rollback netplay, on [GGRS](ggrs).
//!
//! Each peer runs the same world from the same start. Inputs keep their place within a frame, to the
//! nanosecond. A wrong guess about a peer's input is corrected by going back to a snapshot.
//!
//! Invariant: an effect is held until its frame is confirmed, so none is released twice or taken back.

mod input;
mod lead;
mod packed;
mod player;
mod udp;

use std::any::Any;
use std::collections::VecDeque;
use std::fmt;
use std::marker::PhantomData;
use std::net::SocketAddr;
use std::ops::RangeInclusive;
use std::time::Duration;

use desk_core::platform::Instant;
use desk_core::{Effect, Rate, Snapshot, Time, World};
pub use ggrs;
use ggrs::{
    DesyncDetection, GgrsError, GgrsEvent, GgrsRequest, InputStatus, NonBlockingSocket, P2PSession,
    PlayerType, SessionBuilder, SessionState, SyncTestSession,
};
pub use input::{Buttons, Input};
use input::{FrameInputs, Queue};
use lead::Leash;
pub(crate) use packed::Codec;
pub use packed::Packed;
pub use udp::resolve;

use crate::base::{Error, Result};

const FRAMES_A_SECOND: u16 = 60;
const FRAMES_BETWEEN_DIGESTS: i32 = 60;
/// How many frames the sync test rolls back.
const SYNC_TEST_FRAMES: i32 = 7;
/// How long peers are waited for, at the start and at the end.
const PATIENCE: Duration = Duration::from_secs(60);
/// A peer that is silent for this long has gone.
const DISCONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a peer stays after its last frame, to send lost inputs again.
const LINGER: Duration = Duration::from_millis(500);

struct Config<I>(PhantomData<I>);

impl<I: Input> ggrs::Config for Config<I> {
    type Input = FrameInputs<I>;
    // Inputs are events, so the best guess is that there are none.
    type InputPredictor = ggrs::PredictDefault;
    type State = Snapshot;
    type Address = SocketAddr;
}

enum Link<I: Input> {
    Peers(Box<P2PSession<Config<I>>>),
    Test(Box<SyncTestSession<Config<I>>>),
}

/// The world's time and the wall's when play began.
#[derive(Clone, Copy)]
struct Start {
    world: Time,
    wall: Instant,
}

/// The world as it was before a frame ran.
struct Checkpoint {
    frame: i32,
    snapshot: Snapshot,
}

/// One peer of a game.
pub struct Netplay<I: Input = Buttons> {
    link: Link<I>,
    player: usize,
    start: Option<Start>,
    queue: Queue<I>,
    /// How to deliver each type of [`Packed`] message.
    codecs: Vec<Codec>,
    /// The inputs for the next frame, once GGRS has been offered them.
    offered: Option<FrameInputs<I>>,
    /// The next frame to run.
    frame: i32,
    /// The first frame that may still be rolled back.
    unconfirmed: i32,
    /// The last checkpoint that is certain, and those after it.
    checkpoints: VecDeque<Checkpoint>,
    /// The effects that have not been released, earliest first.
    held: VecDeque<Effect>,
    leash: Leash,
    /// Why play cannot go on. GGRS says so only once.
    breakdown: Option<String>,
    rollbacks: u64,
}

fn ggrs_error(error: GgrsError) -> Error {
    Error::other(format!("netplay: {error}"))
}

/// The address of `player`, if the list is one that can be played on.
fn own_address(player: usize, addresses: &[SocketAddr]) -> Result<SocketAddr> {
    let Some(&own) = addresses.get(player) else {
        let count = addresses.len();
        return Err(Error::other(format!("there is no player {player} among {count}; they count from 0")));
    };
    Ok(own)
}

impl<I: Input> Netplay<I> {
    /// Plays as number `player` of those at `addresses`, and listens on that player's port. The addresses are
    /// all IPv4 or all IPv6, as from [`resolve`]. If all are loopback addresses, it listens only on loopback.
    pub fn udp(player: usize, addresses: &[SocketAddr]) -> Result<Self> {
        let own = own_address(player, addresses)?;
        if addresses.iter().filter(|&&address| address == own).count() > 1 {
            return Err(Error::other(format!("netplay: two players are at {own}; give each its own port")));
        }
        Self::over(udp::Socket::bind(own, addresses)?, player, addresses)
    }

    /// Plays as number `player` of those at `addresses`, over any transport.
    pub fn over(
        socket: impl NonBlockingSocket<SocketAddr> + 'static,
        player: usize,
        addresses: &[SocketAddr],
    ) -> Result<Self> {
        own_address(player, addresses)?;
        let mut builder = SessionBuilder::new()
            .with_num_players(addresses.len())
            .map_err(ggrs_error)?
            .with_desync_detection_mode(DesyncDetection::On { interval: FRAMES_BETWEEN_DIGESTS as u32 })
            .with_disconnect_timeout(DISCONNECT_TIMEOUT);
        for (number, &address) in addresses.iter().enumerate() {
            let place = if number == player { PlayerType::Local } else { PlayerType::Remote(address) };
            builder = builder.add_player(place, number).map_err(ggrs_error)?;
        }
        let peers = builder.start_p2p_session(socket).map_err(ggrs_error)?;
        Ok(Self::new(Link::Peers(Box::new(peers)), player))
    }

    /// GGRS's own test, for one player and with no network: every frame is rolled back and run again,
    /// and must give the same digest.
    pub fn sync_test() -> Result<Self> {
        let builder = SessionBuilder::new().with_num_players(1).map_err(ggrs_error)?;
        let test = builder.with_check_distance(SYNC_TEST_FRAMES as usize).start_synctest_session();
        Ok(Self::new(Link::Test(Box::new(test.map_err(ggrs_error)?)), 0))
    }

    fn new(link: Link<I>, player: usize) -> Self {
        Self {
            link,
            player,
            start: None,
            queue: Queue::new(),
            codecs: Vec::new(),
            offered: None,
            frame: 0,
            unconfirmed: 0,
            checkpoints: VecDeque::new(),
            held: VecDeque::new(),
            leash: Leash::default(),
            breakdown: None,
            rollbacks: 0,
        }
    }

    /// Queues an input of this peer's player. An input that is late counts from the next frame to run.
    pub fn send(&mut self, stamp: Time, input: I) {
        self.queue.add(stamp, input, None);
    }

    /// How often the world has been rolled back.
    pub fn rollbacks(&self) -> u64 {
        self.rollbacks
    }

    /// Runs the frames that end by `time`, as far as the peers allow, and never takes the world past
    /// `end`. Returns the effects that have become certain. It never waits.
    ///
    /// A peer that has got ahead of the others is held back, so the world may stay behind `time`. The caller
    /// should then set its own clock back to match.
    pub fn advance_to(&mut self, world: &mut World, time: Time, end: Time) -> Result<Vec<Effect>> {
        let have_met = self.poll(world)?;
        while have_met && self.start_of(self.frame + 1) <= time {
            if self.is_held_back() || !self.run_frame(world, end)? {
                return Ok(self.release_effects());
            }
        }
        // The world has kept up with the caller's clock, so that clock is not ahead.
        self.leash.release();
        Ok(self.release_effects())
    }

    /// Runs to `end`, and waits until all of it is confirmed, so that every peer ends in one state.
    pub fn finish(&mut self, world: &mut World, end: Time) -> Result<Vec<Effect>> {
        let began = Instant::now();
        let mut confirmed_at = None;
        while confirmed_at.is_none_or(|time: Instant| time.elapsed() < LINGER) {
            if began.elapsed() > PATIENCE {
                return Err(Error::other("netplay: the last frames were not confirmed in 60 s"));
            }
            if self.poll(world)? {
                self.run_frame(world, end)?;
            }
            if confirmed_at.is_none() && self.start_of(self.unconfirmed) >= end {
                confirmed_at = Some(Instant::now());
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(self.release_effects())
    }

    /// Ends play early, without waiting: after an error, or when the player quits. The world goes back to its
    /// last confirmed frame, so that a save or a journal holds no guessed input. Returns the effects up to
    /// there that have not been released.
    pub fn leave(mut self, world: &mut World) -> Result<Vec<Effect>> {
        let is_certain = self.frame == self.unconfirmed && world.now() <= self.start_of(self.frame);
        // A world that a handler has stopped stays as it is, so that its journal leads to the mistake.
        if !is_certain
            && world.failure().is_none()
            && let Some(checkpoint) = self.checkpoints.front()
        {
            world.restore(&checkpoint.snapshot)?;
        }
        Ok(self.release_effects())
    }

    fn start_of(&self, frame: i32) -> Time {
        let since_start = Rate::hz(FRAMES_A_SECOND).tick(frame as u64) - Time::ZERO;
        self.start.map_or(Time::ZERO, |start| start.world) + since_start
    }

    /// The times that the next frame spans.
    fn next_frame(&self) -> RangeInclusive<Time> {
        self.start_of(self.frame)..=self.start_of(self.frame + 1)
    }

    fn release_effects(&mut self) -> Vec<Effect> {
        let certain = self.count_effects_before(self.unconfirmed);
        self.held.drain(..certain).collect()
    }

    /// How many of the held effects were emitted by the frames before `frame`.
    fn count_effects_before(&self, frame: i32) -> usize {
        // A frame includes its last instant. Only frame 0 also includes its first.
        if frame == 0 { 0 } else { self.held.partition_point(|effect| effect.time <= self.start_of(frame)) }
    }

    /// Sends and receives. Returns whether the peers have met.
    fn poll(&mut self, world: &World) -> Result<bool> {
        let start = *self.start.get_or_insert_with(|| Start { world: world.now(), wall: Instant::now() });
        let Link::Peers(peers) = &mut self.link else { return self.check().map(|()| true) };
        peers.poll_remote_clients();
        for event in peers.events() {
            match event {
                GgrsEvent::Disconnected { addr } => {
                    self.breakdown = Some(format!("the peer at {addr} has gone"))
                }
                GgrsEvent::DesyncDetected { frame, addr, .. } => {
                    let fix = "check that both run the same game with the same seed, and that a script runs in both \
                               or in neither";
                    self.breakdown = Some(format!("the world at {addr} differs in frame {frame}; {fix}"));
                }
                _ => {}
            }
        }
        let have_met = peers.current_state() == SessionState::Running;
        if !have_met && start.wall.elapsed() > PATIENCE {
            self.breakdown = Some("no peer answered in 60 s".to_owned());
        }
        self.check().map(|()| have_met)
    }

    fn check(&self) -> Result {
        match &self.breakdown {
            Some(cause) => Err(Error::other(format!("netplay: {cause}"))),
            None => Ok(()),
        }
    }

    fn is_held_back(&mut self) -> bool {
        let Link::Peers(peers) = &self.link else { return false };
        !self.leash.allows(self.frame, peers.confirmed_frame(), peers.frames_ahead())
    }

    /// Runs the next frame, after any rollback. Returns `false` if the peers are too far behind for that.
    fn run_frame(&mut self, world: &mut World, end: Time) -> Result<bool> {
        let frame = self.frame;
        let times = self.next_frame();
        let inputs = *self.offered.get_or_insert_with(|| self.queue.take(times));
        // This is read first, because only what is confirmed by now is sure to be corrected by the requests.
        let last_confirmed = match &self.link {
            Link::Peers(peers) => peers.confirmed_frame(),
            Link::Test(_) => frame - SYNC_TEST_FRAMES - 1,
        };
        let requests = match &mut self.link {
            Link::Peers(peers) => {
                peers.add_local_input(self.player, inputs).and_then(|()| peers.advance_frame())
            }
            Link::Test(test) => test.add_local_input(self.player, inputs).and_then(|()| test.advance_frame()),
        };
        if matches!(requests, Err(GgrsError::PredictionThreshold)) {
            return Ok(false);
        }
        for request in requests.map_err(ggrs_error)? {
            self.obey(request, world, end)?;
        }
        self.confirm(last_confirmed);

        let has_run = self.frame > frame;
        if has_run {
            self.offered = None;
        }
        Ok(has_run)
    }

    fn confirm(&mut self, last_confirmed: i32) {
        self.unconfirmed = self.unconfirmed.max(self.frame.min(last_confirmed + 1));
        while self.checkpoints.get(1).is_some_and(|next| next.frame <= self.unconfirmed) {
            self.checkpoints.pop_front();
        }
    }

    fn obey(&mut self, request: GgrsRequest<Config<I>>, world: &mut World, end: Time) -> Result {
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                let is_compared = matches!(self.link, Link::Test(_)) || frame % FRAMES_BETWEEN_DIGESTS == 0;
                let snapshot = world.snapshot();
                self.checkpoints.retain(|checkpoint| checkpoint.frame < frame);
                self.checkpoints.push_back(Checkpoint { frame, snapshot: snapshot.clone() });
                cell.save(frame, Some(snapshot), is_compared.then(|| checksum(world)));
            }
            GgrsRequest::LoadGameState { cell, frame } => {
                let snapshot = cell.load().ok_or_else(|| Error::other("netplay: a snapshot is missing"))?;
                self.held.truncate(self.count_effects_before(frame));
                self.frame = frame;
                self.rollbacks += 1;
                world.restore(&snapshot)?;
            }
            GgrsRequest::AdvanceFrame { inputs } => self.advance_frame(inputs, world, end)?,
        }
        Ok(())
    }

    fn advance_frame(
        &mut self,
        players: Vec<(FrameInputs<I>, InputStatus)>,
        world: &mut World,
        end: Time,
    ) -> Result {
        let times = self.next_frame();
        for (player, (inputs, _)) in (0..).zip(players) {
            let door = world.door().source(player);
            for (stamp, input) in input::unpack(inputs, times.clone()) {
                if stamp > end {
                    continue;
                }
                match (&input as &dyn Any).downcast_ref() {
                    Some(Buttons::Other(packed)) => packed.deliver(&self.codecs, &door, stamp),
                    _ => input.deliver(&door, stamp, world),
                }
            }
        }
        world.advance_to(end.min(*times.end()).max(world.now()))?;

        // The sync test also runs confirmed frames again, and their effects have been released.
        let is_new = self.frame >= self.unconfirmed;
        self.held.extend(world.take_effects().filter(|_| is_new));
        self.frame += 1;
        Ok(())
    }
}

fn checksum(world: &World) -> u128 {
    u128::from_str_radix(&world.digest().to_string(), 16).expect("a digest is written in hexadecimal")
}

impl<I: Input> fmt::Debug for Netplay<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Netplay as player {} in frame {}", self.player, self.frame)
    }
}
