// Adjacent threads access elements `stride` apart, as
// in a column-wise traversal of a row-major matrix.

fn get_index(thread: u32) -> u32 {
    let rows = params.n / params.stride;
    if thread >= rows * params.stride { return thread; }
    return (thread % rows) * params.stride + thread / rows;
}
