// Carries a wave over to another grid. `wave/resize.rs` is the twin of this file, and explains the steps.
// Except in the copy, an invocation handles one line of 16 cells through the depth of one layer.

const LAYER = 16u;

// What capturing or releasing does to one cell of a layer.
struct Factors {
    at_low: f32,
    at_low_side: f32,
    at_centre: f32,
    at_high_side: f32,
    at_high: f32,
    @size(12) release: f32,
}

struct Settings {
    old_size: vec2<u32>,
    new_size: vec2<u32>,
    // The position of the new grid's corner on the old grid.
    shift: vec2<i32>,
    // The layer to work on.
    axis: u32,
    end: u32,
    old_memory_start: u32,
    @align(16) factors: array<Factors, LAYER>,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var<storage, read> old_now: array<f32>;
@group(0) @binding(2) var<storage, read_write> old_before: array<f32>;
@group(0) @binding(3) var<storage, read> old_memory: array<f32>;
@group(0) @binding(4) var<storage, read_write> now: array<f32>;
@group(0) @binding(5) var<storage, read_write> before: array<f32>;
@group(0) @binding(6) var<storage, read_write> memory: array<f32>;

fn layer_length(size: vec2<u32>) -> u32 {
    return size[1u - settings.axis];
}

// The coordinate of the layer's `cell`th cell along the axis. Cell -1 of the first layer wraps around, and so
// is off the grid.
fn coordinate(size: vec2<u32>, cell: u32) -> u32 {
    return settings.end * (size[settings.axis] - LAYER) + cell;
}

fn cell_index(size: vec2<u32>, cell: u32, along: u32) -> u32 {
    if settings.axis == 0u {
        return along * size.x + coordinate(size, cell);
    }
    return coordinate(size, cell) * size.x + along;
}

fn memory_index(size: vec2<u32>, cell: u32, along: u32) -> u32 {
    if settings.axis == 0u {
        return (2u * along + settings.end) * 3u * LAYER + cell;
    }
    let block = 2u * size.y + (settings.end * LAYER + cell) * (size.x / LAYER) + along / LAYER;
    return block * 3u * LAYER + along % LAYER;
}

@compute @workgroup_size(PLAIN_WIDTH)
fn release(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= layer_length(settings.old_size) {
        return;
    }
    for (var cell = 0u; cell < LAYER; cell++) {
        old_before[cell_index(settings.old_size, cell, id.x)] *= settings.factors[cell].release;
    }
}

@compute @workgroup_size(PLAIN_WIDTH, PLAIN_HEIGHT)
fn copy_shared_cells(@builtin(global_invocation_id) id: vec3<u32>) {
    let old = vec2<u32>(vec2<i32>(id.xy) + settings.shift);
    if all(id.xy < settings.new_size) && all(old < settings.old_size) {
        let old_index = old.y * settings.old_size.x + old.x;
        let index = id.y * settings.new_size.x + id.x;
        now[index] = old_now[old_index];
        before[index] = old_before[old_index];
    }
}

@compute @workgroup_size(PLAIN_WIDTH)
fn keep_memories(@builtin(global_invocation_id) id: vec3<u32>) {
    let old_along = u32(i32(id.x) + settings.shift[1u - settings.axis]);
    if id.x >= layer_length(settings.new_size) || old_along >= layer_length(settings.old_size) {
        return;
    }
    for (var cell = 0u; cell < LAYER; cell++) {
        let old_index = settings.old_memory_start + memory_index(settings.old_size, cell, old_along);
        let index = memory_index(settings.new_size, cell, id.x);
        for (var offset = 0u; offset < 3u * LAYER; offset += LAYER) {
            memory[index + offset] = old_memory[old_index + offset];
        }
    }
}

// The earlier field at a cell of the line, or zero beyond the grid.
fn earlier_value(cell: u32, along: u32) -> f32 {
    if coordinate(settings.new_size, cell) >= settings.new_size[settings.axis] {
        return 0.0;
    }
    return before[cell_index(settings.new_size, cell, along)];
}

@compute @workgroup_size(PLAIN_WIDTH)
fn capture(@builtin(global_invocation_id) id: vec3<u32>) {
    let along = id.x;
    if along >= layer_length(settings.new_size) {
        return;
    }
    // These hold the values from before the damping.
    var low = earlier_value(bitcast<u32>(-1i), along);
    var here = earlier_value(0u, along);
    for (var cell = 0u; cell < LAYER; cell++) {
        let high = earlier_value(cell + 1u, along);
        let factors = settings.factors[cell];
        let low_difference = factors.at_low_side * (here - low);
        let high_difference = factors.at_high_side * (high - here);
        let first = memory_index(settings.new_size, cell, along);
        memory[first] = low_difference - (factors.at_centre * here - factors.at_low * low);
        memory[first + LAYER] = high_difference - (factors.at_high * high - factors.at_centre * here);
        memory[first + 2u * LAYER] = factors.at_centre * (low + high - 2.0 * here) - (high_difference - low_difference);

        let index = cell_index(settings.new_size, cell, along);
        now[index] *= factors.at_centre;
        before[index] *= factors.at_centre;
        low = here;
        here = high;
    }
}
