// Each pass adds the element at index i - gap, and `gap`
// doubles. That takes log n passes of n additions.
// Pass 0 only shifts, to make the scan exclusive.

@compute @workgroup_size(WG)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    if GUARD && i >= params.n { return; }
    var sum = 0u;
    if params.gap == 0 {
        if i > 0 { sum = input[i - 1]; }
    } else {
        sum = input[i];
        if i >= params.gap { sum += input[i - params.gap]; }
    }
    output[i] = sum;
}

/* launch
let gaps = [0];
let gap = 1;
while gap < n { gaps.push(gap); gap *= 2; }
for (pass, k) in ping_pong(input, output, gaps.len()) {
    dispatch("main", groups(n, WG), pass + #{ gap: gaps[k] });
}
*/

override WG: u32 = 256;
