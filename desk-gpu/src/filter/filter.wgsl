// One pass of a filter, along one axis. `program.rs` puts the sizes of the workgroups before this text.

struct Settings {
    width: u32,
    height: u32,
    // 0 filters along the rows, and 1 down the columns.
    axis: u32,
    is_rectified: u32,
    first_weight: u32,
    weight_count: u32,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var<storage, read> weights: array<f32>;
@group(0) @binding(2) var<storage, read> values: array<f32>;
@group(0) @binding(3) var<storage, read_write> filtered: array<f32>;

// The value that weight number `tap` multiplies, in the sum for `cell`.
fn value_for(cell: vec2<u32>, tap: u32) -> f32 {
    let direction = vec2(i32(1u - settings.axis), i32(settings.axis));
    let offset = direction * (i32(tap) - i32(settings.weight_count / 2u));
    let last = vec2(i32(settings.width), i32(settings.height)) - 1;
    let at = vec2<u32>(clamp(vec2<i32>(cell) + offset, vec2(0), last));
    let value = values[at.y * settings.width + at.x];
    return select(value, abs(value), settings.is_rectified == 1u);
}

fn store(cell: vec2<u32>, sum: f32) {
    if cell.x < settings.width && cell.y < settings.height {
        filtered[cell.y * settings.width + cell.x] = sum;
    }
}

@compute @workgroup_size(PLAIN_WIDTH, PLAIN_HEIGHT)
fn plain(@builtin(global_invocation_id) id: vec3<u32>) {
    var sum = 0.0;
    for (var tap = 0u; tap < settings.weight_count; tap++) {
        sum += weights[settings.first_weight + tap] * value_for(id.xy, tap);
    }
    store(id.xy, sum);
}

// Two tiles, one after the other along the axis. Together they serve `FILTER_SIDE` weights at a time.
var<workgroup> tiles: array<f32, 2u * FILTER_SIDE * FILTER_SIDE>;

@compute @workgroup_size(FILTER_SIDE, FILTER_SIDE)
fn tiled(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_id) local: vec3<u32>) {
    let is_down = settings.axis == 1u;
    let row_length = select(2u * FILTER_SIDE, FILTER_SIDE, is_down);
    let step_along_axis = select(1u, row_length, is_down);
    let own = local.y * row_length + local.x;
    var sum = 0.0;
    for (var base = 0u; base < settings.weight_count; base += FILTER_SIDE) {
        tiles[own] = value_for(id.xy, base);
        tiles[own + FILTER_SIDE * step_along_axis] = value_for(id.xy, base + FILTER_SIDE);
        workgroupBarrier();
        let taps = min(FILTER_SIDE, settings.weight_count - base);
        for (var tap = 0u; tap < taps; tap++) {
            sum += weights[settings.first_weight + base + tap] * tiles[own + tap * step_along_axis];
        }
        workgroupBarrier();
    }
    store(id.xy, sum);
}
