// Adjacent threads access distant elements, so each
// 4-byte access transfers a separate 32-byte sector.

fn get_index(thread: u32) -> u32 {
    let bits = 32 - countLeadingZeros(params.n - 1);
    let mask = (1u << bits) - 1;
    // Each step is a bijection, so indices are unique.
    // Cycle walking repeats them until i is below n.
    var i = thread;
    loop {
        i = (i * 0x9e3779b1 + 1) & mask;
        i ^= i >> (bits / 2 + 1);
        i = (i * 0x85ebca6b) & mask;
        if i < params.n { break; }
    }
    return i;
}
