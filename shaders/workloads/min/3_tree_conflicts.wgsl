// A tree reduction in shared memory, with interleaved
// addressing. The stride between active threads doubles
// in each step, so bank conflicts increase.

var<workgroup> tree: array<u32, WG>;

@compute @workgroup_size(WG)
fn main(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    let i = id.x;
    var value = IDENTITY;
    if !GUARD || i < params.n { value = input[i]; }
    tree[t] = value;
    for (var stride = 1u; stride < WG; stride *= 2) {
        workgroupBarrier();
        let left = 2 * stride * t;
        if left + stride < WG {
            tree[left] = min(tree[left], tree[left + stride]);
        }
    }
    if t == 0 { update_min(tree[0]); }
}

/* launch
clear(output, 0xffffffff);
dispatch("main", groups(n, WG));
*/

override WG: u32 = 256;

alias T = u32;
struct Params { n: u32 }
