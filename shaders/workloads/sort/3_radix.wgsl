// LSD radix sort: four passes distribute the keys into 256
// buckets by one byte each, lowest byte first. A pass counts
// the buckets, scans the counts, and scatters every key
// once. Each workgroup processes one partition of the keys.

// The number of tiles per partition.
override TILES: u32 = 4;

// Fills `counts`: one row per digit, one column per partition.
@compute @workgroup_size(WG)
fn count(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    let partition_id = group.x;
    atomicStore(&table[t], 0);
    workgroupBarrier();
    for (var tile = partition_id * TILES; tile < min((partition_id + 1) * TILES, params.tiles); tile++) {
        for (var k = 0u; k < ITEMS; k++) { keys[k] = load_key(tile * TILE + k * WG + t); }
        for (var k = 0u; k < ITEMS; k++) { atomicAdd(&table[get_digit(keys[k])], 1); }
    }
    workgroupBarrier();
    counts[t * params.shares + partition_id] = atomicLoad(&table[t]);
}

// Each workgroup scans a block of rows as one array. The
// block totals are stored after the last row.
@compute @workgroup_size(WG)
fn scan(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    let block = group.x;
    let length = params.block * params.shares;
    let per_thread = (length + WG - 1) / WG;
    let start = block * length + t * per_thread;
    let end = min(start + per_thread, (block + 1) * length);
    var sum = 0u;
    for (var i = start; i < end; i++) { sum += counts[i]; }
    let scanned = scan_workgroup(t, sum);
    var prefix = scanned.x;
    for (var i = start; i < end; i++) {
        let bucket_size = counts[i];
        counts[i] = prefix;
        prefix += bucket_size;
    }
    if t == 0 { counts[DIGITS * params.shares + block] = scanned.y; }
}

@compute @workgroup_size(WG)
fn scatter(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    let partition_id = group.x;
    // A block's last digit contributes the block total.
    var block_total = 0u;
    if (t + 1) % params.block == 0 { block_total = counts[DIGITS * params.shares + t / params.block]; }
    // The output index of this partition's next key with digit t.
    var next_index = counts[t * params.shares + partition_id] + scan_workgroup(t, block_total).x;

    for (var tile = partition_id * TILES; tile < min((partition_id + 1) * TILES, params.tiles); tile++) {
        let total = rank_tile(tile, t);
        write_tile(t, next_index - sort_tile(t, total));
        next_index += total;
        workgroupBarrier();
    }
}

/* launch
// Large partitions produce fewer counts, but there must
// be enough of them to fill the GPU.
set_override("TILES", if n > 8_000_000 { 4 } else { 1 });
let tiles = ceil_div(n, TILE);
let partitions = groups(n, TILES * TILE);
// With few partitions, one workgroup scans several digits.
let block = DIGITS;
while block > 1 && block * partitions > DIGITS { block /= 2; }
let counts = buffer(DIGITS * (partitions + 1));
for (pass, byte) in ping_pong(input, output, 4) {
    let args = pass + #{ counts, tiles, shares: partitions, block, shift: 8 * byte };
    dispatch("count", partitions, args);
    dispatch("scan", DIGITS / block, args);
    dispatch("scatter", partitions, args);
}
*/

// `shares` is the number of partitions.
struct Params { n: u32, tiles: u32, shares: u32, shift: u32, block: u32 }

@group(0) @binding(3)
var<storage, read_write> counts: array<u32>;
