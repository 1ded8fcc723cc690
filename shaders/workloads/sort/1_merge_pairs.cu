// Each pass merges pairs of sorted runs, one thread per
// pair. The run length doubles and the thread count
// halves, until one thread merges the entire array.

#ifndef WG
#define WG 64
#endif

// `run` is the length of the sorted runs in `input`.
// Writes outputs `begin` to `end` of each pair.
__global__ void merge(const unsigned* input, unsigned* output,
                      int* cursors, int n, int pairs, int run,
                      int begin, int end) {
    int pair = blockIdx.x * blockDim.x + threadIdx.x;
    if (pair >= pairs) return;
    int start = 2 * pair * run;
    int middle = min(start + run, n);
    int pair_end = min(middle + run, n);
    // The last pair may be shorter, and already merged.
    if (start + begin >= pair_end) return;

    // A long merge spans dispatches, and resumes at a cursor.
    int left = begin > 0 ? cursors[pair] : start;
    int right = middle + begin - (left - start);
    int stop = min(start + end, pair_end);
    for (int i = start + begin; i < stop; i++) {
        if (right >= pair_end ||
            (left < middle && input[left] <= input[right])) {
            output[i] = input[left++];
        } else {
            output[i] = input[right++];
        }
    }
    if (stop < pair_end) cursors[pair] = left;
}

// A launch script replaces `solve`, so that gpulab can split
// a long loop into launches and avoid a watchdog timeout.
/* launch
let runs = [1];
while 2 * runs[-1] < n { runs.push(2 * runs[-1]); }
let cursors = buffer(ceil_div(n, 2));
for (pass, k) in ping_pong(input, output, runs.len()) {
    let run = runs[k];
    let pairs = ceil_div(n, 2 * run);
    slices(min(n, 2 * run), |begin, end| {
        let args = #{ cursors, pairs, run, begin, end };
        dispatch("merge", groups(pairs, WG), pass + args);
    });
}
*/
