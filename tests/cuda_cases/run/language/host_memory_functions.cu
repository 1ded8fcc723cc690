__constant__ int step;

__global__ void k(int* out, const int* add) {
    out[threadIdx.x] = step * threadIdx.x + (add ? *add : 0);
}

void solve(int* out) {
    int *d, three = 3, h[] = {7, 8};
    cudaMalloc((void**)&d, 8);
    cudaMemcpy(d, h, sizeof h, cudaMemcpyHostToDevice);
    cudaMemcpyToSymbol(step, &three, 4);
    cudaMemset(out, 0, 32);
    k<<<1, 2>>>(out + 1, d + 1);
    k<<<1, 2>>>(out + 3, NULL);
    cudaMemcpy(out + 6, d, 4, cudaMemcpyDeviceToDevice);
    cudaMemset(out + 7, 1, 3);
}

//@ size 8
//@ workgroup 8
//@ output hex == 00000000 00000008 0000000b 00000000 00000003 00000000 00000007 00010101
