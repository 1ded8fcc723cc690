// One thread per element, with no loop. The grid is
// rounded up to full workgroups, so it may have excess
// threads. The guard makes them return early.

@compute @workgroup_size(WG)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    if GUARD && i >= params.n { return; }
    output[i] = FORMULA;
}

/* launch
dispatch("main", groups(n, WG));
*/

override WG: u32 = 64;
