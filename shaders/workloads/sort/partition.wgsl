// Partitions one tile into 256 buckets by one byte of
// each key: its digit. The partition is stable. Each of
// 16 lane groups takes a contiguous range of keys, and
// counts its digits in one row of `table`:
//
//         digit 0   1   2  ...
//    group 0  [ 2   0   1  ...
//    group 1  [ 1   3   0  ...
//    group 2  [ 0   1   2  ...
//
// A key's index in the sorted tile is the sum of the
// columns to its left, the counts above it, and its
// rank within its lane group.

const DIGITS = 256u; // One per thread.
const ITEMS = 20u; // Keys per thread.
const TILE = ITEMS * WG;
const LANES = 16u;
const LANE_GROUPS = WG / LANES;

// Holds the digit counts first, and then the sorted tile.
var<workgroup> table: array<atomic<u32>, TILE>;
var<private> keys: array<u32, ITEMS>;
var<private> ranks: array<u32, ITEMS>;

fn get_digit(key: u32) -> u32 { return (key >> params.shift) & 255; }

// Returns the index in `table` of thread t's counter for `key`.
fn get_counter_index(t: u32, key: u32) -> u32 { return t / LANES * DIGITS + get_digit(key); }

// 1. Loads the keys, and ranks each among its lane group's keys
// with the same digit. Returns the number of keys with digit t.
fn rank_tile(tile: u32, t: u32) -> u32 {
    let first = tile * TILE + t / LANES * LANES * ITEMS + t % LANES;
    for (var k = 0u; k < ITEMS; k++) { keys[k] = load_key(first + k * LANES); }
    for (var row = 0u; row < LANE_GROUPS; row++) { atomicStore(&table[row * DIGITS + t], 0); }
    workgroupBarrier();
    // Unrolled by hand: compilers do not unroll a loop with
    // barriers, and the arrays would spill from registers.
    rank_4_keys(0, t);
    rank_4_keys(4, t);
    rank_4_keys(8, t);
    rank_4_keys(12, t);
    rank_4_keys(16, t);
    var total = 0u;
    for (var row = 0u; row < LANE_GROUPS; row++) { total += atomicLoad(&table[row * DIGITS + t]) & 0xffff; }
    return total;
}

fn rank_4_keys(k: u32, t: u32) {
    ranks[k] = rank_key(keys[k], t);
    ranks[k + 1] = rank_key(keys[k + 1], t);
    ranks[k + 2] = rank_key(keys[k + 2], t);
    ranks[k + 3] = rank_key(keys[k + 3], t);
}

// A counter's low 16 bits are the count. Each lane also adds its
// own bit to the high 16 bits, so the difference is a mask of the
// lanes that have the same digit in this round.
fn rank_key(key: u32, t: u32) -> u32 {
    let counter = &table[get_counter_index(t, key)];
    let lane_bit = 0x10000u << (t % LANES);
    let previous = atomicLoad(counter);
    workgroupBarrier();
    atomicAdd(counter, lane_bit + 1);
    workgroupBarrier();
    let peers = atomicLoad(counter) - previous;
    return (previous & 0xffff) + countOneBits(peers & (lane_bit - 0x10000));
}

// 2. Sorts the tile by digit, in workgroup memory. Returns
// the index of its first key with digit t.
fn sort_tile(t: u32, total: u32) -> u32 {
    let start = scan_workgroup(t, total).x;
    var next = start;
    for (var row = 0u; row < LANE_GROUPS; row++) { next += atomicExchange(&table[row * DIGITS + t], next) & 0xffff; }
    workgroupBarrier();
    for (var k = 0u; k < ITEMS; k++) { ranks[k] += atomicLoad(&table[get_counter_index(t, keys[k])]); }
    workgroupBarrier();
    for (var k = 0u; k < ITEMS; k++) { atomicStore(&table[ranks[k]], keys[k]); }
    return start;
}

// 3. Writes the tile, with digit t's keys shifted by `offset`.
// Adjacent threads write adjacent elements, so stores coalesce.
fn write_tile(t: u32, offset: u32) {
    // Reuse the scan's `scratch`. Any more workgroup memory
    // would reduce occupancy by one workgroup per core.
    scratch[t / ROW_SIZE][t % ROW_SIZE] = offset;
    workgroupBarrier();
    for (var k = 0u; k < ITEMS; k++) {
        let slot = k * WG + t;
        let key = atomicLoad(&table[slot]);
        let i = slot + scratch[get_digit(key) / ROW_SIZE][get_digit(key) % ROW_SIZE];
        if !GUARD || i < params.n { output[i] = key; }
    }
}
