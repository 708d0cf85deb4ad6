// Copies a lattice of a grid's cells into a smaller grid. `Sampling::on_host` is the twin of this file.

struct Settings {
    first: vec2<u32>,
    spacing: vec2<u32>,
    count: vec2<u32>,
    grid_width: u32,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var<storage, read> grid: array<f32>;
@group(0) @binding(2) var<storage, read_write> samples: array<f32>;

@compute @workgroup_size(PLAIN_WIDTH, PLAIN_HEIGHT)
fn keep_samples(@builtin(global_invocation_id) id: vec3<u32>) {
    if all(id.xy < settings.count) {
        let cell = settings.first + id.xy * settings.spacing;
        samples[id.y * settings.count.x + id.x] = grid[cell.y * settings.grid_width + cell.x];
    }
}
