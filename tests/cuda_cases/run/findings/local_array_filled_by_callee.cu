__device__ void fill(int* v, int n) {
    for (int i = 0; i < n; i++) v[i] = i;
}

__global__ void k(int* a) {
    int t = threadIdx.x;
    int v[2];
    fill(v, 2);
    a[t] = v[t % 2];
}

//@ size 4
//@ workgroup 4
//@ findings == none
