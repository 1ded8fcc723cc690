// Each thread loads four elements in one 16-byte
// access, so four times the data is in flight.

@compute @workgroup_size(WG)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    if !GUARD || i < params.n / 4 {
        output[i] = FORMULA;
    } else if i == params.n / 4 && params.n % 4 > 0 {
        // The array ends inside this vector.
        let last = FORMULA;
        for (var k = 0u; k < params.n % 4; k++) {
            output[i][k] = last[k];
        }
    }
}

/* launch
dispatch("main", groups(ceil_div(n, 4), WG));
*/

override WG: u32 = 512;
