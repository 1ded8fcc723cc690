// The end of a dispatch is a grid-wide barrier, so
// dispatch one thread per element, once for each k.

@compute @workgroup_size(WG, WG_Y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let coord = id.xy;
    let n = params.n;
    if GUARD && (coord.x >= n || coord.y >= n) { return; }
    relax_path(coord.y, coord.x, params.k);
}

/* launch
copy(input, output);
let grid = [groups(n, WG), groups(n, WG_Y)];
for k in 0..n {
    dispatch("main", grid, #{ paths: output, k });
}
*/

override WG: u32 = 32;
override WG_Y: u32 = 8;

struct Params { n: u32, k: u32 }
