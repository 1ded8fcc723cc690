// An override, so that the compiler can unroll the loop.
override ROUNDS: u32 = 100;

fn mix_bits(start: u32, i: u32) -> u32 {
    var x = start;
    for (var j = 0u; j < ROUNDS; j++) {
        let s = j % 32;
        let rotated = (x >> s) | (x << ((32 - s) % 32));
        x = (rotated & 0x1fffffff) + i;
    }
    return x;
}
