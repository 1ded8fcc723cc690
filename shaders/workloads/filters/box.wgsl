// Each output pixel is the mean of a square window.
// The work is quadratic in the radius.

@compute @workgroup_size(WG, WG_Y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let size = vec2(params.width, params.height);
    if GUARD && any(id.xy >= size) { return; }
    let coord = vec2i(id.xy);
    let r = clamp(params.radius, 0, 32);
    var sum = vec4f();
    for (var dy = -r; dy <= r; dy++) {
        for (var dx = -r; dx <= r; dx++) {
            sum += load_pixel(coord + vec2(dx, dy));
        }
    }
    store_pixel(coord, sum / f32((2 * r + 1) * (2 * r + 1)));
}

struct Params { width: u32, height: u32, radius: i32 }
