//! Two players over UDP, with rollback. A click throws a stone, and the recoil is the only way to move.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use desk_game::net::{self, Buttons, Netplay};
use desk_game::prelude::*;
use desk_game::sound::{Cue, Listener};
use desk_game::{Random, Result, Save};

use desk_examples::{panel, sounds};

const ARENA: DVec2 = dvec2(16.0, 8.0);
/// The attachment with which a loaded game goes on with the same script.
const SCRIPT_SEED: &str = "script seed";
const COLOURS: [Colour; 2] = [Colour::hex(0x4dabf7), Colour::hex(0xff922b)];

/// Two players over UDP. Start it twice: with --player 0 and with --player 1.
#[derive(Clone, Debug, clap::Args)]
pub struct Flags {
    /// Which of the two players this is. Without it, one player practises under GGRS's sync test
    #[arg(long, value_name = "0|1", value_parser = clap::value_parser!(u16).range(..2))]
    player: Option<u16>,
    /// The address of each player, in order: 192.168.1.5:7000, [::1]:7000 or localhost:7000
    #[arg(long, value_name = "HOST:PORT", num_args = 2, default_values = ["127.0.0.1:7000", "127.0.0.1:7001"])]
    peers: Vec<String>,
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

/// A body that collides with everything but the other bodies of the same player.
fn body_of(player: u16, disc: Disc) -> Body {
    let own_layer = 1 << player;
    Body::new(disc.layers(own_layer, !own_layer))
}

impl Fighter {
    fn new(player: u16) -> Self {
        let at = dvec2(20.0 * f64::from(player) - 10.0, 0.0);
        let disc = Disc::new(at, 0.9).material(Material::new(0.8, 0.0));
        Self { player, body: body_of(player, disc), wounds: 0 }
    }

    fn throw(&mut self, press: Press, cx: &mut Context<Self>) {
        if cx.sender().source() != Some(self.player) || press.button != Button::MouseLeft {
            return;
        }
        let at = self.body.position(cx);
        let way = (press.at - at).normalize_or(DVec2::X);
        let stone = Disc::new(at, 0.2).velocity(18.0 * way).material(Material::ELASTIC);
        cx.spawn(Stone { player: self.player, body: body_of(self.player, stone) });
        self.body.push(-6.0 * way, cx);
        Cue::new("throw").at(at).play(cx);
    }

    fn touch(&mut self, contact: Contact, cx: &mut Context<Self>) {
        if cx.is::<Stone>(contact.other) {
            self.wounds += 1;
            cx.despawn_other(contact.other);
            cx.emit(Ouch);
            Cue::new("hit").at(contact.point).play(cx);
        }
    }
}

impl Object for Fighter {
    fn define(kind: &mut Kind<Self>) {
        kind.named("fighter").on("press", Self::throw).on("contact", Self::touch);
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
    let hits_heard = Arc::new(AtomicU32::new(0));
    let hits_reported = Arc::clone(&hits_heard);
    let game = Game::new(format!("duel, player {player}"))
        .spawn(Space::new().wall(Wall::rect(-ARENA, ARENA)))
        .spawn(Fighter::new(0))
        .spawn(Fighter::new(1))
        .kind::<Stone>()
        .sound("throw", sounds::whoosh())
        .sound("hit", sounds::hurt())
        .listener(Listener::new(DVec2::ZERO, 10.0, 80.0))
        .lasts(Duration::from_secs(5))
        .on_effect(move |Ouch, _| {
            hits_heard.fetch_add(1, Relaxed);
        })
        .on_save(|world, save| Ok(save.attach(SCRIPT_SEED, &world.seed())?))
        .draw(draw)
        .report(move |view, report| {
            let wounds: Vec<_> = view.all::<Fighter>().map(|(_, fighter)| fighter.wounds).collect();
            report.set("wounds", wounds).set("hits_heard", hits_reported.load(Relaxed));
            Ok(())
        });
    // A journal holds both players' clicks, so a replay needs no port.
    if options.replay.is_some() {
        return Ok(game);
    }

    let mut net = match flags.player {
        Some(player) => Netplay::udp(player.into(), &net::resolve(&flags.peers)?)?,
        None => Netplay::sync_test()?,
    };
    if options.headless {
        queue_clicks(&mut net, player, options)?;
    }
    Ok(game.online(net))
}

/// The script: ten minutes of clicks at the other side. It is outside the world, so that its clicks have to
/// cross the network.
fn queue_clicks(net: &mut Netplay, player: u16, options: &Options) -> Result {
    const NANOS_PER_CLICK: u64 = 250_000_000;
    let mut played = Time::ZERO;
    let mut seed = options.seed;
    if let Some(path) = &options.load {
        let save = Save::read(path)?;
        played = save.time();
        seed = save.attachment(SCRIPT_SEED)?.unwrap_or(seed);
    }
    let mut random = Random::new(seed ^ (u64::from(player + 1) << 32));
    for click in 0..2400 {
        let aim = dvec2(if player == 0 { 10.0 } else { -10.0 }, random.draw(-1.0..1.0));
        let stamp = Time::from_nanos(NANOS_PER_CLICK * click + random.draw(0..NANOS_PER_CLICK));
        if stamp > played {
            net.send(stamp, Buttons::Press(Press::new(Button::MouseLeft, aim)));
        }
    }
    Ok(())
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
    let help = if view.now() == Time::ZERO { "waiting for the other player" } else { "click: throw a stone" };
    panel::draw(view, canvas, &[], help);
}
