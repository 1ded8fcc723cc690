__global__ void k(int* out) {
    int t;
    for (t = 0; t < 8; t++)
        if (t == threadIdx.x)
            out[t] = t < 3    ? (int)(t * t * -1e10f * (3 - 2 * t))
                     : t == 3 ? (int)(t * NAN)
                              : (int)(unsigned)((t - 5) * 1e10f);
}

//@ size 8
//@ workgroup 8
//@ output hex == 00000000 80000000 7fffffff 00000000 00000000 00000000 ffffffff ffffffff
