//! Shapes and poses as a save holds them, apart from rapier's own types.

use rapier2d::parry::shape::{
    Compound, CompoundFlags, HeightField, Polyline, PolylineFlags, TriMeshFlags, TypedShape,
};
use rapier2d::prelude::{Pose, Rotation, SharedShape, Vector};
use serde::{Deserialize, Serialize};

pub(super) type Point = [f32; 2];

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct SavedPose {
    at: Point,
    cos: f32,
    sin: f32,
}

impl SavedPose {
    pub fn of(pose: &Pose) -> Self {
        Self { at: pose.translation.into(), cos: pose.rotation.re, sin: pose.rotation.im }
    }

    pub fn build(self) -> Pose {
        Pose::from_parts(self.at.into(), Rotation { re: self.cos, im: self.sin })
    }
}

/// A `border` is the radius by which a shape is rounded, if it is.
#[derive(Serialize, Deserialize)]
pub(super) enum SavedShape {
    Ball { radius: f32 },
    Cuboid { half_size: Point, border: Option<f32> },
    Capsule { ends: [Point; 2], radius: f32 },
    Segment { ends: [Point; 2] },
    Triangle { corners: [Point; 3], border: Option<f32> },
    Polygon { corners: Vec<Point>, border: Option<f32> },
    HalfSpace { normal: Point },
    Polyline { points: Vec<Point>, segments: Vec<[u32; 2]>, flags: u8 },
    Mesh { points: Vec<Point>, triangles: Vec<[u32; 3]>, flags: u16 },
    HeightField { heights: Vec<f32>, scale: Point, gaps: Vec<usize> },
    Compound { parts: Vec<(SavedPose, SavedShape)>, flags: u8 },
}

fn points(vectors: &[Vector]) -> Vec<Point> {
    vectors.iter().map(Vector::to_array).collect()
}

fn vectors(points: &[Point]) -> Vec<Vector> {
    points.iter().copied().map(Vector::from).collect()
}

impl SavedShape {
    /// `None` for voxels and for a game's own shapes.
    pub fn of(shape: &SharedShape) -> Option<Self> {
        Some(match shape.as_typed_shape() {
            TypedShape::Ball(ball) => Self::Ball { radius: ball.radius },
            TypedShape::Cuboid(cuboid) => {
                Self::Cuboid { half_size: cuboid.half_extents.into(), border: None }
            }
            TypedShape::RoundCuboid(round) => Self::Cuboid {
                half_size: round.inner_shape.half_extents.into(),
                border: Some(round.border_radius),
            },
            TypedShape::Capsule(capsule) => Self::Capsule {
                ends: [capsule.segment.a.into(), capsule.segment.b.into()],
                radius: capsule.radius,
            },
            TypedShape::Segment(segment) => Self::Segment { ends: [segment.a.into(), segment.b.into()] },
            TypedShape::Triangle(triangle) => {
                Self::Triangle { corners: triangle.vertices().map(Point::from), border: None }
            }
            TypedShape::RoundTriangle(round) => Self::Triangle {
                corners: round.inner_shape.vertices().map(Point::from),
                border: Some(round.border_radius),
            },
            TypedShape::ConvexPolygon(polygon) => {
                Self::Polygon { corners: points(polygon.points()), border: None }
            }
            TypedShape::RoundConvexPolygon(round) => Self::Polygon {
                corners: points(round.inner_shape.points()),
                border: Some(round.border_radius),
            },
            TypedShape::HalfSpace(half) => Self::HalfSpace { normal: half.normal.into() },
            TypedShape::Polyline(line) => Self::Polyline {
                points: points(line.vertices()),
                segments: line.indices().to_vec(),
                flags: line.flags().bits(),
            },
            TypedShape::TriMesh(mesh) => Self::Mesh {
                points: points(mesh.vertices()),
                triangles: mesh.indices().to_vec(),
                flags: mesh.flags().bits(),
            },
            TypedShape::HeightField(field) => Self::HeightField {
                heights: field.heights().clone(),
                scale: field.scale().into(),
                gaps: (0..field.num_cells()).filter(|&cell| field.is_segment_removed(cell)).collect(),
            },
            TypedShape::Compound(compound) => {
                let mut parts = Vec::new();
                for (pose, part) in compound.shapes() {
                    parts.push((SavedPose::of(pose), Self::of(part)?));
                }
                Self::Compound { parts, flags: compound.flags().bits() }
            }
            TypedShape::Voxels(_) | TypedShape::Custom(_) => return None,
        })
    }

    /// `None` if the numbers do not describe a shape. Rapier would panic at those.
    pub fn build(&self) -> Option<SharedShape> {
        match self {
            &Self::Ball { radius } => Some(SharedShape::ball(radius)),
            &Self::Cuboid { half_size: [x, y], border } => Some(match border {
                Some(border) => SharedShape::round_cuboid(x, y, border),
                None => SharedShape::cuboid(x, y),
            }),
            &Self::Capsule { ends: [a, b], radius } => Some(SharedShape::capsule(a.into(), b.into(), radius)),
            &Self::Segment { ends: [a, b] } => Some(SharedShape::segment(a.into(), b.into())),
            &Self::Triangle { corners, border } => {
                let [a, b, c] = corners.map(Vector::from);
                Some(match border {
                    Some(border) => SharedShape::round_triangle(a, b, c, border),
                    None => SharedShape::triangle(a, b, c),
                })
            }
            Self::Polygon { corners, border: None } => {
                SharedShape::convex_polyline_unmodified(vectors(corners))
            }
            Self::Polygon { corners, border: Some(border) } => {
                SharedShape::round_convex_polyline(vectors(corners), *border)
            }
            &Self::HalfSpace { normal } => Some(SharedShape::halfspace(normal.into())),
            Self::Polyline { points, segments, flags } => {
                check_indices(segments.as_flattened(), points)?;
                let flags = PolylineFlags::from_bits_truncate(*flags);
                Some(SharedShape::new(Polyline::with_flags(vectors(points), Some(segments.clone()), flags)))
            }
            Self::Mesh { points, triangles, flags } => {
                check_indices(triangles.as_flattened(), points)?;
                let flags = TriMeshFlags::from_bits_truncate(*flags);
                SharedShape::trimesh_with_flags(vectors(points), triangles.clone(), flags).ok()
            }
            Self::HeightField { heights, scale, gaps } => build_height_field(heights, *scale, gaps),
            Self::Compound { parts, flags } => build_compound(parts, *flags),
        }
    }
}

fn check_indices(indices: &[u32], points: &[Point]) -> Option<()> {
    indices.iter().all(|&index| (index as usize) < points.len()).then_some(())
}

fn build_height_field(heights: &[f32], scale: Point, gaps: &[usize]) -> Option<SharedShape> {
    let cells = heights.len().saturating_sub(1);
    if cells == 0 || gaps.iter().any(|&gap| gap >= cells) {
        return None;
    }
    let mut field = HeightField::new(heights.to_vec(), scale.into());
    for &gap in gaps {
        field.set_segment_removed(gap, true);
    }
    Some(SharedShape::new(field))
}

fn build_compound(parts: &[(SavedPose, SavedShape)], flags: u8) -> Option<SharedShape> {
    let mut built = Vec::new();
    for (pose, part) in parts {
        let part = part.build().filter(|part| part.as_composite_shape().is_none())?;
        built.push((pose.build(), part));
    }
    let flags = CompoundFlags::from_bits_truncate(flags);
    (!built.is_empty()).then(|| SharedShape::new(Compound::with_flags(built, flags, None)))
}
