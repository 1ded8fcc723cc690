// Each thread keeps a block of results in registers,
// so each value from shared memory is reused many times.
//
// A workgroup computes one output tile. It is divided
// into 64 × 64 subtiles, and in each a thread computes
// 4 × 4 elements. A quad is four consecutive elements.
//
//          0      64     128
//        0 +------+------+
//          | #    | #    |
//       64 +------+------+
//          | #    | #    |
//      128 +------+------+
//
// A tile has PARTS × PARTS subtiles. With 2 × 2, 16 values
// supply 64 multiply-adds. A small matrix uses one, so
// that it has enough tiles to fill the GPU.

const WG = 256u;
override PARTS: u32 = 2;
override TILE = 64 * PARTS;
// The values of k per operand tile: one quad for each thread.
override DEPTH = 16 / PARTS;

// Row `k * PARTS + s` holds the 16 quads of subtile s. Double
// buffering: one tile is read while the other is written.
alias OperandTile = array<array<vec4f, 16>, 16>;
var<workgroup> a_tiles: array<OperandTile, 2>;
var<workgroup> b_tiles: array<OperandTile, 2>;

// The accumulators, indexed by subtile y, subtile x and row.
var<private> sums: array<array<array<vec4f, 4>, 2>, 2>;

@compute @workgroup_size(WG)
fn main(
    @builtin(workgroup_id) tile: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    // 32 consecutive threads cover 8 × 4 quads, which minimises
    // their distinct reads of shared memory.
    let column_quad = t % 8 + t / 32 % 2 * 8;
    let row_quad = t / 8 % 4 + t / 64 * 4;

    // Split-K: the grid's z selects a range of k.
    let step_count = params.stretch / DEPTH;
    let a_start = (tile.y * params.depth / DEPTH + tile.z * step_count) * WG + t;
    let b_start = (tile.x * params.depth / DEPTH + tile.z * step_count) * WG + t;
    var a_next = a_panels[a_start];
    var b_next = b_panels[b_start];
    for (var k_step = 0u; k_step < step_count; k_step++) {
        // Store the prefetched quads, and prefetch the next.
        let slot = k_step % 2;
        a_tiles[slot][t / 16][t % 16] = a_next;
        b_tiles[slot][t / 16][t % 16] = b_next;
        workgroupBarrier();
        let next = min(k_step + 1, step_count - 1) * WG;
        a_next = a_panels[a_start + next];
        b_next = b_panels[b_start + next];

        for (var k = 0u; k < DEPTH; k++) {
            add_outer_product(slot, k, row_quad, column_quad);
        }
    }
    store_sums(tile.xy * TILE + 4 * vec2(column_quad, row_quad), tile.z);
}

// Accumulates the outer product of a column of a and a row of b.
fn add_outer_product(slot: u32, k: u32, row_quad: u32, column_quad: u32) {
    for (var sub_y = 0u; sub_y < PARTS; sub_y++) {
        let a_value = a_tiles[slot][k * PARTS + sub_y][row_quad];
        for (var sub_x = 0u; sub_x < PARTS; sub_x++) {
            let b_value = b_tiles[slot][k * PARTS + sub_x][column_quad];
            for (var row = 0u; row < 4; row++) {
                let sum = sums[sub_y][sub_x][row];
                sums[sub_y][sub_x][row] = fma(vec4(a_value[row]), b_value, sum);
            }
        }
    }
}

// `origin` is the thread's first column and row.
fn store_sums(origin: vec2u, layer: u32) {
    for (var sub_y = 0u; sub_y < PARTS; sub_y++) {
        for (var sub_x = 0u; sub_x < PARTS; sub_x++) {
            for (var row = 0u; row < 4; row++) {
                store_quad(origin + vec2(64 * sub_x, 64 * sub_y + row), layer, sums[sub_y][sub_x][row]);
            }
        }
    }
}

fn store_quad(coord: vec2u, layer: u32, quad: vec4f) {
    for (var j = 0u; j < 4; j++) {
        if !GUARD || (coord.y < params.n && coord.x + j < params.n) {
            layers[(layer * params.n + coord.y) * params.n + coord.x + j] = quad[j];
        }
    }
}

/* launch
set_override("PARTS", if n > 1700 { 2 } else { 1 });
let tiles = groups(n, TILE);
// Split-K: use enough ranges of k to fill the GPU.
let splits = max(1, min(128 / (tiles * tiles), ceil_div(n, 4 * DEPTH)));
let k_range = DEPTH * ceil_div(n, splits * DEPTH);
let depth = splits * k_range;
let a_panels = buffer(tiles * depth * TILE / 4);
let b_panels = buffer(tiles * depth * TILE / 4);
let layers = if splits == 1 { output } else { buffer(splits * n * n) };
dispatch("pack", [depth / DEPTH, tiles], #{ a_packed: a_panels, b_packed: b_panels, depth });
dispatch("main", [tiles, tiles, splits], #{ a_panels, b_panels, layers, depth, stretch: k_range });
if splits > 1 { add_layers(layers, splits, n); }
*/

// Repacks both operands tile by tile, padded with zeros, so
// that `main` needs no bounds checks and reads sequentially.
@compute @workgroup_size(WG)
fn pack(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    let quads = TILE / 4;
    let origin = group.xy * vec2(DEPTH, TILE);
    let base = (group.y * params.depth / DEPTH + group.x) * WG;

    // In both matrices, adjacent threads read along a row.
    let a_k = t % DEPTH;
    let a_quad = t / DEPTH;
    a_packed[base + a_k * quads + a_quad] = load_a_quad(origin.y + 4 * a_quad, origin.x + a_k);
    let b_k = t / quads;
    let b_quad = t % quads;
    b_packed[base + b_k * quads + b_quad] = load_b_quad(origin.x + b_k, origin.y + 4 * b_quad);
}

fn load_a_quad(row: u32, k: u32) -> vec4f {
    return vec4(load_a(row, k), load_a(row + 1, k), load_a(row + 2, k), load_a(row + 3, k));
}

fn load_b_quad(k: u32, column: u32) -> vec4f {
    return vec4(load_b(k, column), load_b(k, column + 1), load_b(k, column + 2), load_b(k, column + 3));
}

// The same two buffers, writable for `pack` and read-only for
// `main`. Loads from a read-only binding are faster.
@group(1) @binding(0) var<storage, read_write> a_packed: array<vec4f>;
@group(1) @binding(1) var<storage, read_write> b_packed: array<vec4f>;
@group(1) @binding(2) var<storage, read> a_panels: array<vec4f>;
@group(1) @binding(3) var<storage, read> b_panels: array<vec4f>;
