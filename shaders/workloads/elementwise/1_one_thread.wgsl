// The serial CPU loop, unchanged. One thread processes
// every element while the rest of the GPU is idle.

@compute @workgroup_size(1)
fn main() {
    for (var i = params.begin; i < params.end; i++) {
        output[i] = FORMULA;
    }
}

/* launch
// Split a long loop over several dispatches to avoid
// the operating system's GPU watchdog timeout.
slices(n, |begin, end| {
    dispatch("main", 1, #{ begin, end });
});
*/
