alias T = u32;
struct Params { n: u32, gap: u32 }
