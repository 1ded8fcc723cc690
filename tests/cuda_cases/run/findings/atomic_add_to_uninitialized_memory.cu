__global__ void add(int* sum) {
    atomicAdd(sum, 1);
}

void solve(int* out) {
    int* sum;
    cudaMalloc(&sum, 4);
    add<<<2, 4>>>(sum);
    cudaMemcpy(out, sum, 4, cudaMemcpyDeviceToDevice);
}

//@ findings == Uninitialized [2, 2]
