//! Bodies, colliders and joints as a save holds them, apart from rapier's own structs.

use rapier2d::prelude::{
    ActiveCollisionTypes, ActiveEvents, CoefficientCombineRule, Collider, ColliderBuilder, GenericJoint,
    Group, InteractionGroups, InteractionTestMode, JointAxesMask, JointEnabled, LockedAxes, MassProperties,
    MotorModel, RigidBody, RigidBodyAdditionalMassProps, RigidBodyBuilder, RigidBodyType,
};
use serde::{Deserialize, Serialize};

use super::shape::{Point, SavedPose, SavedShape};

#[derive(Serialize, Deserialize)]
enum SavedMass {
    /// The centre and the inertia follow from the shape.
    Total(f32),
    Whole {
        total: f32,
        centre: Point,
        inertia: f32,
    },
}

impl SavedMass {
    fn of(mass: &MassProperties) -> Self {
        Self::Whole { total: mass.mass(), centre: mass.local_com.into(), inertia: mass.principal_inertia() }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedBody {
    motion: RigidBodyType,
    pose: SavedPose,
    velocity: Point,
    spin: f32,
    force: Point,
    torque: f32,
    linear_damping: f32,
    angular_damping: f32,
    gravity_scale: f32,
    /// On top of the colliders' mass.
    extra_mass: Option<SavedMass>,
    locked_axes: u8,
    dominance: i8,
    is_bullet: bool,
    can_sleep: bool,
    is_enabled: bool,
    user_data: u128,
}

impl SavedBody {
    pub fn of(body: &RigidBody) -> Self {
        let extra_mass = body.mass_properties().additional_local_mprops.as_deref().map(|extra| match extra {
            RigidBodyAdditionalMassProps::Mass(total) => SavedMass::Total(*total),
            RigidBodyAdditionalMassProps::MassProps(whole) => SavedMass::of(whole),
        });
        Self {
            motion: body.body_type(),
            pose: SavedPose::of(body.position()),
            velocity: body.linvel().into(),
            spin: body.angvel(),
            force: body.user_force().into(),
            torque: body.user_torque(),
            linear_damping: body.linear_damping(),
            angular_damping: body.angular_damping(),
            gravity_scale: body.gravity_scale(),
            extra_mass,
            locked_axes: body.locked_axes().bits(),
            dominance: body.dominance_group(),
            is_bullet: body.is_ccd_enabled(),
            can_sleep: body.activation().normalized_linear_threshold >= 0.0,
            is_enabled: body.is_enabled(),
            user_data: body.user_data,
        }
    }

    /// The body is awake, and falls asleep again by itself if it is at rest.
    pub fn build(&self) -> RigidBody {
        let builder = RigidBodyBuilder::new(self.motion)
            .pose(self.pose.build())
            .linvel(self.velocity.into())
            .angvel(self.spin)
            .linear_damping(self.linear_damping)
            .angular_damping(self.angular_damping)
            .gravity_scale(self.gravity_scale)
            .locked_axes(LockedAxes::from_bits_truncate(self.locked_axes))
            .dominance_group(self.dominance)
            .ccd_enabled(self.is_bullet)
            .can_sleep(self.can_sleep)
            .enabled(self.is_enabled)
            .user_data(self.user_data);
        let builder = match self.extra_mass {
            None => builder,
            Some(SavedMass::Total(total)) => builder.additional_mass(total),
            Some(SavedMass::Whole { total, centre, inertia }) => {
                builder.additional_mass_properties(MassProperties::new(centre.into(), total, inertia))
            }
        };
        let mut body = builder.build();
        body.add_force(self.force.into(), false);
        body.add_torque(self.torque, false);
        body
    }
}

#[derive(Serialize, Deserialize)]
struct SavedGroups {
    memberships: u32,
    filter: u32,
    test: InteractionTestMode,
}

impl SavedGroups {
    fn of(groups: InteractionGroups) -> Self {
        Self { memberships: groups.memberships.bits(), filter: groups.filter.bits(), test: groups.test_mode }
    }

    fn build(&self) -> InteractionGroups {
        InteractionGroups::new(
            Group::from_bits_retain(self.memberships),
            Group::from_bits_retain(self.filter),
            self.test,
        )
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedCollider {
    shape: SavedShape,
    /// Relative to the collider's body, if it has one.
    pose: SavedPose,
    mass: SavedMass,
    friction: f32,
    friction_rule: CoefficientCombineRule,
    restitution: f32,
    restitution_rule: CoefficientCombineRule,
    skin: f32,
    collision_groups: SavedGroups,
    solver_groups: SavedGroups,
    collision_types: u16,
    events: u32,
    is_sensor: bool,
    is_enabled: bool,
    user_data: u128,
}

impl SavedCollider {
    /// `None` if the collider's shape has no saved form.
    pub fn of(collider: &Collider) -> Option<Self> {
        Some(Self {
            shape: SavedShape::of(collider.shared_shape())?,
            pose: SavedPose::of(collider.position_wrt_parent().unwrap_or(collider.position())),
            mass: SavedMass::of(&collider.mass_properties()),
            friction: collider.friction(),
            friction_rule: collider.friction_combine_rule(),
            restitution: collider.restitution(),
            restitution_rule: collider.restitution_combine_rule(),
            skin: collider.contact_skin(),
            collision_groups: SavedGroups::of(collider.collision_groups()),
            solver_groups: SavedGroups::of(collider.solver_groups()),
            collision_types: collider.active_collision_types().bits(),
            events: collider.active_events().bits(),
            is_sensor: collider.is_sensor(),
            is_enabled: collider.is_enabled(),
            user_data: collider.user_data,
        })
    }

    /// `None` if the shape is damaged.
    pub fn build(&self) -> Option<Collider> {
        let builder = ColliderBuilder::new(self.shape.build()?)
            .position(self.pose.build())
            .friction(self.friction)
            .friction_combine_rule(self.friction_rule)
            .restitution(self.restitution)
            .restitution_combine_rule(self.restitution_rule)
            .contact_skin(self.skin)
            .collision_groups(self.collision_groups.build())
            .solver_groups(self.solver_groups.build())
            .active_collision_types(ActiveCollisionTypes::from_bits_truncate(self.collision_types))
            .active_events(ActiveEvents::from_bits_truncate(self.events))
            .sensor(self.is_sensor)
            .enabled(self.is_enabled)
            .user_data(self.user_data);
        let builder = match self.mass {
            SavedMass::Total(total) => builder.mass(total),
            SavedMass::Whole { total, centre, inertia } => {
                builder.mass_properties(MassProperties::new(centre.into(), total, inertia))
            }
        };
        Some(builder.build())
    }
}

/// A joint's limits and motor along x, along y or about its pivot.
#[derive(Serialize, Deserialize)]
struct SavedAxis {
    limits: [f32; 2],
    target_position: f32,
    target_velocity: f32,
    stiffness: f32,
    damping: f32,
    max_force: f32,
    model: MotorModel,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedJoint {
    frames: [SavedPose; 2],
    locked_axes: u8,
    limited_axes: u8,
    motor_axes: u8,
    coupled_axes: u8,
    axes: [SavedAxis; 3],
    natural_frequency: f32,
    damping_ratio: f32,
    has_contacts: bool,
    is_enabled: bool,
    user_data: u128,
}

impl SavedJoint {
    pub fn of(joint: &GenericJoint) -> Self {
        let axis = |index: usize| {
            let motor = &joint.motors[index];
            SavedAxis {
                limits: [joint.limits[index].min, joint.limits[index].max],
                target_position: motor.target_pos,
                target_velocity: motor.target_vel,
                stiffness: motor.stiffness,
                damping: motor.damping,
                max_force: motor.max_force,
                model: motor.model,
            }
        };
        Self {
            frames: [&joint.local_frame1, &joint.local_frame2].map(SavedPose::of),
            locked_axes: joint.locked_axes.bits(),
            limited_axes: joint.limit_axes.bits(),
            motor_axes: joint.motor_axes.bits(),
            coupled_axes: joint.coupled_axes.bits(),
            axes: std::array::from_fn(axis),
            natural_frequency: joint.softness.natural_frequency,
            damping_ratio: joint.softness.damping_ratio,
            has_contacts: joint.contacts_enabled,
            is_enabled: joint.enabled != JointEnabled::Disabled,
            user_data: joint.user_data,
        }
    }

    pub fn build(&self) -> GenericJoint {
        let [local_frame1, local_frame2] = self.frames.map(SavedPose::build);
        let mut joint = GenericJoint {
            local_frame1,
            local_frame2,
            locked_axes: JointAxesMask::from_bits_truncate(self.locked_axes),
            limit_axes: JointAxesMask::from_bits_truncate(self.limited_axes),
            motor_axes: JointAxesMask::from_bits_truncate(self.motor_axes),
            coupled_axes: JointAxesMask::from_bits_truncate(self.coupled_axes),
            contacts_enabled: self.has_contacts,
            user_data: self.user_data,
            ..GenericJoint::default()
        };
        joint.set_enabled(self.is_enabled);
        joint.softness.natural_frequency = self.natural_frequency;
        joint.softness.damping_ratio = self.damping_ratio;
        for (index, axis) in self.axes.iter().enumerate() {
            let [min, max] = axis.limits;
            joint.limits[index].min = min;
            joint.limits[index].max = max;
            let motor = &mut joint.motors[index];
            motor.target_pos = axis.target_position;
            motor.target_vel = axis.target_velocity;
            motor.stiffness = axis.stiffness;
            motor.damping = axis.damping;
            motor.max_force = axis.max_force;
            motor.model = axis.model;
        }
        joint
    }
}
