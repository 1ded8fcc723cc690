// Tensor cores multiply 16 × 16 blocks of f16. To keep
// f32 accuracy each value is split into high + low, and
// each product becomes three: hh + hl + lh.
//
// Four subgroups compute one output tile. Each has 4 × 4
// blocks, or 2 × 2 if a small matrix would otherwise
// have too few tiles to fill the GPU:
//
//               a  b  c  d
//      row0    +--+--+--+--+-----------+
//      row1    +--+--+--+--+ subgroup  |
//      row2    +--+--+--+--+     1     |
//      row3    +--+--+--+--+-----------+
//              |     2     |     3     |
//              +-----------+-----------+

enable f16;
enable wgpu_cooperative_matrix;

alias FragmentA = coop_mat16x16<f16, A>;
alias FragmentB = coop_mat16x16<f16, B>;
alias Accumulator = coop_mat16x16<f32, C>;

// Structs, because an array of matrices would spill from registers.
struct Column { high: FragmentB, low: FragmentB }
struct Row { a: Accumulator, b: Accumulator, c: Accumulator, d: Accumulator }

const WG = 128u;
// The width in blocks of a subgroup's subtile, and of a tile.
override OWN: u32 = 4;
override BLOCKS = 2 * OWN;

// The operand tiles for 16 values of k. A block is 64 vectors
// of high halves, then 64 of low halves: one per thread.
const BLOCK = WG;
var<workgroup> a_tile: array<array<vec4<f16>, BLOCK>, 8>;
var<workgroup> b_tile: array<array<vec4<f16>, BLOCK>, 8>;
var<private> a_next: array<vec4<f16>, 8>;
var<private> b_next: array<vec4<f16>, 8>;

// Tensor cores round toward zero, and the bias accumulates.
// So each dispatch sums only one range of k, and ordinary
// f32 additions combine the ranges.
@compute @workgroup_size(WG)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(local_invocation_index) t: u32,
) {
    let tile = BLOCKS * group.xy;
    let subtile = OWN * vec2(subgroup % 2, subgroup / 2);
    var row0: Row;
    var row1: Row;
    var row2: Row;
    var row3: Row;
    let begin = params.begin / 16;
    let end = begin + params.stretch / 16;
    prefetch_tiles(tile, begin, t);
    for (var k = begin; k < end; k++) {
        workgroupBarrier();
        for (var j = 0u; j < BLOCKS; j++) {
            a_tile[j][t] = a_next[j];
            b_tile[j][t] = b_next[j];
        }
        workgroupBarrier();
        prefetch_tiles(tile, min(k + 1, end - 1), t);
        let a = load_column(subtile.x);
        let b = load_column(subtile.x + 1);
        let c = load_column(subtile.x + 2);
        let d = load_column(subtile.x + 3);
        row0 = multiply_row(row0, subtile.y, a, b, c, d);
        row1 = multiply_row(row1, subtile.y + 1, a, b, c, d);
        if OWN == 4 {
            row2 = multiply_row(row2, subtile.y + 2, a, b, c, d);
            row3 = multiply_row(row3, subtile.y + 3, a, b, c, d);
        }
    }
    let origin = tile + subtile;
    store_row(row0, origin);
    store_row(row1, origin + vec2(0, 1));
    if OWN == 4 {
        store_row(row2, origin + vec2(0, 2));
        store_row(row3, origin + vec2(0, 3));
    }
}

/* launch
if limits.tensor_subgroup != 32 {
    decline("this adapter has no 16×16 tensor cores on subgroups of 32: choose register-tiles");
}
set_override("OWN", if n > 900 { 4 } else { 2 });
let tiles = groups(n, 16 * BLOCKS);
let pitch = tiles * 16 * BLOCKS;
// Over 1400 values of k the rounding error is about 5e-6, half the tolerance.
let splits = ceil_div(n, 1400);
let k_range = 32 * ceil_div(n, 32 * splits);
let depth = splits * k_range;
let a_blocks = buffer(pitch * depth / 2);
let b_blocks = buffer(pitch * depth / 2);
// A subgroup stores entire blocks, so a padded result is cropped afterwards.
let layers = if pitch == n { output } else { buffer(pitch * pitch) };
dispatch("pack", [depth / 32, pitch / 64], #{ a_packed: a_blocks, b_packed: b_blocks, depth });
for begin in range(0, depth, k_range) {
    dispatch("main", [tiles, tiles], #{ a_blocks, b_blocks, layers, begin, stretch: k_range, depth, side: pitch });
}
if pitch != n { add_layers(layers, 1, pitch); }
*/

fn prefetch_tiles(tile: vec2u, k: u32, t: u32) {
    for (var j = 0u; j < BLOCKS; j++) {
        let index = ((tile + j) * (params.depth / 16) + k) * BLOCK + t;
        a_next[j] = a_blocks[index.y];
        b_next[j] = b_blocks[index.x];
    }
}

fn load_column(x: u32) -> Column {
    return Column(coopLoad<FragmentB>(&b_tile[x][0], 4), coopLoad<FragmentB>(&b_tile[x][64], 4));
}

fn multiply_row(row: Row, y: u32, a: Column, b: Column, c: Column, d: Column) -> Row {
    let high = coopLoadT<FragmentA>(&a_tile[y][0], 4);
    let low = coopLoadT<FragmentA>(&a_tile[y][64], 4);
    return Row(
        multiply_block(row.a, high, low, a),
        multiply_block(row.b, high, low, b),
        multiply_block(row.c, high, low, c),
        multiply_block(row.d, high, low, d),
    );
}

fn multiply_block(sum: Accumulator, high: FragmentA, low: FragmentA, right: Column) -> Accumulator {
    let correction = coopMultiplyAdd(high, right.low, coopMultiplyAdd(low, right.high, sum));
    return coopMultiplyAdd(high, right.high, correction);
}

fn store_row(row: Row, block: vec2u) {
    let index = 16 * (block.y * params.side + block.x);
    store_block(row.a, index);
    store_block(row.b, index + 16);
    if OWN == 4 {
        store_block(row.c, index + 32);
        store_block(row.d, index + 48);
    }
}

fn store_block(partial: Accumulator, index: u32) {
    // naga requires the arguments of a store to be bound with `let` first.
    let pointer = &layers[index];
    let pitch = params.side;
    var sum = partial;
    if params.begin > 0 { sum = partial + coopLoadT<Accumulator>(pointer, pitch); }
    let result = sum;
    coopStoreT(result, pointer, pitch);
}

// Splits both operands into high and low blocks, padded with
// zeros. `line` is a row of a, or a column of b.
@compute @workgroup_size(WG)
fn pack(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    for (var batch = 0u; batch < 4; batch++) {
        let origin = group.xy * vec2(32, 64) + vec2(0, 16 * batch);
        // In both matrices, adjacent threads read along a row.
        var k = origin.x + t % 8 * 4;
        var line = origin.y + t / 8;
        var halves = split_floats(vec4(load_a(line, k), load_a(line, k + 1), load_a(line, k + 2), load_a(line, k + 3)));
        a_packed[get_packed_index(line, k)] = halves[0];
        a_packed[get_packed_index(line, k) + 64] = halves[1];

        k = origin.x + t / 64 * 16 + t % 4 * 4;
        line = origin.y + t / 4 % 16;
        halves = split_floats(vec4(load_b(k, line), load_b(k + 1, line), load_b(k + 2, line), load_b(k + 3, line)));
        b_packed[get_packed_index(line, k)] = halves[0];
        b_packed[get_packed_index(line, k) + 64] = halves[1];
    }
}

fn split_floats(values: vec4f) -> array<vec4<f16>, 2> {
    // Round with integer operations: a compiler may fold f32(f16(x)) to x.
    let high = bitcast<vec4f>((bitcast<vec4u>(values) + 0x1000) & vec4(0xffffe000));
    return array(vec4<f16>(high), vec4<f16>(values - high));
}

// Returns the index of the high halves for k to k + 3 of `line`.
fn get_packed_index(line: u32, k: u32) -> u32 {
    let block = line / 16 * (params.depth / 16) + k / 16;
    return block * BLOCK + line % 16 * 4 + k % 16 / 4;
}

// The same two buffers, writable for `pack` and read-only for
// `main`. Loads from a read-only binding are 25% faster.
@group(1) @binding(0) var<storage, read_write> a_packed: array<vec4<f16>>;
@group(1) @binding(1) var<storage, read_write> b_packed: array<vec4<f16>>;
@group(1) @binding(2) var<storage, read> a_blocks: array<vec4<f16>>;
@group(1) @binding(3) var<storage, read> b_blocks: array<vec4<f16>>;
