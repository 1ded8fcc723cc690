// Merge path: a binary search finds how many of the first
// d outputs come from each run. So every thread can start
// in the middle of a merge, and the load is balanced.

const ITEMS = 11u; // Odd, to avoid bank conflicts.
const TILE = ITEMS * WG;
var<workgroup> tile: array<u32, TILE + 1>;
var<private> keys: array<u32, ITEMS>;

// Fills `keys`, starting at output d of the merge of
// tile[start..middle] with tile[middle..end].
fn merge_runs(d: u32, start: u32, middle: u32, end: u32) {
    var low = d - min(d, end - middle);
    var high = min(d, middle - start);
    while low < high {
        let pivot = (low + high) / 2;
        if tile[start + pivot] <= tile[middle + d - pivot - 1] {
            low = pivot + 1;
        } else {
            high = pivot;
        }
    }
    var left = start + low;
    var right = middle + d - low;
    // An exhausted run yields the sentinel MAX_KEY.
    var a = select(MAX_KEY, tile[left], left < middle);
    var b = select(MAX_KEY, tile[right], right < end);
    for (var k = 0u; k < ITEMS; k++) {
        keys[k] = min(a, b);
        let from_left = a <= b;
        left += u32(from_left);
        right += u32(!from_left);
        let index = select(right, left, from_left);
        let next = select(MAX_KEY, tile[min(index, TILE)], index < select(end, middle, from_left));
        a = select(a, next, from_left);
        b = select(next, b, from_left);
    }
}

fn stage_keys(t: u32) {
    workgroupBarrier();
    for (var k = 0u; k < ITEMS; k++) { tile[t * ITEMS + k] = keys[k]; }
    workgroupBarrier();
}

fn store_tile(base: u32, t: u32) {
    stage_keys(t);
    for (var k = 0u; k < ITEMS; k++) {
        let i = base + k * WG + t;
        if !GUARD || i < params.n { output[i] = tile[k * WG + t]; }
    }
}

@compute @workgroup_size(WG)
fn sort_tiles(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    let base = group.x * TILE;
    for (var k = 0u; k < ITEMS; k++) { keys[k] = load_key(base + k * WG + t); }
    // An odd-even network sorts each thread's keys in registers.
    for (var round = 0u; round < ITEMS; round++) {
        for (var pair = 0u; pair < ITEMS / 2; pair++) {
            let k = 2 * pair + round % 2;
            let smaller = min(keys[k], keys[k + 1]);
            keys[k + 1] = max(keys[k], keys[k + 1]);
            keys[k] = smaller;
        }
    }
    for (var threads = 2u; threads <= WG; threads *= 2) {
        stage_keys(t);
        let start = (t & ~(threads - 1)) * ITEMS;
        let length = threads * ITEMS;
        merge_runs(t * ITEMS - start, start, start + length / 2, start + length);
    }
    store_tile(base, t);
}

// Returns the start, middle and end of the run pair at `base`.
fn get_pair_bounds(base: u32) -> vec3u {
    let start = base - base % (2 * params.run);
    return min(start + vec3(0, 1, 2) * params.run, vec3(params.tiles * TILE));
}

// The same search, for the start of each tile of a long merge. Each
// iteration waits on global memory, so it tests GUESSES pivots.
override GUESSES: u32 = 1;
const SEARCHERS = 4u;

@compute @workgroup_size(SEARCHERS)
fn find_splits(@builtin(global_invocation_id) id: vec3u) {
    let index = id.x;
    if index >= params.tiles { return; }
    let pair = get_pair_bounds(index * TILE);
    let d = index * TILE - pair.x;
    var low = d - min(d, pair.z - pair.y);
    var high = min(d, pair.y - pair.x);
    while low < high {
        let step = (high - low + GUESSES + 1) / (GUESSES + 1);
        var below_count = 0u;
        for (var j = 1u; j <= GUESSES; j++) {
            let pivot = min(low + j * step, high) - 1;
            below_count += u32(load_key(pair.x + pivot) <= load_key(pair.y + d - pivot - 1));
        }
        low = min(low + below_count * step, high);
        high = min(low + step - 1, high);
    }
    splits[index] = pair.x + low;
}

@compute @workgroup_size(WG)
fn merge_tiles(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    let index = group.x;
    let base = index * TILE;
    let pair = get_pair_bounds(base);
    let left = splits[index];
    let right = pair.y + base - left;
    var left_count = pair.y - left;
    if base + TILE < pair.z { left_count = splits[index + 1] - left; }
    for (var k = 0u; k < ITEMS; k++) {
        let i = k * WG + t;
        tile[i] = load_key(select(right + i - left_count, left + i, i < left_count));
    }
    workgroupBarrier();
    let prefetched = prefetch_tile(min(index + PREFETCH_DISTANCE, params.tiles - 1), t);
    merge_runs(t * ITEMS, 0, left_count, TILE);
    store_tile(base, t);
    consume_prefetch(prefetched);
}

// The number of tiles to prefetch ahead.
const PREFETCH_DISTANCE = 660u;

// Each half of the workgroup prefetches one run.
fn prefetch_tile(index: u32, t: u32) -> u32 {
    let left = splits[index];
    let right = get_pair_bounds(index * TILE).y + index * TILE - left;
    return prefetch_key(select(right, left, t < WG / 2) + t % (WG / 2) * ITEMS);
}

/* launch
// With many tiles, concurrent searches hide the latency.
set_override("GUESSES", if n > 8_000_000 { 1 } else { 7 });
let tiles = groups(n, TILE);
let runs = [];
let run = TILE;
while run < n { runs.push(run); run *= 2; }
let splits = buffer(tiles);
let passes = ping_pong(input, output, 1 + runs.len());
dispatch("sort_tiles", tiles, passes[0]);
for (run, k) in runs {
    let args = passes[k + 1] + #{ splits, tiles, run };
    dispatch("find_splits", ceil_div(tiles, SEARCHERS), args);
    dispatch("merge_tiles", tiles, args);
}
*/

struct Params { n: u32, tiles: u32, run: u32 }

@group(0) @binding(3)
var<storage, read_write> splits: array<u32>;
