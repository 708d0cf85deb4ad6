//! Rollback between peers on loopback.

use std::collections::VecDeque;
use std::net::{SocketAddr, UdpSocket};
use std::process::Stdio;
use std::time::Instant;

use desk_game::Random;
use desk_game::net::ggrs::{Message, NonBlockingSocket};
use desk_game::net::{Input, Netplay};
use desk_game::prelude::*;

use crate::runtime::window::{game, outcome};

/// Loses a fifth of what it is given, and holds the rest back for 30 ms.
struct Lossy(UdpSocket, Random, VecDeque<(Instant, Vec<u8>, SocketAddr)>);

impl NonBlockingSocket<SocketAddr> for Lossy {
    fn send_to(&mut self, message: &Message, to: &SocketAddr) {
        if self.1.draw(Chance(0.8)) {
            self.2.push_back((
                Instant::now() + Duration::from_millis(30),
                serde_json::to_vec(message).unwrap(),
                *to,
            ));
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        while let Some((_, bytes, to)) = self.2.pop_front_if(|held| held.0 <= Instant::now()) {
            self.0.send_to(&bytes, to).unwrap();
        }
        let mut buffer = vec![0; 1 << 16];
        std::iter::from_fn(|| {
            self.0
                .recv_from(&mut buffer)
                .ok()
                .map(|(len, from)| (from, serde_json::from_slice(&buffer[..len]).unwrap()))
        })
        .collect()
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Word(u32);

impl Input for Word {}

/// Emits each word with its player, its place in the frame and all that came before.
#[derive(Clone, Serialize, Deserialize)]
struct Scribe(u32);

impl Object for Scribe {
    fn define(kind: &mut Kind<Self>) {
        kind.on("word", |scribe, Word(word), cx| {
            scribe.0 = scribe.0.wrapping_mul(31).wrapping_add(word);
            cx.emit((cx.sender().source().unwrap(), word, cx.now(), scribe.0));
        });
    }
}

type Line = (u16, u32, Time, u32);

fn stamp(player: u16, word: u32) -> Time {
    Time::from_nanos(23_456_789 * u64::from(word + 1) + 1000 * u64::from(player))
}

fn play(mut net: Netplay<Word>, player: u16) -> (desk_game::Digest, Vec<Line>, u64) {
    let (mut world, end) = (World::builder().kind::<Scribe>().build().unwrap(), Time::from_secs(1));
    world.spawn(Scribe(0)).unwrap();
    (0..40).for_each(|word| net.send(stamp(player, word), Word(word)));
    let effects = net.finish(&mut world, end).unwrap();
    (world.digest(), effects.iter().map(|effect| *effect.get().unwrap()).collect(), net.rollbacks())
}

#[test]
fn with_delay_and_loss_both_peers_end_alike_and_hear_each_effect_once() {
    let sockets = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    let addresses = sockets.each_ref().map(|socket| socket.local_addr().unwrap());
    let peers: Vec<_> = (0..)
        .zip(sockets)
        .map(|(player, socket): (u16, _)| {
            socket.set_nonblocking(true).unwrap();
            let net = Netplay::over(
                Lossy(socket, Random::new(player.into()), VecDeque::new()),
                player.into(),
                &addresses,
            )
            .unwrap();
            std::thread::spawn(move || play(net, player))
        })
        .collect();
    let ends: Vec<_> = peers.into_iter().map(|peer| peer.join().unwrap()).collect();
    assert_eq!((ends[0].0, &ends[0].1), (ends[1].0, &ends[1].1));
    let expected = (0..40).flat_map(|word| [0, 1].map(|player| (player, word, stamp(player, word))));
    assert!(ends[0].1.iter().map(|line| (line.0, line.1, line.2)).eq(expected));
    assert!(ends[0].2 + ends[1].2 > 0);
}

#[test]
fn ggrs_own_sync_test_passes_and_repeats_no_effect() {
    let (_, lines, rollbacks) = play(Netplay::sync_test().unwrap(), 0);
    assert!(lines.iter().map(|line| line.1).eq(0..40) && rollbacks > 50);
}

#[test]
fn two_processes_duel_to_one_digest() {
    let [a, b] =
        [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap()).map(|socket| socket.local_addr().unwrap());
    let start = |player| {
        game("duel", &format!("--headless --json --seconds 3 --player {player} --peers {a} {b}"))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
    };
    let [first, second] =
        [0, 1].map(start).map(|child| outcome(child.unwrap().wait_with_output().unwrap()).0);
    let wounds: u64 = first["wounds"].as_array().unwrap().iter().filter_map(serde_json::Value::as_u64).sum();
    assert!(first["digest"] == second["digest"] && wounds > 0, "{first} against {second}");
    assert_eq!([&first["hits_heard"], &second["hits_heard"]], [wounds; 2]);
}
