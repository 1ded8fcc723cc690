// Round k depends on all of round k - 1, and a barrier
// synchronises only one workgroup, so only one is used.

@compute @workgroup_size(WG)
fn main(@builtin(local_invocation_index) t: u32) {
    let n = params.n;
    // A long run spans several dispatches. Resume it here.
    var k = params.k;
    var start = params.start;
    for (var s = 0u; s < params.steps; s++) {
        let i = start + t;
        if i < n * n { relax_path(i / n, i % n, k); }
        start += WG;
        if start >= n * n {
            storageBarrier();
            start = 0;
            k++;
        }
    }
}

/* launch
copy(input, output);
let per_round = ceil_div(n * n, WG);
slices(n * per_round, |begin, end| {
    let cursor = #{ k: begin / per_round, start: begin % per_round * WG };
    dispatch("main", 1, cursor + #{ paths: output, steps: end - begin });
});
*/

override WG: u32 = 256;

struct Params { n: u32, k: u32, start: u32, steps: u32 }
