override WG: u32 = 1024;
// The number of vec4u values that each thread counts.
override VECTORS: u32 = 4;
override BINS: u32 = 256;
var<workgroup> local_bins: array<atomic<u32>, BINS>;

@compute @workgroup_size(WG)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    for (var b = t; b < BINS; b += WG) { atomicStore(&local_bins[b], 0); }
    workgroupBarrier();

    let start = group.x * WG * VECTORS + t;
    for (var v = 0u; v < VECTORS; v += 4) {
        // Issue four loads before the first is used.
        var loaded: array<vec4u, 4>;
        for (var k = 0u; k < 4; k++) { loaded[k] = load_vector(start + (v + k) * WG); }
        for (var k = 0u; k < 4; k++) { count_vector(start + (v + k) * WG, loaded[k]); }
    }
    workgroupBarrier();

    for (var b = t; b < BINS; b += WG) {
        let total = atomicLoad(&local_bins[b]);
        if total > 0 { atomicAdd(&counts[b], total); }
    }
}

// Clamping, unlike an `if`, does not delay the next load.
fn load_vector(index: u32) -> vec4u {
    return input[select(index, min(index, (params.n - 1) / 4), GUARD)];
}

fn count_vector(index: u32, values: vec4u) {
    for (var k = 0u; k < 4; k++) {
        if !GUARD || 4 * index + k < params.n {
            atomicAdd(&local_bins[get_bin(values[k])], 1);
        }
    }
}

/* launch
// Returns the elements per workgroup. Large partitions need
// fewer merges, but there must be enough to fill the GPU.
fn choose_partition_size() {
    let vectors = 4;
    while vectors < 32 && n > 1000 * vectors * WG { vectors *= 2; }
    set_override("VECTORS", vectors);
    4 * VECTORS * WG
}
*/

alias T = vec4u;
alias Count = atomic<u32>;
