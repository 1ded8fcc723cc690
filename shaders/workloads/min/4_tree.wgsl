// The same tree with sequential addressing: the upper half
// is reduced into the lower. Active threads access
// consecutive elements, which are in different banks.

var<workgroup> tree: array<u32, WG>;
override HALF = 1u << firstLeadingBit(max(WG - 1, 1));

@compute @workgroup_size(WG)
fn main(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    let i = id.x;
    var value = IDENTITY;
    if !GUARD || i < params.n { value = input[i]; }
    tree[t] = value;
    for (var stride = HALF; stride > 0; stride /= 2) {
        workgroupBarrier();
        if t < stride && t + stride < WG {
            tree[t] = min(tree[t], tree[t + stride]);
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
