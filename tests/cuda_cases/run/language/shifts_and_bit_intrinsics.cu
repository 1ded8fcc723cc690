__global__ void k(unsigned* out) {
    unsigned t = threadIdx.x;
    out[t] = t < 4 ? 0xffu << (29 + t) : __popc(t) + __clz(t) + __umulhi(t << 28, 32);
}

//@ size 8
//@ workgroup 8
//@ output hex == e0000000 c0000000 80000000 00000000 00000026 00000029 0000002b 0000002e
