/* launch
let steps = ceil_div(n, groups * WG);
let grid = groups(n, steps * WG);
let threads = grid * WG;
clear(output, 0xffffffff);
slices(steps, |begin, end| {
    dispatch("main", grid, #{ begin, end, steps, threads });
});
*/

override WG: u32 = 256;
struct Params {
    n: u32,
    // The loop iterations that this dispatch runs.
    begin: u32, end: u32, steps: u32, threads: u32,
}
