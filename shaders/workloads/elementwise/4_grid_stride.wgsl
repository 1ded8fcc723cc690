// A grid of any size strides over the array. The more
// workgroups are resident on a core, the more memory
// latency it can hide.

@compute @workgroup_size(WG)
fn main(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(num_workgroups) groups: vec3u,
) {
    var i = params.begin + id.x;
    while i < params.end {
        output[i] = FORMULA;
        i += groups.x * WG;
    }
    // Never true. It prevents the compiler from
    // eliminating the unused `reserved` array.
    if RESERVED > 1 && params.n == 0 {
        reserved[id.x] = T(id.x);
        workgroupBarrier();
        output[id.x] = reserved[params.begin];
    }
}

/* launch
set_override("RESERVED", max(1, shared_bytes / 4));
let grid = min(groups, ceil_div(n, WG));
let stride = grid * WG;
slices(ceil_div(n, stride), |from, to| {
    let end = min(n, to * stride);
    dispatch("main", grid, #{ begin: from * stride, end });
});
*/

override WG: u32 = 256;
override RESERVED: u32 = 1;
var<workgroup> reserved: array<T, RESERVED>;
