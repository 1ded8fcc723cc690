constexpr int TILE = 4;

template <int K>
__global__ void k(int* out, int first) {
    out[first + threadIdx.x % TILE] = K;
}

/* launch
dispatch("k<1>", 1);
dispatch("k<2>", 1, #{ first: TILE });
*/

//@ size 8
//@ workgroup 8
//@ output u32 == 1 1 1 1 2 2 2 2
