//! The two kinds of disc.

use desk_game::prelude::*;
use desk_game::sound::Cue;

/// A disc that notes when it came to rest. It does not listen for contacts, so they cost no messages.
#[derive(Clone, Serialize, Deserialize)]
pub struct Puck {
    /// Its disc.
    pub body: Body,
    pub(super) rested: Option<Time>,
}

impl Puck {
    /// A puck with this disc.
    pub fn new(disc: Disc) -> Self {
        Self { body: Body::new(disc), rested: None }
    }
}

impl Object for Puck {
    fn define(kind: &mut Kind<Self>) {
        kind.named("puck").on("rested", |puck, _: Rested, cx| {
            puck.rested = Some(cx.now());
            Cue::new("knock").volume(0.03).pitch(0.5).play(cx);
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.body.enter(cx);
    }
}

/// A disc that also notes the time of each contact.
#[derive(Clone, Serialize, Deserialize)]
pub struct Witness {
    body: Body,
    pub contacts: Vec<Time>,
    pub rested: Option<Time>,
}

impl Witness {
    pub fn new(disc: Disc) -> Self {
        Self { body: Body::new(disc), contacts: Vec::new(), rested: None }
    }
}

impl Object for Witness {
    fn define(kind: &mut Kind<Self>) {
        kind.named("witness").on("contact", |witness, contact: Contact, cx| {
            witness.contacts.push(cx.now());
            Cue::new("knock").volume((contact.speed() / 3.0).min(1.0)).play(cx);
        });
        kind.on("rested", |witness, _: Rested, cx| witness.rested = Some(cx.now()));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.body.enter(cx);
    }
}
