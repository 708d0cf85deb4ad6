//! Rollback netplay, on [GGRS](ggrs).
//!
//! Each peer runs the same world from the same start. Inputs keep their place within a frame, to the
//! nanosecond. A wrong guess about a peer's input is put right by going back to a snapshot, so effects
//! are held until their frame is confirmed, and none is released twice.

use std::collections::VecDeque;
use std::fmt;
use std::marker::PhantomData;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

pub use ggrs;
use ggrs::{
    DesyncDetection, GgrsError, GgrsEvent, GgrsRequest, NonBlockingSocket, P2PSession, PlayerType,
    SessionBuilder, SessionState, SyncTestSession, UdpNonBlockingSocket,
};
use serde::{Deserialize, Serialize};

use crate::app::input::{Press, Release};
use crate::base::{Error, Result};
use desk_core::{Door, Effect, Message, Rate, Snapshot, Time, World};

const FRAMES_A_SECOND: u16 = 60;
/// The most inputs of one player in one frame. More wait for the next.
const MOST_INPUTS: usize = 4;
/// How long a peer is waited for, at the start and at the end.
const PATIENCE: Duration = Duration::from_secs(60);

/// What a player sends.
pub trait Input: Message + Copy + PartialEq {
    /// Puts it into a world. The door's source is the player's number.
    fn deliver(self, door: &Door, stamp: Time, world: &World) {
        let _ = world;
        door.broadcast(stamp, self);
    }
}

/// The input of a game that is [online](crate::Game::online). It arrives as a `Press` or a `Release`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Buttons {
    /// A button went down.
    Press(Press),
    /// One came up.
    Release(Release),
}

impl Input for Buttons {
    fn deliver(self, door: &Door, stamp: Time, world: &World) {
        match self {
            Self::Press(press) if world.handles::<Press>() => door.broadcast(stamp, press),
            Self::Release(release) if world.handles::<Release>() => door.broadcast(stamp, release),
            _ => {}
        }
    }
}

/// Each input has its nanosecond within the frame.
type Frame<I> = [Option<(u32, I)>; MOST_INPUTS];

struct Config<I>(PhantomData<I>);

impl<I: Input> ggrs::Config for Config<I> {
    type Input = Frame<I>;
    // Inputs are events, so the best guess is that there are none.
    type InputPredictor = ggrs::PredictDefault;
    type State = Snapshot;
    type Address = SocketAddr;
}

enum Link<I: Input> {
    Peers(Box<P2PSession<Config<I>>>),
    Test(Box<SyncTestSession<Config<I>>>),
}

/// One peer of a game.
pub struct Netplay<I: Input = Buttons> {
    link: Link<I>,
    player: usize,
    /// The world's time and the wall's at the first call.
    start: Option<(Time, Instant)>,
    queued: VecDeque<(Time, I)>,
    /// This frame's inputs, once they have been offered.
    offered: Option<Frame<I>>,
    /// The next frame to run, and the first that is not confirmed.
    frame: i32,
    unconfirmed: i32,
    held: VecDeque<Effect>,
    /// Calls to let pass, so that a slower peer catches up.
    skip: u32,
    rollbacks: u64,
}

fn failed(error: GgrsError) -> Error {
    Error::other(format!("netplay: {error}"))
}

impl<I: Input> Netplay<I> {
    /// Plays as number `player` of those at `addresses`, and listens on that one's port.
    pub fn udp(player: usize, addresses: &[SocketAddr]) -> Result<Self> {
        let port = addresses.get(player).map_or(0, SocketAddr::port);
        let socket = UdpNonBlockingSocket::bind_to_port(port)
            .map_err(|error| Error::other(format!("port {port} cannot be used: {error}")))?;
        Self::over(socket, player, addresses)
    }

    /// The same over any transport.
    pub fn over(
        socket: impl NonBlockingSocket<SocketAddr> + 'static,
        player: usize,
        addresses: &[SocketAddr],
    ) -> Result<Self> {
        if player >= addresses.len() {
            return Err(Error::other(format!(
                "there is no player {player} among {}; they count from 0",
                addresses.len()
            )));
        }
        let builder = SessionBuilder::new().with_num_players(addresses.len()).map_err(failed)?;
        let mut builder = builder
            .with_desync_detection_mode(DesyncDetection::On { interval: 60 })
            .with_disconnect_timeout(Duration::from_secs(10));
        for (number, &address) in addresses.iter().enumerate() {
            builder = builder
                .add_player(
                    if number == player { PlayerType::Local } else { PlayerType::Remote(address) },
                    number,
                )
                .map_err(failed)?;
        }
        Ok(Self::new(Link::Peers(Box::new(builder.start_p2p_session(socket).map_err(failed)?)), player))
    }

    /// GGRS's own test, for one player and with no network: every frame is rolled back and run again,
    /// and must give the same digest.
    pub fn sync_test() -> Result<Self> {
        let builder = SessionBuilder::new().with_num_players(1).map_err(failed)?.with_check_distance(7);
        Ok(Self::new(Link::Test(Box::new(builder.start_synctest_session().map_err(failed)?)), 0))
    }

    fn new(link: Link<I>, player: usize) -> Self {
        let (queued, held) = Default::default();
        Self {
            link,
            player,
            start: None,
            queued,
            offered: None,
            frame: 0,
            unconfirmed: 0,
            held,
            skip: 0,
            rollbacks: 0,
        }
    }

    /// Gives an input of this peer's player. One that is late counts from the next frame to run.
    pub fn send(&mut self, stamp: Time, input: I) {
        self.queued.insert(self.queued.partition_point(|other| other.0 <= stamp), (stamp, input));
    }

    /// How often the world has been put back.
    pub fn rollbacks(&self) -> u64 {
        self.rollbacks
    }

    fn start_of(&self, frame: i32) -> Time {
        self.start.map_or(Time::ZERO, |start| start.0)
            + (Rate::hz(FRAMES_A_SECOND).tick(frame as u64) - Time::ZERO)
    }

    /// Runs the frames that end by `time`, as far as the peers allow, and never takes the world past
    /// `end`. Gives the effects that have become certain. It never waits.
    pub fn advance_to(&mut self, world: &mut World, time: Time, end: Time) -> Result<Vec<Effect>> {
        let (_, began) = *self.start.get_or_insert((world.now(), Instant::now()));
        if !self.poll()? && began.elapsed() > PATIENCE {
            return Err(Error::other("netplay: no peer answered in 60 s"));
        }
        let is_waiting = std::mem::replace(&mut self.skip, 0) > 0;
        while !is_waiting && self.start_of(self.frame + 1) <= time && self.run_frame(world, end)? {}
        let certain = self
            .held
            .partition_point(|effect| self.unconfirmed > 0 && effect.time <= self.start_of(self.unconfirmed));
        Ok(self.held.drain(..certain).collect())
    }

    /// Runs to `end`, and waits until all of it is confirmed, so that every peer ends in one state.
    pub fn finish(&mut self, world: &mut World, end: Time) -> Result<Vec<Effect>> {
        let (mut effects, began, mut settled) = (Vec::new(), Instant::now(), None);
        // It stays a while longer, because a peer may still lack inputs that were lost on the way.
        while settled.is_none_or(|settled: Instant| settled.elapsed() < Duration::from_millis(500)) {
            if began.elapsed() > PATIENCE {
                return Err(Error::other("netplay: the last frames were not confirmed in 60 s"));
            }
            effects.extend(self.advance_to(world, self.start_of(self.frame + 1), end)?);
            settled = settled.or_else(|| (self.start_of(self.unconfirmed) >= end).then(Instant::now));
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(effects)
    }

    /// Says whether the peers have met.
    fn poll(&mut self) -> Result<bool> {
        let Link::Peers(peers) = &mut self.link else { return Ok(true) };
        peers.poll_remote_clients();
        for event in peers.events() {
            match event {
                GgrsEvent::Disconnected { addr } => {
                    return Err(Error::other(format!("netplay: the peer at {addr} has gone")));
                }
                GgrsEvent::DesyncDetected { frame, addr, .. } => {
                    let fix = "check that both run the same game with the same seed";
                    return Err(Error::other(format!(
                        "netplay: the world at {addr} differs in frame {frame}; {fix}"
                    )));
                }
                GgrsEvent::WaitRecommendation { skip_frames } => self.skip = skip_frames,
                _ => {}
            }
        }
        Ok(peers.current_state() == SessionState::Running)
    }

    /// Says whether it could.
    fn run_frame(&mut self, world: &mut World, end: Time) -> Result<bool> {
        let (before, first, last) = (self.frame, self.start_of(self.frame), self.start_of(self.frame + 1));
        let take = |_| {
            self.queued
                .pop_front_if(|input| input.0 <= last)
                .map(|(stamp, input)| ((stamp - first).as_nanos() as u32, input))
        };
        let inputs = *self.offered.get_or_insert_with(|| std::array::from_fn(take));
        // Only what was confirmed before this call is sure to be put right by it.
        let (confirmed, requests) = match &mut self.link {
            Link::Peers(peers) if peers.current_state() != SessionState::Running => return Ok(false),
            Link::Peers(peers) => (
                peers.confirmed_frame(),
                peers.add_local_input(self.player, inputs).and_then(|()| peers.advance_frame()),
            ),
            Link::Test(test) => {
                (before - 8, test.add_local_input(0, inputs).and_then(|()| test.advance_frame()))
            }
        };
        if matches!(requests, Err(GgrsError::PredictionThreshold)) {
            return Ok(false);
        }
        requests.map_err(failed)?.into_iter().try_for_each(|request| self.obey(request, world, end))?;
        self.unconfirmed = self.unconfirmed.max(self.frame.min(confirmed + 1));
        self.offered.take_if(|_| self.frame > before);
        Ok(self.frame > before)
    }

    fn obey(&mut self, request: GgrsRequest<Config<I>>, world: &mut World, end: Time) -> Result {
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                let is_compared = matches!(self.link, Link::Test(_)) || frame % 60 == 0;
                let checksum =
                    is_compared.then(|| u128::from_str_radix(&world.digest().to_string(), 16).unwrap_or(0));
                cell.save(frame, Some(world.snapshot()), checksum);
            }
            GgrsRequest::LoadGameState { cell, frame } => {
                world.restore(&cell.load().ok_or_else(|| Error::other("netplay: a snapshot is missing"))?)?;
                self.held
                    .truncate(self.held.partition_point(|effect| frame > 0 && effect.time <= world.now()));
                (self.frame, self.rollbacks) = (frame, self.rollbacks + 1);
            }
            GgrsRequest::AdvanceFrame { inputs } => {
                let (first, last) = (self.start_of(self.frame), self.start_of(self.frame + 1));
                for (player, (inputs, _)) in (0..).zip(inputs) {
                    let stamped = inputs.into_iter().flatten().map(|(nanos, input)| {
                        ((first + Duration::from_nanos(nanos.max(1).into())).min(last), input)
                    });
                    stamped
                        .filter(|(stamp, _)| *stamp <= end)
                        .for_each(|(stamp, input)| input.deliver(&world.door().source(player), stamp, world));
                }
                world.advance_to(last.min(end).max(world.now()))?;
                let is_new = self.frame >= self.unconfirmed;
                self.held.extend(world.take_effects().filter(|_| is_new));
                self.frame += 1;
            }
        }
        Ok(())
    }
}

impl<I: Input> fmt::Debug for Netplay<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Netplay as player {} in frame {}", self.player, self.frame)
    }
}
