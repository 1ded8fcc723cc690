// One element per thread, in rows of 16.
const ROW_SIZE = 16u;
var<workgroup> scratch: array<array<u32, ROW_SIZE>, WG / ROW_SIZE>;

// Returns thread t's exclusive prefix sum of `value`, and
// the workgroup's total. Every thread must call it.
fn scan_workgroup(t: u32, value: u32) -> vec2u {
    let row = t / ROW_SIZE;
    let column = t % ROW_SIZE;
    // Scan each row. Its last element stores the row's sum.
    if column < ROW_SIZE - 1 { scratch[row][column] = value; }
    workgroupBarrier();
    var prefix = 0u;
    for (var j = 0u; j < ROW_SIZE - 1; j++) { prefix += select(0, scratch[row][j], j < column); }
    if column == ROW_SIZE - 1 { scratch[row][column] = prefix + value; }
    workgroupBarrier();
    // Scan the row sums.
    var total = 0u;
    for (var j = 0u; j < WG / ROW_SIZE; j++) {
        let sum = scratch[j][ROW_SIZE - 1];
        prefix += select(0, sum, j < row);
        total += sum;
    }
    return vec2(prefix, total);
}
