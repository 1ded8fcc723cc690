// One thread per pixel. Luminance is a weighted sum of
// RGB, mostly green. `colour` is the saturation: 0 gives
// grey, 1 the original, and above 1 stronger colour.

@compute @workgroup_size(WG, WG_Y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let size = vec2(params.width, params.height);
    if GUARD && any(id.xy >= size) { return; }
    let coord = vec2i(id.xy);
    let pixel = load_pixel(coord);
    let grey = dot(pixel.rgb, vec3(0.21, 0.72, 0.07));
    let rgb = mix(vec3(grey), pixel.rgb, params.colour);
    store_pixel(coord, vec4(rgb, pixel.a));
}

struct Params { width: u32, height: u32, colour: f32 }
