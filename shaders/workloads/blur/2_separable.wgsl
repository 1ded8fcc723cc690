// A Gaussian is separable: blur rows, then columns. That
// takes 2(2r + 1) reads instead of (2r + 1)².

@compute @workgroup_size(WG, WG_Y)
fn columns(@builtin(global_invocation_id) id: vec3u) {
    let coord = id.xy;
    if GUARD && any(coord >= params.size) { return; }
    var sum = vec4f();
    for (var k = 0u; k <= 2 * params.radius; k++) {
        let dy = i32(k) - i32(params.radius);
        sum += get_weight(k)
            * row_sums[clamp_index(vec2i(coord) + vec2(0, dy))];
    }
    output[coord.y * params.size.x + coord.x] = encode_pixel(sum);
}

@compute @workgroup_size(WG, WG_Y)
fn rows(@builtin(global_invocation_id) id: vec3u) {
    let coord = id.xy;
    if any(coord >= params.size) { return; }
    var sum = vec4f();
    for (var k = 0u; k <= 2 * params.radius; k++) {
        let dx = i32(k) - i32(params.radius);
        sum += get_weight(k)
            * decode_pixel(input[clamp_index(vec2i(coord) + vec2(dx, 0))]);
    }
    row_sums[coord.y * params.size.x + coord.x] = sum;
}

/* launch
let rows = count_band_rows(16);
let row_sums = buffer(rows * width);
dispatch_bands(rows, [WG, WG_Y], ["rows", "columns"], #{ row_sums });
*/

override WG: u32 = 16;
override WG_Y: u32 = 16;

@group(0) @binding(4)
var<storage, read_write> row_sums: array<vec4f>;
