// The previous variant's kernel with a different launch:
// the input is uploaded in chunks, and the GPU counts
// one chunk while the host copies the next.

/* launch
let partition = choose_partition_size();
let grid = groups(n, partition);
let chunk = ceil_div(grid, chunks);
for start in range(0, grid, chunk) {
    let end = min(grid, start + chunk);
    stream(input, (start * partition)..min(n, end * partition));
    if start == 0 { clear(output); }
    dispatch("main", start..end);
}
*/
