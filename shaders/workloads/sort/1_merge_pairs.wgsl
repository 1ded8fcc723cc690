// Each pass merges pairs of sorted runs, one thread per
// pair. The run length doubles and the thread count
// halves, until one thread merges the entire array.

@compute @workgroup_size(WG)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pair = id.x;
    if pair >= params.pairs { return; }
    let start = 2 * pair * params.run;
    let middle = min(start + params.run, params.n);
    let end = min(middle + params.run, params.n);

    // A long merge spans dispatches, and resumes at a cursor.
    var left = start;
    if params.begin > 0 { left = cursors[pair]; }
    var right = middle + params.begin - (left - start);
    let stop = min(start + params.end, end);
    for (var i = start + params.begin; i < stop; i++) {
        if right >= end || (left < middle && input[left] <= input[right]) {
            output[i] = input[left];
            left++;
        } else {
            output[i] = input[right];
            right++;
        }
    }
    if stop < end { cursors[pair] = left; }
}

/* launch
let runs = [1];
while 2 * runs[-1] < n { runs.push(2 * runs[-1]); }
let cursors = buffer(ceil_div(n, 2));
for (pass, k) in ping_pong(input, output, runs.len()) {
    let run = runs[k];
    let pairs = ceil_div(n, 2 * run);
    slices(min(n, 2 * run), |begin, end| {
        let args = #{ cursors, pairs, run, begin, end };
        dispatch("main", groups(pairs, WG), pass + args);
    });
}
*/

override WG: u32 = 64;
