// One thread per pixel sums the entire square window
// around that pixel: (2r + 1)² reads.

@compute @workgroup_size(WG, WG_Y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let coord = id.xy;
    if GUARD && any(coord >= params.size) { return; }
    let origin = vec2i(coord) - i32(params.radius);
    var sum = vec4f();
    for (var y = 0u; y <= 2 * params.radius; y++) {
        for (var x = 0u; x <= 2 * params.radius; x++) {
            let pixel = input[clamp_index(origin + vec2i(vec2(x, y)))];
            sum += get_weight(x) * get_weight(y) * decode_pixel(pixel);
        }
    }
    output[coord.y * params.size.x + coord.x] = encode_pixel(sum);
}

/* launch
// lavapipe would truncate the loop; a GPU would take minutes.
if get_radius() > 120 {
    decline("past sigma 40 the window has over 58,000 pixels: choose the separable version");
}
dispatch_bands(count_band_rows(4), [WG, WG_Y], ["main"], #{});
*/

override WG: u32 = 16;
override WG_Y: u32 = 16;
