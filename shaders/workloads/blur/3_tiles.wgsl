// Both passes in one kernel. A workgroup blurs vertically
// into a tile in shared memory, and then horizontally.
//
//         r        width        r
//      +-----+---------------+-----+
//    r |     |               |     |
//      +-----+---------------+-----+
//    8
//  halo
//     results
// halo
//   the tile
// In the vertical pass a thread computes one tile column;
// in the horizontal pass, eight pixels of a row. In both,
// each loaded value contributes to eight results.

const WG = 128u;
const RUN = 8u; // Results per thread.
// The tile's width. Odd, so that its rows start in different banks.
const SPAN = WG - 1;
var<workgroup> tile: array<vec4u, RUN * SPAN>;

// Four consecutive pixels, one per matrix column.
alias Quad = mat4x4f;

// A thread's results 0 to 3, and 4 to 7.
var<private> low_sums: Quad;
var<private> high_sums: Quad;

@compute @workgroup_size(WG)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    // The 2r + 1 weights, rounded up to a multiple of 4.
    let taps = (2 * params.radius + 4) / 4 * 4;
    let width = (SPAN - taps) / RUN * RUN;
    let origin = group.xy * vec2(width, RUN);

    // 1. Blur each column into the tile.
    if t < SPAN {
        blur_column(vec2i(origin + vec2(t, 0)) - i32(params.radius), taps);
        for (var row = 0u; row < 4; row++) {
            tile[row * SPAN + t] = bitcast<vec4u>(low_sums[row]);
            tile[(row + 4) * SPAN + t] = bitcast<vec4u>(high_sums[row]);
        }
    }
    workgroupBarrier();

    // 2. Blur each row of the tile.
    let row_start = t % RUN * SPAN;
    let column = t / RUN * RUN;
    low_sums = Quad();
    high_sums = Quad();
    if column < width { blur_row(row_start + column, taps); }
    workgroupBarrier();

    // 3. Stage the results in the tile, so that the stores coalesce.
    tile[row_start + column / 4] = encode_quad(low_sums);
    tile[row_start + column / 4 + 1] = encode_quad(high_sums);
    workgroupBarrier();
    for (var row = 0u; row < RUN; row++) {
        let coord = origin + vec2(t, row);
        if t < width && (!GUARD || all(coord < params.size)) {
            output[coord.y * params.size.x + coord.x] = tile[row * SPAN + t / 4][t % 4];
        }
    }
}

fn blur_column(top: vec2i, taps: u32) {
    var quad0 = decode_quad(load_quad(top, 0));
    var quad1 = decode_quad(load_quad(top, 4));
    var next = load_quad(top, 8);
    for (var k = 0u; k < taps; k += 4) {
        let quad2 = decode_quad(next);
        // Prefetch one iteration ahead to hide the load latency.
        next = load_quad(top, k + 12);
        low_sums = add_taps(low_sums, quad0, quad1, weights[k / 4]);
        high_sums = add_taps(high_sums, quad1, quad2, weights[k / 4]);
        quad0 = quad1;
        quad1 = quad2;
    }
}

fn blur_row(start: u32, taps: u32) {
    var quad0 = read_tile_quad(start);
    var quad1 = read_tile_quad(start + 4);
    for (var k = 0u; k < taps; k += 4) {
        let quad2 = read_tile_quad(start + k + 8);
        low_sums = add_taps(low_sums, quad0, quad1, weights[k / 4]);
        high_sums = add_taps(high_sums, quad1, quad2, weights[k / 4]);
        quad0 = quad1;
        quad1 = quad2;
    }
}

// Accumulates four taps into four results. `a` and `b` hold eight
// consecutive pixels, and result i uses pixels i to i + 3.
fn add_taps(sum: Quad, a: Quad, b: Quad, w: vec4f) -> Quad {
    return Quad(
        sum[0] + a[0] * w.x + a[1] * w.y + a[2] * w.z + a[3] * w.w,
        sum[1] + a[1] * w.x + a[2] * w.y + a[3] * w.z + b[0] * w.w,
        sum[2] + a[2] * w.x + a[3] * w.y + b[0] * w.z + b[1] * w.w,
        sum[3] + a[3] * w.x + b[0] * w.y + b[1] * w.z + b[2] * w.w,
    );
}

// Loads rows k to k + 3 below `top`, clamped to the image's edges.
fn load_quad(top: vec2i, k: u32) -> vec4u {
    let last = vec2i(params.size) - 1;
    let rows = clamp(top.y + i32(k) + vec4(0, 1, 2, 3), vec4(0), vec4(last.y));
    let index = vec4u(rows) * params.size.x + u32(clamp(top.x, 0, last.x));
    return vec4(input[index.x], input[index.y], input[index.z], input[index.w]);
}

fn read_tile_quad(index: u32) -> Quad {
    return Quad(
        bitcast<vec4f>(tile[index]),
        bitcast<vec4f>(tile[index + 1]),
        bitcast<vec4f>(tile[index + 2]),
        bitcast<vec4f>(tile[index + 3]),
    );
}

fn decode_quad(quad: vec4u) -> Quad {
    return Quad(decode_pixel(quad.x), decode_pixel(quad.y),
                decode_pixel(quad.z), decode_pixel(quad.w));
}

fn encode_quad(quad: Quad) -> vec4u {
    return vec4(encode_pixel(quad[0]), encode_pixel(quad[1]),
                encode_pixel(quad[2]), encode_pixel(quad[3]));
}

/* launch
if get_radius() > 39 {
    decline("past sigma 13 the halo fills the tile: choose the separable version");
}
let tile_width = (SPAN - 4 * ceil_div(2 * get_radius() + 1, 4)) / RUN * RUN;
dispatch_bands(count_band_rows(4), [tile_width, RUN], ["main"], #{});
*/
