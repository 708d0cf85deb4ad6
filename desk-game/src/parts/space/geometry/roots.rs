//! When a path reaches a line or a circle.
//!
//! A contact is the first moment at which the gap is at most zero and shrinking. So things that overlap
//! may part, and go no deeper. All times are in seconds from the path's start.

use glam::DVec2;

use super::Path;

/// The first contact for the gap `gap + speed t + pull t² / 2`.
#[inline]
pub fn first_on_line(gap: f64, speed: f64, pull: f64) -> Option<f64> {
    let discriminant = speed * speed - 2.0 * pull * gap;
    if speed >= 0.0 {
        return (pull < 0.0).then(|| (speed + discriminant.max(0.0).sqrt()) / -pull);
    }
    if gap <= 0.0 {
        return Some(0.0);
    }
    (discriminant >= 0.0).then(|| 2.0 * gap / (discriminant.sqrt() - speed))
}

/// The first contact, up to `limit`, with the circle of radius `reach` around the origin.
#[inline]
pub fn first_within(path: &Path, reach: f64, limit: f64) -> Option<f64> {
    first_within_before(path, reach, limit, limit)
}

/// Like [`first_within`], but may give `None` for a contact after `useful`. That saves work, and changes no
/// bit of any other answer.
#[inline]
pub fn first_within_before(path: &Path, reach: f64, limit: f64, useful: f64) -> Option<f64> {
    let Path { at, velocity, acceleration, .. } = *path;
    if acceleration == DVec2::ZERO {
        return first_in_straight_line(at, velocity, reach).filter(|&t| t <= limit);
    }
    // The distance is at least its part along the present line of sight, which is a parabola.
    let distance = at.length();
    let soonest = first_on_line(distance * (distance - reach), at.dot(velocity), at.dot(acceleration));
    if distance > reach && soonest.is_none_or(|t| t > limit.min(useful)) {
        return None;
    }
    first_of_quartic(path, reach, 1.0, limit)
}

#[inline]
fn first_in_straight_line(at: DVec2, velocity: DVec2, reach: f64) -> Option<f64> {
    let parting = at.dot(velocity);
    let miss = at.perp_dot(velocity);
    // This form of the discriminant keeps its precision for a small disc that is far away.
    let discriminant = velocity.length_squared() * reach * reach - miss * miss;
    let gap = at.length_squared() - reach * reach;
    if parting >= 0.0 || (discriminant <= 0.0 && gap > 0.0) {
        return None;
    }
    Some(if gap <= 0.0 { 0.0 } else { gap / (discriminant.sqrt() - parting) })
}

/// The first moment, up to `limit`, at which the path is at least `reach` from the origin and receding.
pub fn first_beyond(path: &Path, reach: f64, limit: f64) -> Option<f64> {
    let furthest =
        path.at.length() + (path.velocity.length() + 0.5 * path.acceleration.length() * limit) * limit;
    if path.is_still() || furthest < reach {
        return None;
    }
    first_of_quartic(path, reach, -1.0, limit)
}

/// The squared distance is a quartic in time. Between the roots of its second derivative its slope has at
/// most one root, so each such stretch has at most one part in which the gap shrinks. `sign` is 1 for a gap
/// outside the circle, and -1 for a gap inside.
fn first_of_quartic(path: &Path, reach: f64, sign: f64, limit: f64) -> Option<f64> {
    let Path { at, velocity, acceleration, .. } = *path;
    let velocity_at = |t: f64| velocity + acceleration * t;
    let gap = |t: f64| 0.5 * sign * (path.after(t).length_squared() - reach * reach);
    let slope = |t: f64| sign * path.after(t).dot(velocity_at(t));
    let curvature = |t: f64| sign * (velocity_at(t).length_squared() + path.after(t).dot(acceleration));

    let a = 1.5 * acceleration.length_squared();
    let b = 1.5 * velocity.dot(acceleration);
    let c = velocity.length_squared() + at.dot(acceleration);
    let spread = (b * b - a * c).sqrt();
    // A root that does not exist is NaN, which `min` leaves out.
    let ends = [(-b - spread) / a, (-b + spread) / a, limit].map(|t| t.min(limit));

    let mut from = 0.0;
    for to in ends {
        if to <= from && limit > 0.0 {
            continue;
        }
        let shrinking = match (slope(from) < 0.0, slope(to) < 0.0) {
            (true, true) => Some([from, to]),
            (true, false) => Some([from, solve(slope, curvature, to, from)]),
            (false, true) => Some([solve(slope, curvature, from, to), to]),
            (false, false) => None,
        };
        match shrinking {
            Some([first, _]) if gap(first) <= 0.0 => return Some(first),
            Some([first, last]) if gap(last) <= 0.0 => return Some(solve(gap, slope, first, last)),
            _ => from = to,
        }
    }
    None
}

/// Newton's method, kept between a time at which `value` is at least zero and one at which it is at most zero.
fn solve(value: impl Fn(f64) -> f64, slope: impl Fn(f64) -> f64, mut above: f64, mut below: f64) -> f64 {
    let mut t = above.min(below);
    for _ in 0..100 {
        let here = value(t);
        if here >= 0.0 {
            above = t;
        } else {
            below = t;
        }
        let guess = t - here / slope(t);
        let is_bracketed = (above.min(below)..=above.max(below)).contains(&guess);
        let previous = t;
        t = if is_bracketed { guess } else { above.midpoint(below) };
        if (t - previous).abs() <= 1e-14 * (1.0 + t) {
            break;
        }
    }
    t
}
