// One thread per row. There are only n threads, and
// a warp's reads are n elements apart: uncoalesced.

@compute @workgroup_size(WG)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let row = id.x;
    if GUARD && row >= params.n { return; }
    var sum = 0.0;
    for (var k = 0u; k < params.n; k++) {
        sum += a[row * params.n + k] * b[k];
    }
    output[row] = sum;
}

/* launch
dispatch("main", groups(n, WG));
*/

override WG: u32 = 64;
