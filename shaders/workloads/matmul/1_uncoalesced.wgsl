// One thread per output element. A warp's threads differ
// in x, and here x selects the row, so their accesses to
// `a` and `output` are n elements apart.

@compute @workgroup_size(WG, WG_Y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let row = id.x;
    let column = id.y;
    let n = params.n;
    if GUARD && (row >= n || column >= n) { return; }
    var sum = 0.0;
    for (var k = 0u; k < n; k++) {
        sum += a[row * n + k] * b[k * n + column];
    }
    output[row * n + column] = sum;
}

/* launch
dispatch("main", [groups(n, WG), groups(n, WG_Y)]);
*/

override WG: u32 = 16;
override WG_Y: u32 = 16;
