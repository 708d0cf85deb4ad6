//! When things touch. A contact is the first moment at which the gap is at most zero and shrinking, so
//! things that overlap may part, and go no deeper.

use glam::DVec2;

use super::path::Path;

/// The first such moment for the gap `gap + speed t + pull t² / 2`.
#[inline]
pub(super) fn first_on_line(gap: f64, speed: f64, pull: f64) -> Option<f64> {
    let discriminant = speed * speed - 2.0 * pull * gap;
    if speed < 0.0 {
        (gap <= 0.0 || discriminant >= 0.0)
            .then(|| if gap <= 0.0 { 0.0 } else { 2.0 * gap / (discriminant.sqrt() - speed) })
    } else {
        (pull < 0.0).then(|| (speed + discriminant.max(0.0).sqrt()) / -pull)
    }
}

/// The first such moment within `limit` seconds at which `path` comes within `reach` of the origin.
#[inline]
pub(super) fn first_within(path: &Path, reach: f64, limit: f64) -> Option<f64> {
    first_within_before(path, reach, limit, limit)
}

/// The same, but may give `None` for a moment after `useful`. That changes no bit of any other answer.
#[inline]
pub(super) fn first_within_before(path: &Path, reach: f64, limit: f64, useful: f64) -> Option<f64> {
    let Path { at, velocity, acceleration, .. } = *path;
    if acceleration == DVec2::ZERO {
        let (closing, squared, miss) = (at.dot(velocity), velocity.length_squared(), at.perp_dot(velocity));
        // This form keeps its precision for a small disc that is far away.
        let (discriminant, gap) =
            (squared * reach * reach - miss * miss, at.length_squared() - reach * reach);
        if closing >= 0.0 || (discriminant <= 0.0 && gap > 0.0) {
            return None;
        }
        return Some(if gap <= 0.0 { 0.0 } else { gap / (discriminant.sqrt() - closing) })
            .filter(|&t| t <= limit);
    }
    // The distance is at least its part along the present line of sight, which is a parabola.
    let distance = at.length();
    let soonest = first_on_line(distance * (distance - reach), at.dot(velocity), at.dot(acceleration));
    if distance > reach && soonest.is_none_or(|t| t > limit.min(useful)) {
        None
    } else {
        first_of_quartic(path, reach, 1.0, limit)
    }
}

/// The same for getting further than `reach`.
pub(super) fn first_beyond(path: &Path, reach: f64, limit: f64) -> Option<f64> {
    if path.is_still()
        || path.at.length() + (path.velocity.length() + 0.5 * path.acceleration.length() * limit) * limit
            < reach
    {
        return None;
    }
    first_of_quartic(path, reach, -1.0, limit)
}

/// Splits the time where the gap turns, and those turns where its slope does.
fn first_of_quartic(path: &Path, reach: f64, sign: f64, limit: f64) -> Option<f64> {
    let Path { at, velocity, acceleration, .. } = *path;
    let speed = |t: f64| velocity + acceleration * t;
    let gap = |t: f64| {
        (0.5 * sign * (path.after(t).length_squared() - reach * reach), sign * path.after(t).dot(speed(t)))
    };
    let slope = |t: f64| (gap(t).1, sign * (speed(t).length_squared() + path.after(t).dot(acceleration)));
    let (a, b, c) = (
        1.5 * acceleration.length_squared(),
        1.5 * velocity.dot(acceleration),
        velocity.length_squared() + at.dot(acceleration),
    );
    let spread = (b * b - a * c).sqrt();
    // A bend that is not there is NaN, which `min` leaves out.
    let ends = [(-b - spread) / a, (-b + spread) / a, limit].map(|t| t.min(limit));
    let mut from = 0.0;
    for to in ends {
        if to <= from && limit > 0.0 {
            continue;
        }
        let shrinking = match (slope(from).0 < 0.0, slope(to).0 < 0.0) {
            (true, true) => Some((from, to)),
            (true, false) => Some((from, solve(slope, to, from))),
            (false, true) => Some((solve(slope, from, to), to)),
            (false, false) => None,
        };
        match shrinking {
            Some((first, _)) if gap(first).0 <= 0.0 => return Some(first),
            Some((first, last)) if gap(last).0 <= 0.0 => return Some(solve(gap, first, last)),
            _ => from = to,
        }
    }
    None
}

/// Newton's method, kept between a time at which `value` is at least zero and one at which it is at most.
fn solve(value_and_slope: impl Fn(f64) -> (f64, f64), mut above: f64, mut below: f64) -> f64 {
    let mut t = above.min(below);
    for _ in 0..100 {
        let (value, slope) = value_and_slope(t);
        *if value >= 0.0 { &mut above } else { &mut below } = t;
        let guess = t - value / slope;
        let next = if (above.min(below)..=above.max(below)).contains(&guess) {
            guess
        } else {
            above.midpoint(below)
        };
        if (next - std::mem::replace(&mut t, next)).abs() <= 1e-14 * (1.0 + t) {
            break;
        }
    }
    t
}
