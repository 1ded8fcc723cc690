__global__ void saxpy(int n, float a, float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}

// The parameters bind the workload's arrays by position.
//@ workload saxpy
//@ size 1001
//@ correct == true
