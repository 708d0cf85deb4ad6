// One pass of a filter, along one axis. The sides of the workgroups are put before this text.

struct Pass {
    width: u32,
    height: u32,
    stride: u32,
    first: u32,
    axis: u32,
    is_rectified: u32,
    first_weight: u32,
    weights: u32,
}

@group(0) @binding(0) var<uniform> job: Pass;
@group(0) @binding(1) var<storage, read> weights: array<f32>;
@group(0) @binding(2) var<storage, read> values: array<f32>;
@group(0) @binding(3) var<storage, read_write> filtered: array<f32>;

// The value that weight `tap` takes for `cell`.
fn value_for(cell: vec2<u32>, tap: u32) -> f32 {
    let along = vec2(i32(1u - job.axis), i32(job.axis)) * (i32(tap) - i32(job.weights / 2u));
    let at = vec2<u32>(clamp(vec2<i32>(cell) + along, vec2(0), vec2(i32(job.width), i32(job.height)) - 1));
    let value = values[job.first + at.y * job.stride + at.x];
    return select(value, abs(value), job.is_rectified == 1u);
}

fn store(cell: vec2<u32>, sum: f32) {
    if cell.x < job.width && cell.y < job.height {
        filtered[cell.y * job.width + cell.x] = sum;
    }
}

@compute @workgroup_size(WIDE, HIGH)
fn plain(@builtin(global_invocation_id) id: vec3<u32>) {
    var sum = 0.0;
    for (var tap = 0u; tap < job.weights; tap++) {
        sum += weights[job.first_weight + tap] * value_for(id.xy, tap);
    }
    store(id.xy, sum);
}

// Two tiles, one after the other along the axis. They serve a tile's length of weights at a time.
var<workgroup> tiles: array<f32, 2u * TILE * TILE>;

@compute @workgroup_size(TILE, TILE)
fn tiled(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_id) local: vec3<u32>) {
    let pitch = select(1u, TILE, job.axis == 1u);
    let own = local.y * select(2u * TILE, TILE, job.axis == 1u) + local.x;
    var sum = 0.0;
    for (var base = 0u; base < job.weights; base += TILE) {
        tiles[own] = value_for(id.xy, base);
        tiles[own + TILE * pitch] = value_for(id.xy, base + TILE);
        workgroupBarrier();
        for (var tap = 0u; tap < min(TILE, job.weights - base); tap++) {
            sum += weights[job.first_weight + base + tap] * tiles[own + tap * pitch];
        }
        workgroupBarrier();
    }
    store(id.xy, sum);
}
