fn map_value(x: u32, i: u32) -> u32 {
    if i % 2 == 0 { return x + params.a; }
    return x * params.m;
}
