// Each thread scans a contiguous chunk, as a CPU thread
// would. So a warp reads 32 distant addresses.

@compute @workgroup_size(WG)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let thread = id.x;
    var minimum = IDENTITY;
    for (var s = params.begin; s < params.end; s++) {
        let i = thread * params.steps + s;
        if GUARD && i >= params.n { break; }
        minimum = min(minimum, input[i]);
    }
    update_min(minimum);
}

alias T = u32;
