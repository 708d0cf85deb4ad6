// One substep of the wave. `cpu/row.rs` is its twin, and `layer.rs` explains the memories.

struct Constants {
    width: u32,
    height: u32,
    courant_squared: f32,
    tiny: f32,
    steps: u32,
    sources: u32,
    probes: u32,
    unused: u32,
    weights: array<vec4<f32>, 48>,
}

@group(0) @binding(0) var<uniform> constants: Constants;
@group(0) @binding(1) var<storage, read> now: array<f32>;
@group(0) @binding(2) var<storage, read_write> next: array<f32>;
@group(0) @binding(3) var<storage, read> sides: array<vec2<u32>>;
@group(0) @binding(4) var<storage, read_write> memory: array<f32>;
@group(1) @binding(0) var<uniform> substep: vec4<u32>;
@group(1) @binding(1) var<storage, read> cells: array<u32>;
// The sources' amounts, then the probes' values.
@group(1) @binding(2) var<storage, read_write> values: array<f32>;

const LAYER = 16u;
// WIDE, HIGH and TILE, the sides of the workgroups, are put before this text.

fn flush(value: f32) -> f32 {
    return select(value, 0.0, abs(value) < constants.tiny);
}

fn weight(end: u32, which: u32, cell: u32) -> f32 {
    return constants.weights[(end * 6u + which) * 4u + cell / 4u][cell % 4u];
}

fn remember(at: u32, end: u32, which: u32, cell: u32, difference: f32) -> f32 {
    let index = at + which * LAYER;
    let value = flush(weight(end, 2u * which, cell) * memory[index] + weight(end, 2u * which + 1u, cell) * difference);
    memory[index] = value;
    return value;
}

fn absorb(at: u32, end: u32, cell: u32, low: f32, high: f32) -> f32 {
    let extra = remember(at, end, 1u, cell, high) - remember(at, end, 0u, cell, low);
    return extra + remember(at, end, 2u, cell, (high - low) + extra);
}

// `neighbours` are left, right, above and below.
fn update(x: u32, y: u32, here: f32, neighbours: vec4<f32>) {
    let index = y * constants.width + x;
    let block = sides[index / LAYER] >> vec2(x % LAYER);
    let closed = (vec4(block.x, block.x >> 16u, block.y, block.y >> 16u) & vec4(1u)) == vec4(1u);
    let around = select(neighbours, vec4(here), closed);
    var laplacian = ((around.x + around.y) + (around.z + around.w)) - 4.0 * here;
    if x < LAYER || x >= constants.width - LAYER {
        let end = u32(x >= LAYER);
        let at = (2u * y + end) * 3u * LAYER + x % LAYER;
        laplacian += absorb(at, end, x % LAYER, here - around.x, around.y - here);
    }
    if y < LAYER || y >= constants.height - LAYER {
        let end = u32(y >= LAYER);
        let cell = y - end * (constants.height - LAYER);
        let row = 2u * constants.height + (end * LAYER + cell) * (constants.width / LAYER);
        laplacian += absorb((row + x / LAYER) * 3u * LAYER + x % LAYER, end, cell, here - around.z, around.w - here);
    }
    next[index] = select(flush((2.0 * here - next[index]) + constants.courant_squared * laplacian), 0.0, all(closed));
}

// A coordinate below zero wraps around, and so is off the grid too.
fn value_at(x: u32, y: u32) -> f32 {
    if x >= constants.width || y >= constants.height {
        return 0.0;
    }
    return now[y * constants.width + x];
}

@compute @workgroup_size(WIDE, HIGH)
fn plain(@builtin(global_invocation_id) id: vec3<u32>) {
    let x = id.x;
    let y = id.y;
    if x < constants.width && y < constants.height {
        let around = vec4(value_at(x - 1u, y), value_at(x + 1u, y), value_at(x, y - 1u), value_at(x, y + 1u));
        update(x, y, value_at(x, y), around);
    }
}

// A workgroup's cells, with a border of one.
const PITCH = TILE + 2u;
var<workgroup> tile: array<f32, PITCH * PITCH>;

@compute @workgroup_size(TILE, TILE)
fn tiled(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_id) local: vec3<u32>) {
    let corner = id.xy - local.xy - 1u;
    for (var at = local.y * TILE + local.x; at < PITCH * PITCH; at += TILE * TILE) {
        tile[at] = value_at(corner.x + at % PITCH, corner.y + at / PITCH);
    }
    workgroupBarrier();
    if id.x < constants.width && id.y < constants.height {
        let at = (local.y + 1u) * PITCH + local.x + 1u;
        update(id.x, id.y, tile[at], vec4(tile[at - 1u], tile[at + 1u], tile[at - PITCH], tile[at + PITCH]));
    }
}

@compute @workgroup_size(WIDE)
fn inject(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < constants.sources {
        next[cells[id.x]] += values[id.x * constants.steps + substep.x];
    }
}

@compute @workgroup_size(WIDE)
fn listen(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < constants.probes {
        let tap = constants.sources + id.x;
        values[tap * constants.steps + substep.x] = next[cells[tap]];
    }
}
