// Adjacent threads access adjacent elements, so a warp's
// 32 accesses coalesce into four sectors, or into five
// if `offset` is not a multiple of 8.

fn get_index(thread: u32) -> u32 {
    let i = thread + params.offset;
    return select(i, i - params.n, i >= params.n);
}
