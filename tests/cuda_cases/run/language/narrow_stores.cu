__global__ void k(unsigned* out) {
    int t = threadIdx.x;
    out[t] = 0;
    __syncthreads();
    ((signed char*)out)[t] = -t;
    ((short*)out)[8 + t] = t + 1;
}

//@ size 8
//@ workgroup 8
//@ output hex == fdfeff00 f9fafbfc 00000000 00000000 00020001 00040003 00060005 00080007
