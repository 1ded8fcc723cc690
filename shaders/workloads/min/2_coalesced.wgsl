// The threads are interleaved, so in each iteration a
// warp reads 32 consecutive elements: coalesced.

@compute @workgroup_size(WG)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let thread = id.x;
    var minimum = IDENTITY;
    for (var s = params.begin; s < params.end; s++) {
        let i = s * params.threads + thread;
        if GUARD && i >= params.n { break; }
        minimum = min(minimum, input[i]);
    }
    update_min(minimum);
}

alias T = u32;
