// Returns RGBA, each channel from 0 to 1. `coord` is
// clamped to the image's edges.
fn load_pixel(coord: vec2i) -> vec4f {
    let size = vec2i(vec2(params.width, params.height));
    let p = clamp(coord, vec2(0), size - 1);
    return unpack4x8unorm(input[p.y * size.x + p.x]);
}

fn store_pixel(coord: vec2i, pixel: vec4f) {
    let i = coord.y * i32(params.width) + coord.x;
    output[i] = pack4x8unorm(pixel);
}

override WG: u32 = 16;
override WG_Y: u32 = 16;
override GUARD: bool = true;

@group(0) @binding(0)
var<uniform> params: Params;
@group(0) @binding(1)
var<storage, read> input: array<u32>;
@group(0) @binding(2)
var<storage, read_write> output: array<u32>;
