//! Rollback between peers on loopback.

use std::collections::VecDeque;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Instant;

use desk_game::governor::Knob;
use desk_game::jobs::Chore;
use desk_game::net::ggrs::{Message, NonBlockingSocket};
use desk_game::net::{Input, Netplay, resolve};
use desk_game::prelude::*;
use desk_game::{Clock, Digest, Journal, Random, Save, Signal};
use serde_json::Value;

use super::process::{Example, refusal_of, report_of};
use crate::runtime::frames::Rig;
use crate::support::needs;

/// Loses a fifth of what it is given, and holds the rest back for 30 ms.
struct Lossy {
    socket: UdpSocket,
    random: Random,
    delayed: VecDeque<Packet>,
}

struct Packet {
    due: Instant,
    bytes: Vec<u8>,
    to: SocketAddr,
}

impl NonBlockingSocket<SocketAddr> for Lossy {
    fn send_to(&mut self, message: &Message, to: &SocketAddr) {
        if self.random.draw(Chance(0.8)) {
            let due = Instant::now() + Duration::from_millis(30);
            self.delayed.push_back(Packet { due, bytes: serde_json::to_vec(message).unwrap(), to: *to });
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        while let Some(packet) = self.delayed.pop_front_if(|packet| packet.due <= Instant::now()) {
            self.socket.send_to(&packet.bytes, packet.to).unwrap();
        }
        let mut buffer = vec![0; 1 << 16];
        let mut messages = Vec::new();
        while let Ok((length, from)) = self.socket.recv_from(&mut buffer) {
            messages.push((from, serde_json::from_slice(&buffer[..length]).unwrap()));
        }
        messages
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Word(u32);

impl Input for Word {}

/// Emits a [`Line`] for each word.
#[derive(Clone, Serialize, Deserialize)]
struct Scribe {
    hash: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Line {
    player: u16,
    word: u32,
    time: Time,
    /// Of all the words so far.
    hash: u32,
}

impl Object for Scribe {
    fn define(kind: &mut Kind<Self>) {
        kind.on("word", |scribe, Word(word), cx| {
            scribe.hash = scribe.hash.wrapping_mul(31).wrapping_add(word);
            cx.emit(Line { player: cx.sender().source().unwrap(), word, time: cx.now(), hash: scribe.hash });
        });
    }
}

fn scribes_world() -> World {
    let mut world = World::builder().kind::<Scribe>().build().unwrap();
    world.spawn(Scribe { hash: 0 }).unwrap();
    world
}

fn stamp(player: u16, word: u32) -> Time {
    Time::from_nanos(23_456_789 * u64::from(word + 1) + 1000 * u64::from(player))
}

struct Played {
    digest: Digest,
    lines: Vec<Line>,
    rollbacks: u64,
}

/// Sends 40 words in one second. It also checks that the peer's journal replays to the same end.
fn play(mut net: Netplay<Word>, player: u16) -> Played {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal");
    let mut world = scribes_world();
    let start = world.save().unwrap();
    world.record(&start, &path).unwrap();
    for word in 0..40 {
        net.send(stamp(player, word), Word(word));
    }
    let effects = net.finish(&mut world, Time::from_secs(1)).unwrap();
    world.stop_recording().unwrap();

    let mut replay = World::builder().kind::<Scribe>().replay(&Journal::read(&path).unwrap()).unwrap();
    replay.advance_to(world.now()).unwrap();
    assert_eq!(replay.digest(), world.digest());

    let lines = effects.iter().map(|effect| *effect.get().unwrap()).collect();
    Played { digest: world.digest(), lines, rollbacks: net.rollbacks() }
}

#[test]
fn with_delay_and_loss_both_peers_end_alike_and_hear_each_effect_once() {
    let sockets = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    let addresses = sockets.each_ref().map(|socket| socket.local_addr().unwrap());
    let mut threads = Vec::new();
    for (player, socket) in (0_u16..).zip(sockets) {
        socket.set_nonblocking(true).unwrap();
        let lossy = Lossy { socket, random: Random::new(player.into()), delayed: VecDeque::new() };
        let net = Netplay::over(lossy, player.into(), &addresses).unwrap();
        threads.push(std::thread::spawn(move || play(net, player)));
    }
    let peers: Vec<_> = threads.into_iter().map(|thread| thread.join().unwrap()).collect();

    assert_eq!(peers[0].digest, peers[1].digest);
    assert_eq!(peers[0].lines, peers[1].lines);
    let expected = (0..40).flat_map(|word| [0, 1].map(|player| (player, word, stamp(player, word))));
    assert!(peers[0].lines.iter().map(|line| (line.player, line.word, line.time)).eq(expected));
    assert!(peers[0].rollbacks + peers[1].rollbacks > 0);
}

#[test]
fn ggrs_own_sync_test_passes_and_repeats_no_effect() {
    let played = play(Netplay::sync_test().unwrap(), 0);
    assert!(played.lines.iter().map(|line| line.word).eq(0..40));
    assert!(played.rollbacks > 50);
}

/// Two loopback addresses whose ports were free a moment ago.
fn free_addresses(host: &str) -> std::io::Result<[SocketAddr; 2]> {
    let first = UdpSocket::bind((host, 0))?;
    let second = UdpSocket::bind((host, 0))?;
    Ok([first.local_addr()?, second.local_addr()?])
}

fn peers_on_loopback<I: Input>() -> [Netplay<I>; 2] {
    let addresses = free_addresses("127.0.0.1").unwrap();
    [0, 1].map(|player| Netplay::udp(player, &addresses).unwrap())
}

fn end_of_frame(frame: u64) -> Time {
    Rate::hz(60).tick(frame)
}

/// Plays two peers a frame at a time, and stalls the second for 60 frames. `turn` gives one peer its turn in a
/// frame, and returns its world's time.
fn assert_peers_come_level(mut turn: impl FnMut(usize, u64) -> Time) {
    let mut frame = 0;
    let mut times = [Time::ZERO; 2];
    let mut play_frame = |peers: &[usize]| {
        frame += 1;
        for &peer in peers {
            times[peer] = turn(peer, frame);
        }
        // GGRS's peers tell each other of their lead by the wall clock, five times a second.
        std::thread::sleep(Duration::from_millis(4));
        let [first, second] = times.map(|time| time.as_secs_f64() * 60.0);
        (first.min(second), (first - second).abs().round())
    };
    assert!((0..2000).any(|_| play_frame(&[0, 1]).0 > 30.0), "they never met");
    let (_, lead) = (0..60).map(|_| play_frame(&[0])).last().unwrap();
    assert!(lead >= 6.0, "the stall gave a lead of only {lead}");

    let (settled, _) = (0..400).map(|_| play_frame(&[0, 1])).last().unwrap();
    for frames in 1..=120 {
        let (slower, lead) = play_frame(&[0, 1]);
        assert!(lead <= 2.0, "one peer still leads by {lead} frames");
        assert!(slower - settled >= f64::from(frames) - 3.0, "the game has slowed down");
    }
}

#[test]
fn after_a_stall_the_peers_of_a_game_come_level() {
    // With no catching up, the stalled peer's clock loses all the time of the stall.
    let game = |net| Game::new("level").catch_up(Duration::from_millis(17)).online(net);
    let mut rigs = peers_on_loopback().map(|net| Rig::new(game(net), ""));
    assert_peers_come_level(|peer, frame| {
        let wall = end_of_frame(frame) - Time::ZERO;
        rigs[peer].clock.sleep_until(wall);
        rigs[peer].run_until(wall).session.world().now()
    });
}

#[test]
fn peers_come_level_even_if_the_leaders_clock_never_waits() {
    let mut peers = peers_on_loopback::<Word>();
    let mut worlds = [scribes_world(), scribes_world()];
    let mut turns = [0; 2];
    assert_peers_come_level(|peer, _| {
        turns[peer] += 1;
        peers[peer].advance_to(&mut worlds[peer], end_of_frame(turns[peer]), Time::MAX).unwrap();
        worlds[peer].now()
    });
}

#[test]
fn leaving_goes_back_to_the_last_frame_that_both_peers_agree_on() {
    let [mut stayer, mut quitter] = peers_on_loopback::<Word>();
    let mut world = scribes_world();
    let mut quitters_world = scribes_world();
    for word in 0..40 {
        stayer.send(stamp(0, word), Word(word));
        quitter.send(stamp(1, word), Word(word));
    }
    // The quitter stops after 12 frames, and the stayer guesses on.
    let mut effects = Vec::new();
    let began = Instant::now();
    while world.now() < end_of_frame(13) || quitters_world.now() < end_of_frame(12) {
        assert!(began.elapsed() < Duration::from_secs(60), "it is stuck at {}", world.now());
        let next_frame = Rate::hz(60).next_after(quitters_world.now()).min(end_of_frame(12));
        quitter.advance_to(&mut quitters_world, next_frame, Time::MAX).unwrap();
        let next_frame = Rate::hz(60).next_after(world.now());
        effects.extend(stayer.advance_to(&mut world, next_frame, Time::MAX).unwrap());
    }
    effects.extend(stayer.leave(&mut world).unwrap());
    assert!((end_of_frame(10)..=end_of_frame(12)).contains(&world.now()), "{}", world.now());

    let mut plain = scribes_world();
    for (player, word) in (0..40).flat_map(|word| [(0, word), (1, word)]) {
        plain.door().source(player).broadcast(stamp(player, word), Word(word));
    }
    plain.advance_to(world.now()).unwrap();
    assert_eq!(world.digest(), plain.digest());
    let heard: Vec<Line> = effects.iter().map(|effect| *effect.get().unwrap()).collect();
    assert_eq!(heard, plain.take_effects().map(|effect| *effect.get().unwrap()).collect::<Vec<Line>>());
}

/// Plays `duel` as two processes, each with its own journal, and returns their reports.
fn duel_between(duel: &Example, peers: &str, seconds: f64) -> [Value; 2] {
    let start = |player| {
        duel.start(&format!("--seconds {seconds} --player {player} --peers {peers} --record {player}"))
    };
    [0, 1].map(start).map(report_of)
}

#[test]
fn two_processes_duel_to_one_digest_and_either_journal_replays_it() {
    let duel = Example::new("duel", "");
    let [a, b] = free_addresses("127.0.0.1").unwrap();
    let [first, second] = duel_between(&duel, &format!("{a} {b}"), 3.0);
    let wounds: u64 = first["wounds"].as_array().unwrap().iter().filter_map(Value::as_u64).sum();
    assert!(wounds > 0, "{first}");

    // A replay opens no port, so it does not mind that this one is taken.
    let _taken = UdpSocket::bind(a);
    let replays = [0, 1].map(|player| duel.run(&format!("--replay {player} --player 0 --peers {a} {b}")));
    for report in [&first, &second].into_iter().chain(&replays) {
        assert_eq!(report["digest"], first["digest"]);
        assert_eq!(report["hits_heard"], wounds);
    }
}

#[test]
fn peers_play_by_name_and_over_ipv6() {
    let duel = Example::new("duel", "");
    let [a, b] = free_addresses("127.0.0.1").unwrap();
    let [first, second] = duel_between(&duel, &format!("localhost:{} localhost:{}", a.port(), b.port()), 0.5);
    assert_eq!(first["digest"], second["digest"]);

    let ipv6 = free_addresses("::1").map_err(|error| format!("there is no IPv6 loopback: {error}"));
    let Some([a, b]) = needs::or_skip(ipv6) else { return };
    for report in duel_between(&duel, &format!("{a} {b}"), 0.5) {
        assert_eq!(report["digest"], first["digest"]);
    }
}

#[test]
fn peers_that_cannot_meet_are_refused_at_once() {
    let refusal = |players: [&str; 2]| {
        resolve(&players).and_then(|addresses| Netplay::<Word>::udp(0, &addresses)).unwrap_err().to_string()
    };
    assert!(refusal(["127.0.0.1:7000", "[::1]:7001"]).contains("give them all one kind"));
    assert!(refusal(["127.0.0.1:7000", "127.0.0.1:7000"]).contains("two players are at 127.0.0.1:7000"));
    assert!(refusal(["127.0.0.1", "127.0.0.1:7001"]).contains("`127.0.0.1` is not an address"));
}

/// Linux has a whole range of loopback addresses. A socket on every interface would take the port on all of them.
#[cfg(target_os = "linux")]
#[test]
fn loopback_peers_listen_only_on_loopback() {
    let addresses = free_addresses("127.0.0.1").unwrap();
    let _peer = Netplay::<Word>::udp(0, &addresses).unwrap();
    assert!(UdpSocket::bind(addresses[0]).is_err());
    assert!(UdpSocket::bind(("127.0.0.2", addresses[0].port())).is_ok());
}

#[test]
fn when_a_peer_vanishes_the_other_writes_its_save_and_its_journal() {
    let duel = Example::new("duel", "");
    let [a, b] = free_addresses("127.0.0.1").unwrap();
    let common = format!("--seconds 500 --peers {a} {b}");
    let stayer = duel.start(&format!("{common} --player 0 --record journal --save save"));
    let mut quitter = duel.start(&format!("{common} --player 1"));
    let header = duel.wait_for_file("journal", 0);
    duel.wait_for_file("journal", header + 1000);
    quitter.kill().unwrap();
    quitter.wait().unwrap();

    assert!(refusal_of(stayer).contains(&format!("the peer at {b} has gone")));
    let saved_at = Save::read(duel.path("save")).unwrap().time();
    assert!(saved_at > Time::ZERO);
    let saved = duel.digest(&format!("--load save --seconds {:.9}", saved_at.as_secs_f64()));
    assert_eq!(duel.digest("--replay journal"), saved);
}

/// Counts how often it is asked for packets, and has none.
struct Deaf(Arc<AtomicU32>);

impl NonBlockingSocket<SocketAddr> for Deaf {
    fn send_to(&mut self, _: &Message, _: &SocketAddr) {}

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        self.0.fetch_add(1, Relaxed);
        Vec::new()
    }
}

#[test]
fn a_paused_peer_goes_on_answering() {
    let polls = Arc::new(AtomicU32::new(0));
    let net = Netplay::over(Deaf(Arc::clone(&polls)), 0, &free_addresses("127.0.0.1").unwrap()).unwrap();
    let mut rig = Rig::new(Game::new("paused").still_when(|_| true).online(net), "");
    rig.signal(Signal::Control(Control::Pause)).run_until(Duration::from_secs(1));
    assert!(polls.load(Relaxed) >= 60, "{polls:?}");
    assert_eq!(rig.session.world().now(), Time::ZERO);
}

#[test]
fn an_online_game_with_a_chore_is_refused() {
    let chore = Chore::new(Knob::new("bake", [1.0]), |_, _| || 1_u32);
    let game = Game::new("bakery").chore(chore).online(Netplay::sync_test().unwrap());
    let error = game.start(Options::default(), Clock::real()).unwrap_err().to_string();
    assert!(error.contains("online cannot have chores"), "{error}");
}
