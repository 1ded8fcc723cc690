__global__ void mm(const float* A, const float* B, float* C, int M, int N, int K) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= N || y >= M) return;
    float sum = 0;
    for (int k = 0; k < K; k++) sum += A[y * K + k] * B[k * N + x];
    C[y * N + x] = sum;
}

// The parameters bind the workload's arrays by position.
//@ workload matmul
//@ size 37
//@ correct == true
