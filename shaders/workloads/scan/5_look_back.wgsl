// Single-pass scan with decoupled look-back. Each tile
// publishes its sum, then reads its predecessors' statuses
// until one has an inclusive prefix. GPUs do not guarantee
// forward progress, so after MAX_POLLS polls a tile
// computes the stalled predecessor's sum itself.

override THREADS: u32 = 256;
// The number of vec4u values that each thread scans.
const MAX_VECTORS = 12u;
override VECTORS: u32 = MAX_VECTORS;
override TILE = VECTORS * THREADS;
const MAX_POLLS = 64u;

// The flags of a tile status.
const NOT_READY = 0u;
const AGGREGATE = 1u;
const PREFIX = 2u;

var<workgroup> tile_index: u32;
var<workgroup> offsets: array<u32, THREADS>;
var<private> values: array<vec4u, MAX_VECTORS>;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(subgroup_id) subgroup: u32,
    @builtin(num_subgroups) subgroups: u32,
    @builtin(subgroup_invocation_id) lane: u32,
    @builtin(subgroup_size) width: u32,
) {
    // Assign tile indices in the order that workgroups start.
    if subgroup == 0 && lane == 0 { tile_index = atomicAdd(&tile_status[0], 1); }
    let tile = workgroupUniformLoad(&tile_index);
    let base = tile * TILE + subgroup * width * VECTORS + lane;

    for (var v = 0u; v < VECTORS; v++) {
        values[v] = input[min(base + v * width, (params.n - 1) / 4)];
    }
    var carry = scan_4_vectors(0, 0, width);
    if VECTORS > 4 { carry = scan_4_vectors(8, scan_4_vectors(4, carry, width), width); }
    if lane == 0 { offsets[subgroup] = carry; }
    workgroupBarrier();

    if subgroup == 0 {
        var total = 0u;
        for (var s = 0u; s < subgroups; s += width) {
            var subgroup_sum = 0u;
            if s + lane < subgroups { subgroup_sum = offsets[s + lane]; }
            let prefix = total + subgroupExclusiveAdd(subgroup_sum);
            if s + lane < subgroups { offsets[s + lane] = prefix; }
            total += subgroupAdd(subgroup_sum);
        }
        if lane < 2 { write_status(tile, lane, AGGREGATE, total); }
        let prefix = compute_prefix(tile, lane, width);
        if lane < 2 { write_status(tile, lane, PREFIX, prefix + total); }
        for (var s = lane; s < subgroups; s += width) { offsets[s] += prefix; }
    }
    workgroupBarrier();

    let offset = offsets[subgroup];
    for (var v = 0u; v < VECTORS; v++) { store_vector(base + v * width, values[v] + offset); }
}

/* launch
// A short array uses more threads, with fewer vectors each.
if n < 4_000_000 {
    set_override("THREADS", min(512, limits.workgroup_threads));
    set_override("VECTORS", 4);
}
let tiles = groups(n, 4 * TILE);
let tile_status = buffer(2 + 2 * tiles);
clear(tile_status);
dispatch("main", tiles, #{ tile_status });
*/

// Scans vector v of every lane, after `carry`. Returns the new carry.
fn scan_vector(v: u32, carry: u32, width: u32) -> u32 {
    let x = values[v];
    let inclusive = carry + subgroupInclusiveAdd(sum_vector(x));
    values[v] = inclusive - vec4(sum_vector(x), x.y + x.z + x.w, x.z + x.w, x.w);
    return subgroupShuffle(inclusive, width - 1);
}

// Unrolled by hand: a loop would spill `values` from registers.
fn scan_4_vectors(v: u32, carry: u32, width: u32) -> u32 {
    let half_carry = scan_vector(v + 1, scan_vector(v, carry, width), width);
    return scan_vector(v + 3, scan_vector(v + 2, half_carry, width), width);
}

fn store_vector(i: u32, result: vec4u) {
    if !GUARD || i < params.n / 4 {
        output[i] = result;
    } else if i == params.n / 4 {
        if params.n % 4 > 0 { output[i].x = result.x; }
        if params.n % 4 > 1 { output[i].y = result.y; }
        if params.n % 4 > 2 { output[i].z = result.z; }
    }
}

fn sum_vector(x: vec4u) -> u32 { return x.x + x.y + x.z + x.w; }

// A sum and its flag do not fit in one atomic word, so
// each 16-bit half is stored with a copy of the flag.
fn write_status(tile: u32, half: u32, flag: u32, value: u32) {
    let bits = (value >> (16 * half)) & 0xffff;
    let word = 2 * tile + 2 + half;
    atomicStore(&tile_status[word], (flag << 16) | bits); // gpulab: allow(unordered-atomic)
}

// Returns the flag and the sum. On DirectX atomicLoad may stay
// stale, so after many polls `use_rmw` selects a read-modify-write.
fn read_status(tile: u32, use_rmw: bool) -> vec2u {
    let first = 2 * tile + 2;
    var low = atomicLoad(&tile_status[first]); // gpulab: allow(unordered-atomic)
    var high = atomicLoad(&tile_status[first + 1]); // gpulab: allow(unordered-atomic)
    if use_rmw {
        low = atomicOr(&tile_status[first], 0);
        high = atomicOr(&tile_status[first + 1], 0);
    }
    let flag = select(NOT_READY, low >> 16, low >> 16 == high >> 16);
    return vec2(flag, (low & 0xffff) | (high << 16));
}

// Returns the sum of all tiles before `tile`. Each lane polls one.
fn compute_prefix(tile: u32, lane: u32, width: u32) -> u32 {
    var prefix = 0u;
    var end = tile;
    var poll_count = 0u;
    while end > 0 {
        var status = vec2(PREFIX, 0);
        if lane < end { status = read_status(end - 1 - lane, poll_count > MAX_POLLS / 2); }
        let prefix_lane = subgroupMin(select(width, lane, status.x == PREFIX));
        let stalled_lane = subgroupMin(select(width, lane, status.x == NOT_READY));
        let ready_count = min(prefix_lane + 1, stalled_lane);
        prefix += subgroupAdd(select(0, status.y, lane < ready_count));
        if prefix_lane < stalled_lane { break; }
        end -= ready_count;
        poll_count = select(poll_count + 1, 0, ready_count > 0);
        if poll_count == MAX_POLLS {
            end -= 1;
            poll_count = 0;
            var partial_sum = 0u;
            for (var i = lane; i < TILE; i += width) {
                partial_sum += sum_vector(input[end * TILE + i]);
            }
            prefix += subgroupAdd(partial_sum);
        }
    }
    return prefix;
}

alias T = vec4u;
struct Params { n: u32 }

// The tile counter, a padding word, then two words per tile.
@group(0) @binding(3)
var<storage, read_write> tile_status: array<atomic<u32>>;
