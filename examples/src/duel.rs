//! Two players over UDP, with rollback. A click throws a stone, and the recoil is the only way to move.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use desk_game::net::{Buttons, Netplay};
use desk_game::prelude::*;
use desk_game::{Options, Random, Result};

use crate::panel;

const ARENA: DVec2 = dvec2(16.0, 8.0);
const COLOURS: [Colour; 2] = [Colour::hex(0x4dabf7), Colour::hex(0xff922b)];

/// Two players over UDP. Start it twice: with --player 0 and with --player 1.
#[derive(Clone, Debug, clap::Args)]
pub struct Flags {
    /// Which of the two this is. Without it, one player practises under GGRS's sync test
    #[arg(long, value_name = "0|1", value_parser = clap::value_parser!(u16).range(..2))]
    player: Option<u16>,
    /// The address of each player, in order
    #[arg(long, value_name = "HOST:PORT", num_args = 2, default_values = ["127.0.0.1:7000", "127.0.0.1:7001"])]
    peers: Vec<SocketAddr>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Fighter {
    player: u16,
    body: Body,
    wounds: u32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Stone {
    player: u16,
    body: Body,
}

/// The effect of a hit.
struct Ouch;

#[derive(Clone, Serialize, Deserialize)]
struct Spent;

impl Fighter {
    fn throw(&mut self, press: Press, cx: &mut Context<Self>) {
        if cx.sender().source() != Some(self.player) || press.button != Button::MouseLeft {
            return;
        }
        let at = self.body.position(cx);
        let (way, own) = ((press.at - at).normalize_or(DVec2::X), 1 << self.player);
        let stone = Disc::new(at, 0.2).velocity(18.0 * way).material(Material::ELASTIC).layers(own, !own);
        cx.spawn(Stone { player: self.player, body: Body::new(stone) });
        self.body.push(-6.0 * way, cx);
    }
}

impl Object for Fighter {
    fn define(kind: &mut Kind<Self>) {
        kind.named("fighter").on("press", Self::throw).on("contact", |fighter, contact: Contact, cx| {
            if cx.is::<Stone>(contact.other) {
                fighter.wounds += 1;
                cx.despawn_other(contact.other);
                cx.emit(Ouch);
            }
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.body.enter(cx);
    }
}

impl Object for Stone {
    fn define(kind: &mut Kind<Self>) {
        kind.named("stone").on("spent", |_, Spent, cx| cx.despawn());
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.body.enter(cx);
        cx.after(Duration::from_secs(3), Spent);
    }
}

/// The game.
pub fn game(flags: Flags, options: &mut Options) -> Result<Game> {
    let player = flags.player.unwrap_or(0);
    let mut net = if flags.player.is_some() {
        Netplay::udp(player.into(), &flags.peers)?
    } else {
        Netplay::sync_test()?
    };
    // This script is outside the world, so that its clicks have to cross the network.
    let mut random = Random::new(options.seed ^ u64::from(player + 1) << 32);
    for click in (0..2400).filter(|_| options.headless) {
        let aim = dvec2(if player == 0 { 10.0 } else { -10.0 }, random.draw(-1.0..1.0));
        net.send(
            Time::from_nanos(250_000_000 * click + random.draw(0..250_000_000)),
            Buttons::Press(Press::new(Button::MouseLeft, aim)),
        );
    }
    let fighter = |player: u16| {
        let disc =
            Disc::new(dvec2(20.0 * f64::from(player) - 10.0, 0.0), 0.9).material(Material::new(0.8, 0.0));
        Fighter { player, body: Body::new(disc.layers(1 << player, !(1 << player))), wounds: 0 }
    };
    let heard = Arc::new(AtomicU32::new(0));
    let counted = Arc::clone(&heard);
    Ok(Game::new(format!("duel, player {player}"))
        .spawn(Space::new().wall(Wall::rect(-ARENA, ARENA)))
        .spawn(fighter(0))
        .spawn(fighter(1))
        .kind::<Stone>()
        .online(net)
        .lasts(Duration::from_secs(5))
        .on_effect(move |Ouch, _| _ = heard.fetch_add(1, Relaxed))
        .draw(draw)
        .report(move |view, report| {
            let wounds: Vec<_> = view.all::<Fighter>().map(|(_, fighter)| fighter.wounds).collect();
            report.set("wounds", wounds).set("hits_heard", counted.load(Relaxed));
            Ok(())
        }))
}

fn draw(view: &View, canvas: &mut Canvas) {
    canvas.background(Colour::hex(0x0a0f1a));
    canvas.look(Camera::showing(-ARENA - 1.5, ARENA + 1.5));
    canvas.rounded_rect(-ARENA, ARENA, 0.2, Colour::hex(0x18223a));
    for (_, Stone { player, body }) in view.all() {
        canvas.circle(body.position(view), body.radius(), COLOURS[usize::from(*player)]);
    }
    for (_, Fighter { player, body, wounds }) in view.all() {
        canvas.circle(body.position(view), body.radius(), COLOURS[usize::from(*player)]);
        canvas.text(wounds.to_string(), body.position(view), Text::new(Colour::BLACK).size(22.0).centred());
    }
    panel::draw(
        view,
        canvas,
        &[],
        if view.now() == Time::ZERO { "waiting for the other player" } else { "click: throw a stone" },
    );
}
