// One workgroup per row, so its reads coalesce. A tree
// reduction then adds the threads' partial sums.

const LOADS = 8u;
override HALF = 1u << firstLeadingBit(max(WG - 1, 1));
var<workgroup> tree: array<f32, WG>;

@compute @workgroup_size(WG)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    let row = group.x;
    let n = params.n;
    var sum = 0.0;
    for (var start = t; start < n; start += LOADS * WG) {
        // Branch-free, so all eight loads are in flight at once.
        for (var j = 0u; j < LOADS; j++) {
            let k = min(start + j * WG, n - 1);
            sum += select(0.0, a[row * n + k] * b[k], start + j * WG < n);
        }
    }
    tree[t] = sum;
    for (var stride = HALF; stride > 0; stride /= 2) {
        workgroupBarrier();
        if t < stride && t + stride < WG { tree[t] += tree[t + stride]; }
    }
    if t == 0 { output[row] = tree[0]; }
}

/* launch
dispatch("main", n);
*/

override WG: u32 = 256;
