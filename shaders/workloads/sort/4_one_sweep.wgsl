// The same four passes, with no histogram between them.
// Digit counts do not depend on the order of the keys, so
// one initial pass counts all four bytes. Each tile still
// needs the counts of the preceding tiles. It gets them by
// decoupled look-back, as in the single-pass scan: it
// publishes its status and reads its predecessors'.

const BYTES = 4u;
var<workgroup> local_counts: array<array<atomic<u32>, DIGITS>, BYTES>;

@compute @workgroup_size(WG)
fn count(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    for (var byte = 0u; byte < BYTES; byte++) { atomicStore(&local_counts[byte][t], 0); }
    workgroupBarrier();
    for (var tile = group.x; tile < params.tiles; tile += grid.x) {
        for (var k = 0u; k < ITEMS; k++) { keys[k] = load_key(tile * TILE + k * WG + t); }
        for (var byte = 0u; byte < BYTES; byte++) {
            atomicStore(&tile_status[get_status_index(byte, tile, t)], NOT_READY);
        }
        for (var k = 0u; k < ITEMS; k++) {
            for (var byte = 0u; byte < BYTES; byte++) {
                atomicAdd(&local_counts[byte][(keys[k] >> (8 * byte)) & 255], 1);
            }
        }
    }
    workgroupBarrier();
    for (var byte = 0u; byte < BYTES; byte++) {
        atomicAdd(&starts[byte * DIGITS + t], atomicLoad(&local_counts[byte][t]));
    }
}

// Converts each byte's counts to bucket start offsets.
@compute @workgroup_size(WG)
fn scan(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    atomicStore(&starts[id.x], scan_workgroup(t, atomicLoad(&starts[id.x])).x);
}

// A tile status is a flag in the top two bits, and a count.
const NOT_READY = 0u;
const AGGREGATE = 1u << 30;
const PREFIX = 2u << 30;
const COUNT_MASK = AGGREGATE - 1;

var<workgroup> tile_index: u32;
// The number of tiles to prefetch ahead.
const PREFETCH_DISTANCE = 200u;

@compute @workgroup_size(WG)
fn scatter(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    let byte = params.shift / 8;
    let prefetched = prefetch_key((group.x + PREFETCH_DISTANCE) * TILE + t * ITEMS);
    // Assign tile indices in the order that workgroups start.
    if t == 0 { tile_index = atomicAdd(&starts[BYTES * DIGITS + byte], 1); }
    let tile = workgroupUniformLoad(&tile_index);
    let bucket_start = atomicLoad(&starts[byte * DIGITS + t]);

    let total = rank_tile(tile, t);
    atomicStore(&tile_status[get_status_index(byte, tile, t)], AGGREGATE | total); // gpulab: allow(unordered-atomic)
    let start = sort_tile(t, total);
    let prefix = compute_prefix(byte, tile, t);
    atomicStore(&tile_status[get_status_index(byte, tile, t)], PREFIX | (prefix + total)); // gpulab: allow(unordered-atomic)
    write_tile(t, bucket_start + prefix - start);
    consume_prefetch(prefetched);
}

fn get_status_index(byte: u32, tile: u32, digit: u32) -> u32 {
    return (byte * params.tiles + tile) * DIGITS + digit;
}

// Counts the keys with `digit` in all tiles before `tile`.
fn compute_prefix(byte: u32, tile: u32, digit: u32) -> u32 {
    const WINDOW = 4u;
    var prefix = 0u;
    var end = tile;
    while end > 0 {
        var statuses: array<u32, WINDOW>;
        for (var j = 0u; j < WINDOW; j++) {
            statuses[j] =
                atomicLoad(&tile_status[get_status_index(byte, end - min(end, j + 1), digit)]); // gpulab: allow(unordered-atomic)
        }
        if statuses[0] == NOT_READY { statuses[0] = wait_for_status(byte, end - 1, digit); }
        var is_ready = true;
        for (var j = 0u; j < WINDOW; j++) {
            is_ready &= end > 0 && statuses[j] != NOT_READY;
            if is_ready {
                prefix += statuses[j] & COUNT_MASK;
                end = select(end - 1, 0, statuses[j] >= PREFIX);
            }
        }
    }
    return prefix;
}

// GPUs do not guarantee forward progress of earlier workgroups. So
// after MAX_POLLS polls the thread counts the stalled tile itself.
fn wait_for_status(byte: u32, tile: u32, digit: u32) -> u32 {
    const MAX_POLLS = 256u;
    for (var polls = 0u; polls < MAX_POLLS; polls++) {
        // On DirectX atomicLoad may keep returning a stale value.
        let status = atomicOr(&tile_status[get_status_index(byte, tile, digit)], 0);
        if status != NOT_READY { return status; }
    }
    var total = 0u;
    for (var i = tile * TILE; i < (tile + 1) * TILE; i += 8) {
        for (var j = 0u; j < 8; j++) { total += u32(get_digit(input[i + j]) == digit); }
    }
    return AGGREGATE | total;
}

/* launch
let tiles = groups(n, TILE);
// `starts` ends with one tile counter for each pass.
let starts = buffer(BYTES * DIGITS + BYTES);
let tile_status = buffer(BYTES * tiles * DIGITS);
clear(starts);
dispatch("count", min(tiles, 1024), #{ starts, tile_status, tiles });
dispatch("scan", BYTES, #{ starts });
for (pass, byte) in ping_pong(input, output, BYTES) {
    dispatch("scatter", tiles, pass + #{ starts, tile_status, tiles, shift: 8 * byte });
}
*/

struct Params { n: u32, tiles: u32, shift: u32 }

@group(0) @binding(3)
var<storage, read_write> starts: array<atomic<u32>>;
@group(0) @binding(4)
var<storage, read_write> tile_status: array<atomic<u32>>;
