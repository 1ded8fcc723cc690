// An atomic add is indivisible, so no update is lost.
// But all the GPU's threads contend for a few bins.

@compute @workgroup_size(WG)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    if GUARD && i >= params.n { return; }
    atomicAdd(&counts[get_bin(input[i])], 1);
}

/* launch
clear(output);
dispatch("main", groups(n, WG));
*/

override WG: u32 = 256;

alias T = u32;
alias Count = atomic<u32>;
