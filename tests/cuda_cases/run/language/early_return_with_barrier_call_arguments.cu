__device__ int at(const int* p, int i) {
    return p[i];
}

__device__ int pass(int v, int2 w, int u) {
    __shared__ int s[6];
    s[threadIdx.x] = v + w.y + u;
    __syncthreads();
    return s[5 - threadIdx.x];
}

__global__ void k(int* out) {
    __shared__ int a[6];
    __shared__ int2 b[6];
    int t = threadIdx.x;
    out[t] = 1;
    if (t > 5) return;
    a[t] = t;
    b[t] = make_int2(0, 10);
    int u = 100 * at(a, t);
    out[t] = pass(a[t], b[t], u);
}

//@ size 8
//@ workgroup 8
//@ output u32 == 515 414 313 212 111 10 1 1
//@ findings == none
