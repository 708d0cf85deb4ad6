//! A rapier world as an object.

use desk_game::prelude::*;
use desk_game::rigid::rapier2d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder, Vector};
use desk_game::rigid::{Order, Rigid, Touch};

#[derive(Clone, Serialize, Deserialize)]
struct Crate {
    height: f32,
    touched: Vec<Id>,
}

impl Object for Crate {
    fn define(kind: &mut Kind<Self>) {
        kind.on("touch", |this, touch: Touch, _| this.touched.extend(touch.began.then_some(touch.other)));
        kind.on("go", |_, (): (), cx| cx.despawn());
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        let body = RigidBodyBuilder::dynamic().translation(Vector::new(0.0, self.height));
        cx.send(cx.only::<Rigid>().unwrap(), Order::enter(body, ColliderBuilder::cuboid(0.5, 0.5)));
    }
}

#[test]
fn a_stack_settles_stops_being_sampled_and_wakes_when_a_crate_goes() {
    let digests = [(); 2].map(|()| {
        let (mut world, mut physics) =
            (World::builder().kind::<Rigid>().kind::<Crate>().build().unwrap(), PhysicsWorld::new());
        physics.insert_collider(ColliderBuilder::cuboid(9.0, 1.0).translation(Vector::NEG_Y), None);
        let rigid = world.spawn(Rigid::new(physics, Rate::hz(60))).unwrap();
        let [low, high] =
            [1.0, 2.5].map(|height| world.spawn(Crate { height, touched: Vec::new() }).unwrap());
        for (seconds, height) in [(10, 1.5), (20, 0.5)] {
            world.advance_to(Time::from_secs(seconds)).unwrap();
            let body = world.get::<Rigid>(rigid).unwrap().body(high).unwrap();
            assert!((body.translation().y - height).abs() < 0.02, "{body:?}");
            assert_eq!(world.next_deadline(), None);
            world.door().send(low, world.now(), ());
        }
        assert_eq!(world.get::<Crate>(high).unwrap().touched, [low, rigid]);
        world.digest()
    });
    assert_eq!(digests[0], digests[1]);
}
