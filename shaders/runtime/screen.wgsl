// Copies image rows from a buffer into a texture, with
// premultiplied alpha as egui requires, and downsampled by
// an integer `factor` if the image exceeds the screen.

struct Params {
    width: u32,
    // The image rows in the buffer, starting at word `offset`.
    first_row: u32,
    end_row: u32,
    offset: u32,
    factor: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> pixels: array<u32>;
@group(0) @binding(2) var screen: texture_storage_2d<rgba8unorm, write>;

@compute @workgroup_size(16, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let texel = id.xy + vec2(0, (params.first_row + params.factor - 1) / params.factor);
    let block_start = texel * params.factor;
    let block_end = min(block_start + params.factor, vec2(params.width, params.end_row));
    if any(block_start >= block_end) || any(texel >= textureDimensions(screen)) {
        return;
    }
    // Average at most 8 × 8 samples of the block.
    let step = (params.factor + 7) / 8;
    var sum = vec4f();
    var count = 0.0;
    for (var y = block_start.y; y < block_end.y; y += step) {
        for (var x = block_start.x; x < block_end.x; x += step) {
            let pixel = unpack4x8unorm(pixels[params.offset + (y - params.first_row) * params.width + x]);
            sum += vec4(pixel.rgb * pixel.a, pixel.a);
            count += 1.0;
        }
    }
    textureStore(screen, texel, sum / count);
}
