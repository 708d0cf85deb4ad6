// Every shape is one instance. `picture.rs` gives its layout, and `raster.rs` is the twin of this file.

@group(0) @binding(0) var<uniform> screen: vec4<f32>;
@group(0) @binding(1) var smoothly: sampler;
@group(1) @binding(0) var image: texture_2d<f32>;
// Width, height, the distance between rows, and the place of the first value.
@group(1) @binding(0) var<uniform> grid: vec4<u32>;
@group(1) @binding(1) var<storage, read> values: array<f32>;

const BOX = 0u;
const GLOW = 1u;
const CRISP_IMAGE = 3u;
const FIELD = 4u;
const TRIANGLE = 5u;
const IMAGE_TRIANGLE = 6u;

struct Shape {
    @location(0) a: vec4<f32>,
    @location(1) b: vec4<f32>,
    @location(2) c: vec4<f32>,
    @location(3) first: vec4<f32>,
    @location(4) second: vec4<f32>,
    @location(5) third: vec4<f32>,
    @location(6) form: u32,
}

struct Pixel {
    @builtin(position) position: vec4<f32>,
    // From the centre along the shape's axes; for a triangle, the texel.
    @location(0) local: vec2<f32>,
    @location(1) colour: vec4<f32>,
    @location(2) @interpolate(flat) second: vec4<f32>,
    @location(3) @interpolate(flat) half_and_first: vec4<f32>,
    @location(4) @interpolate(flat) last_and_level: vec4<f32>,
    @location(5) @interpolate(flat) form: u32,
}

@vertex
fn corner(@builtin(vertex_index) index: u32, shape: Shape) -> Pixel {
    var local = (vec2(f32(index % 2u), f32(index / 2u)) * 2.0 - 1.0) * (shape.a.zw + 1.0);
    var at = shape.a.xy + shape.b.xy * local.x + vec2(-shape.b.y, shape.b.x) * local.y;
    var colour = shape.first;
    if shape.form >= TRIANGLE {
        // The fourth corner repeats the third.
        at = select(select(shape.b.xy, shape.a.zw, index == 1u), shape.a.xy, index == 0u);
        local = select(select(shape.c.zw, shape.c.xy, index == 1u), shape.b.zw, index == 0u);
        colour = select(select(shape.third, shape.second, index == 1u), shape.first, index == 0u);
    }
    let position = vec4((at / screen.xy * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
    return Pixel(position, local, colour, shape.second, vec4(shape.a.zw, shape.b.zw), shape.c, shape.form);
}

fn cover(local: vec2<f32>, half: vec2<f32>, radius: f32, stroke: f32) -> f32 {
    let corner = abs(local) - half + radius;
    var distance = length(max(corner, vec2(0.0))) + min(max(corner.x, corner.y), 0.0) - radius;
    var thinnest = min(half.x, half.y);
    if stroke > 0.0 {
        distance = abs(distance + stroke) - stroke;
        thinnest = stroke;
    }
    return min(saturate(0.5 - distance), 2.0 * thinnest);
}

fn place(pixel: Pixel) -> vec2<f32> {
    let first = pixel.half_and_first.zw;
    let last = pixel.last_and_level.xy;
    var texel = first + (last - first) * (pixel.local / pixel.half_and_first.xy * 0.5 + 0.5);
    if pixel.form == CRISP_IMAGE {
        texel = floor(texel) + 0.5;
    }
    return clamp(texel, min(first, last) + 0.5, max(first, last) - 0.5);
}

fn sample_image(texel: vec2<f32>) -> vec4<f32> {
    return textureSampleLevel(image, smoothly, texel / vec2<f32>(textureDimensions(image)), 0.0);
}

// Each pipeline handles few forms, because a software adapter runs every branch for every pixel.
@fragment
fn plain(pixel: Pixel) -> @location(0) vec4<f32> {
    let half = pixel.half_and_first.xy;
    let glow = max(1.0 - length(pixel.local) / half.x, 0.0);
    let filled = cover(pixel.local, half, pixel.half_and_first.z, pixel.half_and_first.w);
    return pixel.colour * select(select(1.0, glow * glow, pixel.form == GLOW), filled, pixel.form == BOX);
}

@fragment
fn textured(pixel: Pixel) -> @location(0) vec4<f32> {
    if pixel.form == IMAGE_TRIANGLE {
        return pixel.colour * sample_image(pixel.local);
    }
    return pixel.colour * sample_image(place(pixel)) * cover(pixel.local, pixel.half_and_first.xy, 0.0, 0.0);
}

fn value_at(x: u32, y: u32) -> f32 {
    return values[grid.w + y * grid.z + x];
}

@fragment
fn field(pixel: Pixel) -> @location(0) vec4<f32> {
    let at = place(pixel) - 0.5;
    let low = vec2<u32>(at);
    let high = min(low + 1u, grid.xy - 1u);
    let share = at - vec2<f32>(low);
    let upper = mix(value_at(low.x, low.y), value_at(high.x, low.y), share.x);
    let value = mix(upper, mix(value_at(low.x, high.y), value_at(high.x, high.y), share.x), share.y);
    let strength = value * value / (value * value + pixel.last_and_level.z * pixel.last_and_level.z);
    let colour = select(pixel.second, pixel.colour, value > 0.0);
    return colour * strength * cover(pixel.local, pixel.half_and_first.xy, 0.0, 0.0);
}
