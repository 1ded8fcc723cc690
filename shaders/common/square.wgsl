// The matrices are n × n.
struct Params { n: u32 }
