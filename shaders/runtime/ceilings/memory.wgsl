// Measures peak memory bandwidth. Each thread has
// eight 16-byte loads in flight.

const WG = 256u;
const VECTORS = 8u;

@compute @workgroup_size(WG)
fn load(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    var sum = vec4u();
    for (var v = 0u; v < VECTORS; v++) { sum += source[(group.x * VECTORS + v) * WG + t]; }
    // Never true. It prevents elimination of the loads.
    if dot(sum, vec4(1)) == 1 { output[t] = sum; }
}

@compute @workgroup_size(WG)
fn copy(@builtin(global_invocation_id) id: vec3u) {
    output[id.x] = source[id.x];
}

@group(0) @binding(0)
var<storage, read> source: array<vec4u>;
@group(0) @binding(1)
var<storage, read_write> output: array<vec4u>;
