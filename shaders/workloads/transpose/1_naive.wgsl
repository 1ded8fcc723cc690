// A warp reads along a row, which coalesces, and writes
// along a column, which does not.

@compute @workgroup_size(WG, WG_Y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let xy = id.xy;
    let n = params.n;
    if GUARD && (xy.x >= n || xy.y >= n) { return; }
    output[xy.x * n + xy.y] = input[xy.y * n + xy.x];
}

/* launch
dispatch("main", [groups(n, WG), groups(n, WG_Y)]);
*/

override WG: u32 = 32;
override WG_Y: u32 = 8;

alias T = f32;
