// Blocked Floyd-Warshall: 64 rounds at a time, on 64 × 64
// tiles. Each pivot tile k has three phases:
//
//     +---+---+---+   1  the pivot tile, which
//     | 3 | 2 | 3 |      depends only on itself
//     +---+---+---+   2  its row and its column,
//   k | 2 | 1 | 2 |      which depend on the pivot
//     +---+---+---+   3  the other tiles, which depend
//     | 3 | 2 | 3 |      on one tile of that row and
//     +---+---+---+      one of that column
//           k
// Phases 2 and 3 are min-plus matrix products. A quad is
// four consecutive elements of a row. Thread (x, y) keeps
// quad x of rows y, y + 16, y + 32 and y + 48 in
// registers.

const TILE = 64u;
const QUADS = TILE / 4;
// The workgroup's height, and the tile rows per thread.
const THREAD_ROWS = 16u;
const ROWS = TILE / THREAD_ROWS;
var<private> distances: array<vec4u, ROWS>;

fn get_quad_index(tile: vec2u, row: u32, quad: u32) -> u32 {
    return ((tile.y * TILE + row) * params.tiles + tile.x) * QUADS + quad;
}

fn load_tile(tile: vec2u, t: vec2u) {
    for (var r = 0u; r < ROWS; r++) { distances[r] = paths[get_quad_index(tile, t.y + THREAD_ROWS * r, t.x)]; }
}

fn store_tile(tile: vec2u, t: vec2u) {
    for (var r = 0u; r < ROWS; r++) { paths[get_quad_index(tile, t.y + THREAD_ROWS * r, t.x)] = distances[r]; }
}

// Shared memory holds 32 pivot vertices at a time: the distances from
// the tile's rows to them, and from them to the tile's columns.
const HALF = TILE / 2;
var<workgroup> to_pivot: array<array<array<vec4u, HALF / 4>, THREAD_ROWS>, ROWS>;
var<workgroup> from_pivot: array<array<vec4u, QUADS>, HALF>;

// Phase 1: runs all 64 rounds on the pivot tile in `distances`.
fn solve_pivot(t: vec2u) {
    for (var quad = 0u; quad < QUADS; quad++) {
        // Unrolled by hand: compilers do not unroll a loop with
        // barriers, and `distances` would spill from registers.
        run_pivot_round(quad, 0, t);
        run_pivot_round(quad, 1, t);
        run_pivot_round(quad, 2, t);
        run_pivot_round(quad, 3, t);
    }
}

// Runs the round for vertex j of `quad`. Its row and column are
// double-buffered, so each round needs only one barrier.
fn run_pivot_round(quad: u32, j: u32, t: vec2u) {
    let slot = j % 2;
    for (var r = 0u; r < ROWS; r++) {
        if t.y + THREAD_ROWS * r == 4 * quad + j { from_pivot[slot][t.x] = distances[r]; }
        if t.x == quad { to_pivot[r][t.y][slot] = distances[r]; }
    }
    workgroupBarrier();
    for (var r = 0u; r < ROWS; r++) {
        distances[r] = min(distances[r], to_pivot[r][t.y][slot][j] + from_pivot[slot][t.x]);
    }
}

@compute @workgroup_size(QUADS, THREAD_ROWS)
fn first_pivot(@builtin(local_invocation_id) t: vec3u) {
    load_tile(vec2(0), t.xy);
    solve_pivot(t.xy);
    store_tile(vec2(0), t.xy);
}

// Returns the tile `index` + 1 positions after the pivot, with wraparound.
fn offset_from_pivot(index: u32) -> u32 { return (params.k + 1 + index) % params.tiles; }

// Phase 2: grid row 0 updates the pivot's row, and grid row 1 its column.
@compute @workgroup_size(QUADS, THREAD_ROWS)
fn pivot_lines(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) t: vec3u) {
    let column_tile = vec2(params.k, offset_from_pivot(group.x));
    let tile = select(column_tile, column_tile.yx, group.y == 0);
    relax_tile(tile, t.xy);
    // The tile is also an operand, so all reads must precede the store.
    storageBarrier();
    store_tile(tile, t.xy);
}

// Phase 3. The first workgroup has the next pivot tile, and also runs its
// phase 1. A separate dispatch for that would leave most of the GPU idle.
@compute @workgroup_size(QUADS, THREAD_ROWS)
fn rest(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) t: vec3u) {
    let tile = vec2(offset_from_pivot(group.x), offset_from_pivot(group.y));
    relax_tile(tile, t.xy);
    if all(tile == vec2(params.k + 1)) { solve_pivot(t.xy); }
    store_tile(tile, t.xy);
}

// Loads `tile` into `distances`, and relaxes it through the pivot's vertices.
fn relax_tile(tile: vec2u, t: vec2u) {
    load_tile(tile, t);
    for (var half = 0u; half < 2; half++) {
        load_operands(tile, half, t);
        workgroupBarrier();
        // The `% 2` lets the compiler eliminate the bounds checks.
        for (var batch = 0u; batch < 2; batch++) { run_16_rounds(4 * (batch % 2), t); }
        workgroupBarrier();
    }
}

fn load_operands(tile: vec2u, half: u32, t: vec2u) {
    for (var j = 0u; j < HALF / THREAD_ROWS; j++) {
        let k = t.y + THREAD_ROWS * j;
        from_pivot[k][t.x] = paths[get_quad_index(vec2(tile.x, params.k), HALF * half + k, t.x)];
        let r = 2 * j + t.x / 8;
        let quad = t.x % 8;
        to_pivot[r][t.y][quad] = paths[get_quad_index(vec2(params.k, tile.y), t.y + THREAD_ROWS * r, 8 * half + quad)];
    }
}

fn run_16_rounds(quad: u32, t: vec2u) {
    run_4_rounds(quad, t);
    run_4_rounds(quad + 1, t);
    run_4_rounds(quad + 2, t);
    run_4_rounds(quad + 3, t);
}

// Eight shared memory loads supply 64 additions.
fn run_4_rounds(quad: u32, t: vec2u) {
    var from_k: array<vec4u, 4>;
    for (var j = 0u; j < 4; j++) { from_k[j] = from_pivot[4 * quad + j][t.x]; }
    for (var r = 0u; r < ROWS; r++) {
        let to_k = to_pivot[r][t.y][quad];
        for (var j = 0u; j < 4; j++) { distances[r] = min(distances[r], to_k[j] + from_k[j]); }
    }
}

// Pads the matrix to a multiple of TILE with unreachable vertices.
@compute @workgroup_size(QUADS, 16)
fn pad(@builtin(global_invocation_id) id: vec3u) {
    let column = 4 * id.x;
    paths[get_quad_index(vec2(0), id.y, id.x)] =
        vec4(get_cost(id.y, column), get_cost(id.y, column + 1),
             get_cost(id.y, column + 2), get_cost(id.y, column + 3));
}

fn get_cost(row: u32, column: u32) -> u32 {
    const UNREACHABLE = 0x3fffffffu;
    if row >= params.n || column >= params.n { return UNREACHABLE; }
    return unpadded[row * params.n + column];
}

@compute @workgroup_size(QUADS, 16)
fn crop(@builtin(global_invocation_id) id: vec3u) {
    let row = id.y;
    let quad = paths[get_quad_index(vec2(0), row, id.x)];
    for (var j = 0u; j < 4; j++) {
        let column = 4 * id.x + j;
        if !GUARD || (row < params.n && column < params.n) { unpadded[row * params.n + column] = quad[j]; }
    }
}

/* launch
let tiles = groups(n, TILE);
let paths = buffer(tiles * tiles * TILE * QUADS);
dispatch("pad", [tiles, 4 * tiles], #{ paths, unpadded: input, tiles });
dispatch("first_pivot", 1, #{ paths, tiles });
for k in 0..tiles {
    let args = #{ paths, k, tiles };
    dispatch("pivot_lines", [tiles - 1, 2], args);
    dispatch("rest", [tiles - 1, tiles - 1], args);
}
dispatch("crop", [groups(n, TILE), groups(n, 16)], #{ paths, unpadded: output, tiles });
*/

struct Params { n: u32, k: u32, tiles: u32 }

@group(0) @binding(1) var<storage, read_write> paths: array<vec4u>;
// The input for `pad`, the output for `crop`.
@group(0) @binding(2) var<storage, read_write> unpadded: array<u32>;
