// Substeps of the wave. `cpu/row.rs` is the twin of this file. `layer.rs` explains the memories, `tiling.rs`
// the tiles, and `taps.rs` the lists of sources and probes. `program.rs` puts the sizes of the workgroups
// before this text.
//
// Both forms work on quads, which are four cells side by side, and share all of their arithmetic.

const LAYER = 16u;

struct Settings {
    grid_size: vec2<u32>,
    courant_squared: f32,
    tiny: f32,
    batch_steps: u32,
    // The substeps of the batch that this dispatch takes. The plain form takes only the first.
    first_step: u32,
    end_step: u32,
    halo: u32,
    memory_start: u32,
    next_memory_start: u32,
    amounts_start: u32,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var<uniform> weights: array<vec4<f32>, 48>;
@group(0) @binding(2) var<storage, read> now: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read> before: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> next_now: array<vec4<f32>>;
// The same buffer by cell, for the plain form's sources and probes.
@group(0) @binding(4) var<storage, read_write> next_cells: array<f32>;
@group(0) @binding(5) var<storage, read_write> next_before: array<vec4<f32>>;
@group(0) @binding(6) var<storage, read_write> memories: array<vec4<f32>>;
@group(0) @binding(7) var<storage, read> sides: array<vec2<u32>>;
@group(0) @binding(8) var<storage, read> taps: array<u32>;
@group(0) @binding(9) var<storage, read_write> readings: array<f32>;

// ---- Quads ----

// The layer's memories along one axis.
struct Memory {
    low: vec4<f32>,
    high: vec4<f32>,
    both: vec4<f32>,
}

struct Quad {
    // The first cell. A coordinate below zero wraps around, and so is off the grid too.
    at: vec2<u32>,
    now: vec4<f32>,
    before: vec4<f32>,
    // Four bits each for the left, right, upper and lower sides of the cells. A set bit is a closed side.
    closed: u32,
    across: Memory,
    down: Memory,
}

fn is_on_grid(at: vec2<u32>) -> bool {
    return all(at < settings.grid_size);
}

fn is_in_layer(at: vec2<u32>, axis: u32) -> bool {
    return is_on_grid(at) && (at[axis] < LAYER || at[axis] >= settings.grid_size[axis] - LAYER);
}

fn quad_index(at: vec2<u32>) -> u32 {
    return (at.y * settings.grid_size.x + at.x) / 4u;
}

// Which of the two layers on `axis` holds a cell.
fn layer_end(at: vec2<u32>, axis: u32) -> u32 {
    return u32(at[axis] >= LAYER);
}

// A cell's position within its layer, along `axis`.
fn layer_cell(at: vec2<u32>, axis: u32) -> u32 {
    return at[axis] - layer_end(at, axis) * (settings.grid_size[axis] - LAYER);
}

fn memory_index(at: vec2<u32>, axis: u32, start: u32) -> u32 {
    var block = 2u * at.y + layer_end(at, 0u);
    if axis == 1u {
        let row = layer_end(at, 1u) * LAYER + layer_cell(at, 1u);
        block = 2u * settings.grid_size.y + row * (settings.grid_size.x / LAYER) + at.x / LAYER;
    }
    return (start + block * 3u * LAYER + at.x % LAYER) / 4u;
}

fn load_memory(at: vec2<u32>, axis: u32) -> Memory {
    if !is_in_layer(at, axis) {
        return Memory();
    }
    let index = memory_index(at, axis, settings.memory_start);
    return Memory(memories[index], memories[index + 4u], memories[index + 8u]);
}

fn store_memory(at: vec2<u32>, axis: u32, memory: Memory) {
    if is_in_layer(at, axis) {
        let index = memory_index(at, axis, settings.next_memory_start);
        memories[index] = memory.low;
        memories[index + 4u] = memory.high;
        memories[index + 8u] = memory.both;
    }
}

// `may_absorb` is always a constant. Where it is false, the layer's code and registers fall away.
fn load_quad(at: vec2<u32>, may_absorb: bool) -> Quad {
    var quad = Quad();
    quad.at = at;
    // A quad off the grid is solid, so it stays at zero.
    quad.closed = 0xffffu;
    if is_on_grid(at) {
        let index = quad_index(at);
        quad.now = now[index];
        quad.before = before[index];
        let block = sides[index / 4u] >> vec2(at.x % LAYER);
        let bits = vec4(block.x, block.x >> 16u, block.y, block.y >> 16u) & vec4(15u);
        quad.closed = bits.x | (bits.y << 4u) | (bits.z << 8u) | (bits.w << 12u);
    }
    if may_absorb {
        quad.across = load_memory(at, 0u);
        quad.down = load_memory(at, 1u);
    }
    return quad;
}

fn flush(value: vec4<f32>) -> vec4<f32> {
    return select(value, vec4(0.0), abs(value) < vec4(settings.tiny));
}

fn weight(at: vec2<u32>, axis: u32, which: u32) -> vec4<f32> {
    let cell = layer_cell(at, axis);
    let four = weights[(layer_end(at, axis) * 6u + which) * 4u + cell / 4u];
    if axis == 0u {
        return four;
    }
    return vec4(four[cell % 4u]);
}

// The memories after one more substep, in which the differences across the two sides are `low` and `high`.
fn remember(old: Memory, at: vec2<u32>, axis: u32, low: vec4<f32>, high: vec4<f32>) -> Memory {
    var memory: Memory;
    memory.low = flush(weight(at, axis, 0u) * old.low + weight(at, axis, 1u) * low);
    memory.high = flush(weight(at, axis, 2u) * old.high + weight(at, axis, 3u) * high);
    let difference = (high - low) + (memory.high - memory.low);
    memory.both = flush(weight(at, axis, 4u) * old.both + weight(at, axis, 5u) * difference);
    return memory;
}

// What the layer adds to the Laplacian along one axis.
fn absorption(memory: Memory) -> vec4<f32> {
    return (memory.high - memory.low) + memory.both;
}

// The lowest four bits, one for each cell.
fn lanes(bits: u32) -> vec4<bool> {
    return (vec4(bits) & vec4(1u, 2u, 4u, 8u)) != vec4(0u);
}

// The quad one substep later. `beside` holds the cell to its left and the cell to its right.
fn stepped(old: Quad, beside: vec2<f32>, upper: vec4<f32>, lower: vec4<f32>, may_absorb: bool) -> Quad {
    var quad = old;
    let here = old.now;
    let closed = old.closed;
    // A rigid wall mirrors the cell, so nothing flows through that side.
    let left = select(vec4(beside.x, here.xyz), here, lanes(closed));
    let right = select(vec4(here.yzw, beside.y), here, lanes(closed >> 4u));
    let above = select(upper, here, lanes(closed >> 8u));
    let below = select(lower, here, lanes(closed >> 12u));
    let is_solid = lanes(closed & (closed >> 4u) & (closed >> 8u) & (closed >> 12u));

    var laplacian = ((left + right) + (above + below)) - 4.0 * here;
    if may_absorb && is_in_layer(old.at, 0u) {
        quad.across = remember(old.across, old.at, 0u, here - left, right - here);
        laplacian += absorption(quad.across);
    }
    if may_absorb && is_in_layer(old.at, 1u) {
        quad.down = remember(old.down, old.at, 1u, here - above, below - here);
        laplacian += absorption(quad.down);
    }
    let next = flush((2.0 * here - old.before) + settings.courant_squared * laplacian);
    quad.now = select(next, vec4(0.0), is_solid);
    quad.before = here;
    return quad;
}

// ---- Sources and probes. `entry` is the index of a tap's first word. ----

fn amount(entry: u32, step: u32) -> f32 {
    return bitcast<f32>(taps[settings.amounts_start + taps[entry + 1u] * settings.batch_steps + step]);
}

fn report(entry: u32, step: u32, value: f32) {
    readings[taps[entry + 1u] * settings.batch_steps + step] = value;
}

// ---- The plain form: one substep for each dispatch. ----

fn values_at(at: vec2<u32>) -> vec4<f32> {
    if !is_on_grid(at) {
        return vec4(0.0);
    }
    return now[quad_index(at)];
}

@compute @workgroup_size(PLAIN_WIDTH, PLAIN_HEIGHT)
fn plain(@builtin(global_invocation_id) id: vec3<u32>) {
    let at = vec2(4u * id.x, id.y);
    if !is_on_grid(at) {
        return;
    }
    let beside = vec2(values_at(at - vec2(4u, 0u)).w, values_at(at + vec2(4u, 0u)).x);
    let upper = values_at(at - vec2(0u, 1u));
    let lower = values_at(at + vec2(0u, 1u));
    let quad = stepped(load_quad(at, true), beside, upper, lower, true);
    next_now[quad_index(at)] = quad.now;
    store_memory(at, 0u, quad.across);
    store_memory(at, 1u, quad.down);
}

@compute @workgroup_size(PLAIN_WIDTH)
fn inject(@builtin(global_invocation_id) id: vec3<u32>) {
    let entry = taps[0] + 2u * id.x;
    if entry < taps[1] {
        next_cells[taps[entry]] += amount(entry, settings.first_step);
    }
}

@compute @workgroup_size(PLAIN_WIDTH)
fn listen(@builtin(global_invocation_id) id: vec3<u32>) {
    let entry = taps[1] + 2u * id.x;
    if entry < taps[2] {
        report(entry, settings.first_step, next_cells[taps[entry]]);
    }
}

// ---- The tiled form: several substeps for each load of a tile. ----
//
// An invocation keeps a patch of four quads, one above another, in its registers. After each substep it
// publishes the patch's values in workgroup memory, where its neighbours, the sources and the probes find them.

const INVOCATIONS = WAVE_SIDE * WAVE_SIDE;
const TILE = 4u * WAVE_SIDE;

var<workgroup> published: array<f32, TILE * TILE>;

// Values are stored by their place in the patch first, so that neighbouring invocations use different banks.
fn slot(invocation: u32, column: u32, row: u32) -> u32 {
    return (4u * row + column) * INVOCATIONS + invocation;
}

// The slot of a tap's cell.
fn tap_slot(entry: u32) -> u32 {
    let cell = vec2(taps[entry] % TILE, taps[entry] / TILE);
    return slot(cell.y / 4u * WAVE_SIDE + cell.x / 4u, cell.x % 4u, cell.y % 4u);
}

fn publish(invocation: u32, row: u32, values: vec4<f32>) {
    published[slot(invocation, 0u, row)] = values.x;
    published[slot(invocation, 1u, row)] = values.y;
    published[slot(invocation, 2u, row)] = values.z;
    published[slot(invocation, 3u, row)] = values.w;
}

fn published_quad(invocation: u32, row: u32) -> vec4<f32> {
    return vec4(
        published[slot(invocation, 0u, row)],
        published[slot(invocation, 1u, row)],
        published[slot(invocation, 2u, row)],
        published[slot(invocation, 3u, row)],
    );
}

// The neighbours of a patch's row. At the tile's rim they are wrong, which spoils only the halo.
fn published_beside(invocation: u32, row: u32) -> vec2<f32> {
    let left = (invocation + INVOCATIONS - 1u) % INVOCATIONS;
    let right = (invocation + 1u) % INVOCATIONS;
    return vec2(published[slot(left, 3u, row)], published[slot(right, 0u, row)]);
}

fn store_quad(quad: Quad, may_absorb: bool) {
    if is_on_grid(quad.at) {
        next_now[quad_index(quad.at)] = quad.now;
        next_before[quad_index(quad.at)] = quad.before;
    }
    if may_absorb {
        store_memory(quad.at, 0u, quad.across);
        store_memory(quad.at, 1u, quad.down);
    }
}

fn core_side() -> u32 {
    return TILE - 2u * settings.halo;
}

// The patch's quads have names and not indices, so that every compiler keeps them in registers.
fn run_tile(tile: vec2<u32>, invocation: u32, may_absorb: bool) {
    let in_tile = 4u * vec2(invocation % WAVE_SIDE, invocation / WAVE_SIDE);
    let at = tile * core_side() + in_tile - settings.halo;
    var first = load_quad(at, may_absorb);
    var second = load_quad(at + vec2(0u, 1u), may_absorb);
    var third = load_quad(at + vec2(0u, 2u), may_absorb);
    var fourth = load_quad(at + vec2(0u, 3u), may_absorb);
    publish(invocation, 0u, first.now);
    publish(invocation, 1u, second.now);
    publish(invocation, 2u, third.now);
    publish(invocation, 3u, fourth.now);
    workgroupBarrier();

    let tiles_across = (settings.grid_size.x + core_side() - 1u) / core_side();
    let list = 2u * (tile.y * tiles_across + tile.x);
    let sources_start = taps[list];
    let probes_start = taps[list + 1u];
    let probes_end = taps[list + 2u];
    let invocation_above = (invocation + INVOCATIONS - WAVE_SIDE) % INVOCATIONS;
    let invocation_below = (invocation + WAVE_SIDE) % INVOCATIONS;

    for (var step = settings.first_step; step < settings.end_step; step++) {
        // Once a quad has been stepped, its `before` holds the values that the quad below it needs.
        let above = published_quad(invocation_above, 3u);
        let below = published_quad(invocation_below, 0u);
        first = stepped(first, published_beside(invocation, 0u), above, second.now, may_absorb);
        second = stepped(second, published_beside(invocation, 1u), first.before, third.now, may_absorb);
        third = stepped(third, published_beside(invocation, 2u), second.before, fourth.now, may_absorb);
        fourth = stepped(fourth, published_beside(invocation, 3u), third.before, below, may_absorb);
        workgroupBarrier();

        publish(invocation, 0u, first.now);
        publish(invocation, 1u, second.now);
        publish(invocation, 2u, third.now);
        publish(invocation, 3u, fourth.now);
        workgroupBarrier();

        if sources_start < probes_start {
            for (var entry = sources_start + 2u * invocation; entry < probes_start; entry += 2u * INVOCATIONS) {
                published[tap_slot(entry)] += amount(entry, step);
            }
            workgroupBarrier();
            first.now = published_quad(invocation, 0u);
            second.now = published_quad(invocation, 1u);
            third.now = published_quad(invocation, 2u);
            fourth.now = published_quad(invocation, 3u);
        }
        for (var entry = probes_start + 2u * invocation; entry < probes_end; entry += 2u * INVOCATIONS) {
            report(entry, step, published[tap_slot(entry)]);
        }
    }

    let is_in_core = all(in_tile >= vec2(settings.halo)) && all(in_tile < vec2(TILE - settings.halo));
    if is_in_core {
        store_quad(first, may_absorb);
        store_quad(second, may_absorb);
        store_quad(third, may_absorb);
        store_quad(fourth, may_absorb);
    }
}

fn reaches_layer(tile: vec2<u32>) -> bool {
    let core_start = tile * core_side();
    let core_end = core_start + core_side();
    let margin = LAYER + settings.halo;
    return any(core_start < vec2(margin)) || any(core_end + margin > settings.grid_size);
}

@compute @workgroup_size(WAVE_SIDE, WAVE_SIDE)
fn inner_tiles(@builtin(workgroup_id) tile: vec3<u32>, @builtin(local_invocation_index) invocation: u32) {
    if !reaches_layer(tile.xy) {
        run_tile(tile.xy, invocation, false);
    }
}

@compute @workgroup_size(WAVE_SIDE, WAVE_SIDE)
fn outer_tiles(@builtin(workgroup_id) tile: vec3<u32>, @builtin(local_invocation_index) invocation: u32) {
    if reaches_layer(tile.xy) {
        run_tile(tile.xy, invocation, true);
    }
}
