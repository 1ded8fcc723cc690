// An up-sweep sums a tile in a tree, and a down-sweep
// distributes the prefixes: 2n additions in total. The
// strides are powers of two, which causes bank conflicts.

fn get_slot(i: u32) -> u32 { return i; }
