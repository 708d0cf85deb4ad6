// Every shape is one instance. `picture.rs` gives its layout, and `raster.rs` is the twin of this file.
// `pipelines.rs` adds `value_at`, which reads a field from binding 1 of group 1.

// WebGL2 wants every uniform to have 16 bytes, so each size is followed by two numbers that are not used.
@group(0) @binding(0) var<uniform> screen_size: vec4<f32>;
@group(0) @binding(1) var bilinear: sampler;
@group(1) @binding(0) var image: texture_2d<f32>;
@group(1) @binding(0) var<uniform> field_size: vec4<u32>;

const BOX = 0u;
const GLOW = 1u;
const CRISP_IMAGE = 3u;
const FIELD = 4u;
const TRIANGLE = 5u;
const IMAGE_TRIANGLE = 6u;

// The six pairs of `Shape::data`, two to an attribute, and then its colours and its form.
struct Shape {
    @location(0) data_0_1: vec4<f32>,
    @location(1) data_2_3: vec4<f32>,
    @location(2) data_4_5: vec4<f32>,
    @location(3) first_colour: vec4<f32>,
    @location(4) second_colour: vec4<f32>,
    @location(5) third_colour: vec4<f32>,
    @location(6) form: u32,
}

struct Pixel {
    @builtin(position) position: vec4<f32>,
    // The offset from the frame's centre, along the frame's axes. For a triangle, the texel.
    @location(0) local: vec2<f32>,
    @location(1) colour: vec4<f32>,
    @location(2) @interpolate(flat) second_colour: vec4<f32>,
    @location(3) @interpolate(flat) half: vec2<f32>,
    // The first texel. For a box, the corner radius and the stroke.
    @location(4) @interpolate(flat) first: vec2<f32>,
    @location(5) @interpolate(flat) last: vec2<f32>,
    @location(6) @interpolate(flat) level: f32,
    @location(7) @interpolate(flat) form: u32,
}

// Makes one of the four corners of a shape's triangle strip.
@vertex
fn corner(@builtin(vertex_index) index: u32, shape: Shape) -> Pixel {
    let centre = shape.data_0_1.xy;
    let half = shape.data_0_1.zw;
    let axis = shape.data_2_3.xy;
    let direction = vec2(f32(index % 2u), f32(index / 2u)) * 2.0 - 1.0;
    // One more pixel all round holds the smoothed edge.
    var local = direction * (half + 1.0);
    var at = centre + axis * local.x + vec2(-axis.y, axis.x) * local.y;
    var colour = shape.first_colour;
    if shape.form >= TRIANGLE {
        if index == 0u {
            at = shape.data_0_1.xy;
            local = shape.data_2_3.zw;
        } else if index == 1u {
            at = shape.data_0_1.zw;
            local = shape.data_4_5.xy;
            colour = shape.second_colour;
        } else {
            // The fourth corner repeats the third.
            at = shape.data_2_3.xy;
            local = shape.data_4_5.zw;
            colour = shape.third_colour;
        }
    }
    let position = vec4((at / screen_size.xy * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
    let first = shape.data_2_3.zw;
    let last = shape.data_4_5.xy;
    let level = shape.data_4_5.z;
    return Pixel(position, local, colour, shape.second_colour, half, first, last, level, shape.form);
}

// The share of a pixel that a rounded box covers, or that its outline covers if `stroke` is not zero.
fn coverage(local: vec2<f32>, half: vec2<f32>, radius: f32, stroke: f32) -> f32 {
    let corner = abs(local) - half + radius;
    var distance = length(max(corner, vec2(0.0))) + min(max(corner.x, corner.y), 0.0) - radius;
    var thinnest = min(half.x, half.y);
    if stroke > 0.0 {
        distance = abs(distance + stroke) - stroke;
        thinnest = stroke;
    }
    return min(saturate(0.5 - distance), 2.0 * thinnest);
}

fn texel_at(pixel: Pixel) -> vec2<f32> {
    return pixel.first + (pixel.last - pixel.first) * (pixel.local / pixel.half * 0.5 + 0.5);
}

fn sample_image(texel: vec2<f32>) -> vec4<f32> {
    return textureSampleLevel(image, bilinear, texel / vec2<f32>(textureDimensions(image)), 0.0);
}

// Each pipeline handles few forms, because a software adapter runs every branch for every pixel.
@fragment
fn plain(pixel: Pixel) -> @location(0) vec4<f32> {
    let glow = max(1.0 - length(pixel.local) / pixel.half.x, 0.0);
    let box = coverage(pixel.local, pixel.half, pixel.first.x, pixel.first.y);
    let glow_or_triangle = select(1.0, glow * glow, pixel.form == GLOW);
    return pixel.colour * select(glow_or_triangle, box, pixel.form == BOX);
}

@fragment
fn textured(pixel: Pixel) -> @location(0) vec4<f32> {
    if pixel.form == IMAGE_TRIANGLE {
        return pixel.colour * sample_image(pixel.local);
    }
    var texel = texel_at(pixel);
    if pixel.form == CRISP_IMAGE {
        // A pixel's centre often lies exactly between two texels, so this reads a little to one side of it.
        texel = floor(texel + (pixel.last - pixel.first) * (0.013 * 0.5) / pixel.half) + 0.5;
    }
    // The neighbouring sprites of a sheet must not bleed in.
    texel = clamp(texel, min(pixel.first, pixel.last) + 0.5, max(pixel.first, pixel.last) - 0.5);
    return pixel.colour * sample_image(texel) * coverage(pixel.local, pixel.half, 0.0, 0.0);
}

@fragment
fn field(pixel: Pixel) -> @location(0) vec4<f32> {
    let position = clamp(texel_at(pixel) - 0.5, vec2(0.0), vec2<f32>(field_size.xy - 1u));
    let low = vec2<u32>(position);
    let high = min(low + 1u, field_size.xy - 1u);
    let share = position - vec2<f32>(low);
    let upper = mix(value_at(low.x, low.y), value_at(high.x, low.y), share.x);
    let lower = mix(value_at(low.x, high.y), value_at(high.x, high.y), share.x);
    let value = mix(upper, lower, share.y);
    let strength = value * value / (value * value + pixel.level * pixel.level);
    let colour = select(pixel.second_colour, pixel.colour, value > 0.0);
    return colour * strength * coverage(pixel.local, pixel.half, 0.0, 0.0);
}
