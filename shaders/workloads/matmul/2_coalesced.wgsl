// With x and y swapped, a warp reads one value of `a`
// and consecutive values of `b`: coalesced accesses.

@compute @workgroup_size(WG, WG_Y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let row = id.y;
    let column = id.x;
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
