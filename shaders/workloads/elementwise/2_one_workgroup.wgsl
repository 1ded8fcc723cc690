// One workgroup's threads stride over the array. A
// workgroup runs on one core, so the others are idle.

@compute @workgroup_size(WG)
fn main(@builtin(local_invocation_index) t: u32) {
    var i = params.begin + t;
    while i < params.end {
        output[i] = FORMULA;
        i += WG;
    }
}

/* launch
slices(ceil_div(n, WG), |from, to| {
    let range = #{ begin: from * WG, end: min(n, to * WG) };
    dispatch("main", 1, range);
});
*/

override WG: u32 = 256;
