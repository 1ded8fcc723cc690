// Wrong on purpose: a data race. An increment is a load
// and a store. Two threads that load the same count both
// store count + 1, so one update is lost.

@compute @workgroup_size(WG)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    if GUARD && i >= params.n { return; }
    counts[get_bin(input[i])] += 1;
}

/* launch
clear(output);
dispatch("main", groups(n, WG));
*/

override WG: u32 = 256;

alias T = u32;
alias Count = u32;
