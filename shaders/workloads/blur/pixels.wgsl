override LINEAR: bool = false;

// Returns a pixel's index, clamped to the image's edges.
fn clamp_index(coord: vec2i) -> u32 {
    let clamped = vec2u(clamp(coord, vec2(0), vec2i(params.size) - 1));
    return clamped.y * params.size.x + clamped.x;
}

// Premultiplies colour by alpha, so that a transparent
// pixel adds no colour. An epsilon keeps alpha above 0,
// so that `encode_pixel` can divide by it.
fn decode_pixel(pixel: u32) -> vec4f {
    let stored = vec4f((vec4(pixel) >> vec4(0, 8, 16, 24)) & vec4(255));
    var colour = stored.rgb;
    if LINEAR {
        let curve = pow((colour / 255 + 0.055) / 1.055, vec3(2.4));
        colour = select(255 * curve, colour / 12.92, colour < vec3(11));
    }
    let alpha = stored.a + 255e-9;
    return vec4(colour * alpha, alpha);
}

fn encode_pixel(sum: vec4f) -> u32 {
    var colour = sum.rgb / (255 * sum.a);
    if LINEAR {
        let curve = 1.055 * pow(colour, vec3(1 / 2.4)) - 0.055;
        colour = select(curve, colour * 12.92, colour <= vec3(0.0031308));
    }
    return pack4x8unorm(vec4(colour, sum.a / 255));
}

fn get_weight(k: u32) -> f32 { return weights[k / 4][k % 4]; }

alias T = u32;
struct Params { size: vec2u, radius: u32 }

// 2r + 1 weights that sum to 1, then zeros.
@group(0) @binding(3)
var<storage, read> weights: array<vec4f>;
