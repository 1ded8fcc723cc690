// An edge is a large luminance gradient. Two stencils
// compute its horizontal and vertical components:
//
//     -1  0  1      -1 -2 -1
//     -2  0  2       0  0  0
//     -1  0  1       1  2  1

@compute @workgroup_size(WG, WG_Y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let size = vec2(params.width, params.height);
    if GUARD && any(id.xy >= size) { return; }
    let coord = vec2i(id.xy);
    var gradient = vec2f();
    for (var dy = -1; dy <= 1; dy++) {
        for (var dx = -1; dx <= 1; dx++) {
            let d = vec2(dx, dy);
            let weight = vec2f(d * (2 - abs(d.yx)));
            gradient += weight * get_luminance(coord + d);
        }
    }
    let edge = params.gain * length(gradient);
    store_pixel(coord, vec4(vec3(edge), 1.0));
}

fn get_luminance(coord: vec2i) -> f32 {
    return dot(load_pixel(coord).rgb, vec3(0.21, 0.72, 0.07));
}

struct Params { width: u32, height: u32, gain: f32 }
