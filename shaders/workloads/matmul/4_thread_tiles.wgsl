// Each thread computes 4 × 4 output elements, so 8 values
// from shared memory supply 16 multiply-adds. A quad is
// four consecutive elements.
//
//     a_tile        b_tile      output tile
//   +-----+-----+  +--------+   +--------+
//   |split|split|  | split 0|   |  #     |
//   |  0  |  1  |  +--------+   |        |
//   |     |     |  | split 1|   |        |
//   +-----+-----+  +--------+   +--------+
//
// A workgroup computes a 32 × 32 tile, 32 values of k at
// a time. Split-K: two sets of 8 × 8 threads each take
// half of those k, and their sums are added at the end.

const TILE = 32u;
const QUADS = TILE / 4;
const DEPTH = 32u;
const SPLIT_THREADS = QUADS * QUADS;
const SPLITS = 2u;
const WG = SPLIT_THREADS * SPLITS;
// The quads that each thread loads from each operand tile.
const LOADS = DEPTH * QUADS / WG;

// One row per k. The padding column avoids bank conflicts.
var<workgroup> a_tile: array<array<vec4f, QUADS + 1>, DEPTH>;
var<workgroup> b_tile: array<array<vec4f, QUADS>, DEPTH>;
var<workgroup> partial_sums: array<array<vec4f, WG>, 4>;
var<private> a_next: array<vec4f, LOADS>;
var<private> b_next: array<vec4f, LOADS>;

@compute @workgroup_size(WG)
fn main(
    @builtin(workgroup_id) tile: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    let origin = tile.xy * TILE;
    let column_quad = t % QUADS;
    let row_quad = t / QUADS % QUADS;
    let split = t / SPLIT_THREADS % SPLITS;

    var sums: array<vec4f, 4>;
    prefetch_tiles(origin, 0, t);
    for (var start = 0u; start < params.n; start += DEPTH) {
        // Store the prefetched quads, with zeros where k >= n,
        // and prefetch the next tiles.
        for (var j = 0u; j < LOADS; j++) {
            let i = j * WG + t;
            a_tile[i % DEPTH][i / DEPTH] = select(vec4f(), a_next[j], start + i % DEPTH < params.n);
            b_tile[i / QUADS][i % QUADS] = select(vec4f(), b_next[j], start + i / QUADS < params.n);
        }
        workgroupBarrier();
        prefetch_tiles(origin, start + DEPTH, t);

        for (var step = 0u; step < DEPTH / SPLITS; step++) {
            let k = split * (DEPTH / SPLITS) + step;
            let a_value = a_tile[k][row_quad];
            let b_value = b_tile[k][column_quad];
            for (var row = 0u; row < 4; row++) { sums[row] = fma(vec4(a_value[row]), b_value, sums[row]); }
        }
        workgroupBarrier();
    }

    // Add the partial sums. Each split reduces two rows.
    for (var row = 0u; row < 4; row++) { partial_sums[row][t] = sums[row]; }
    workgroupBarrier();
    for (var row = split; row < 4; row += SPLITS) {
        var sum = vec4f();
        for (var i = t % SPLIT_THREADS; i < WG; i += SPLIT_THREADS) { sum += partial_sums[row][i]; }
        store_quad(origin + vec2(4 * column_quad, 4 * row_quad + row), sum);
    }
}

// In both matrices, adjacent threads read along a row.
// Clamping, unlike an `if`, lets all the loads overlap.
fn prefetch_tiles(origin: vec2u, start: u32, t: u32) {
    let last = params.n - 1;
    for (var j = 0u; j < LOADS; j++) {
        let i = j * WG + t;
        let rows = min(origin.y + 4 * (i / DEPTH) + vec4(0, 1, 2, 3), vec4(last));
        let a_index = rows * params.n + min(start + i % DEPTH, last);
        a_next[j] = vec4(a[a_index.x], a[a_index.y], a[a_index.z], a[a_index.w]);
        let columns = min(origin.x + 4 * (i % QUADS) + vec4(0, 1, 2, 3), vec4(last));
        let b_index = min(start + i / QUADS, last) * params.n + columns;
        b_next[j] = vec4(b[b_index.x], b[b_index.y], b[b_index.z], b[b_index.w]);
    }
}

fn store_quad(coord: vec2u, quad: vec4f) {
    for (var j = 0u; j < 4; j++) {
        if !GUARD || (coord.y < params.n && coord.x + j < params.n) {
            output[coord.y * params.n + coord.x + j] = quad[j];
        }
    }
}

/* launch
dispatch("main", [groups(n, TILE), groups(n, TILE)]);
*/
