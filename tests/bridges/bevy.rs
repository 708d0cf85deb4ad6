//! A world in a headless Bevy app.

use bevy_app::App;
use bevy_ecs::message::Messages;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::components::Transform;
use desk_game::bevy::{Desk, DeskPlugin, Emitted, Input, Mirrors};
use desk_game::prelude::*;

#[derive(Clone, Serialize, Deserialize)]
struct Rocket {
    body: Body,
}

impl Object for Rocket {
    fn define(kind: &mut Kind<Self>) {
        kind.on("launch", |rocket, speed: f64, cx| {
            rocket.body.set_velocity(speed * DVec2::X, cx);
            cx.after(Duration::from_millis(105), ());
        });
        kind.on("burst", |_, (), cx| {
            cx.emit("boom");
            cx.despawn();
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.body.enter(cx);
    }
}

/// Runs some frames. Returns each mirrored object with its entity's x, in millimetres.
fn run(app: &mut App, frames: u32) -> Vec<(Id, f32)> {
    for _ in 0..frames {
        app.update();
    }
    let mut entities = app.world_mut().query::<(&Mirrors, &Transform)>();
    let mut places = Vec::new();
    for (mirrors, transform) in entities.iter(app.world()) {
        places.push((mirrors.0, (transform.translation.x * 1e3).round()));
    }
    places.sort_by_key(|(id, _)| *id);
    places
}

#[test]
fn the_plugin_passes_time_and_input_in_and_effects_and_transforms_out() {
    let mut world = World::builder().kind::<Space>().kind::<Rocket>().build().unwrap();
    world.spawn(Space::new()).unwrap();
    let [first, second] =
        [0.0, 5.0].map(|y| world.spawn(Rocket { body: Body::new(Disc::new(dvec2(0.0, y), 1.0)) }).unwrap());
    let place = |Rocket { body }: &Rocket, world: &World| {
        Transform::from_translation(body.position(world).as_vec2().extend(0.0))
    };
    let mut app = App::new();
    app.add_plugins((TimePlugin, DeskPlugin::new(world).input::<f64>().effect::<&str>().mirror(place)));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(20)));

    assert_eq!(run(&mut app, 3), [(first, 0.0), (second, 0.0)]);
    app.world_mut().write_message(Input::to(first, 10.0));
    assert_eq!(run(&mut app, 5), [(first, 1000.0), (second, 0.0)]);
    assert_eq!(run(&mut app, 1), [(second, 0.0)]);
    let booms: Vec<_> = app
        .world_mut()
        .resource_mut::<Messages<Emitted<&str>>>()
        .drain()
        .map(|boom| (boom.time, boom.emitter, boom.value))
        .collect();
    assert_eq!(booms, [(Time::from_nanos(145_000_001), first, "boom")]);

    app.world_mut().resource_mut::<bevy_time::Time<bevy_time::Virtual>>().pause();
    run(&mut app, 9);
    assert_eq!(app.world_mut().resource_mut::<Desk>().world().now(), Time::from_millis(160));
}
