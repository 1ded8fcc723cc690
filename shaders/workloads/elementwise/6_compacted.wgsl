// Thread t computes element 10t, so every lane is
// active. The first loop copies the other elements.

@compute @workgroup_size(WG)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) t: u32,
) {
    let base = 10 * WG * group.x;
    for (var k = 0u; k < 10; k++) {
        let i = base + k * WG + t;
        if i % 10 != 0 && i < params.n {
            output[i] = input[i];
        }
    }
    let i = base + 10 * t;
    if GUARD && i >= params.n { return; }
    output[i] = map_value(input[i], i);
}

/* launch
dispatch("main", groups(ceil_div(n, 10), WG));
*/

override WG: u32 = 256;
