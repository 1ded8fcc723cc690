__global__ void __launch_bounds__(512, 2) k(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 1;
}

int main(int argc, char** argv) {
    int n = 5, t = atoi(argv[1]);
    k<<<n, t>>>(0, n);
}

//@ size 1000
//@ plan == unknown launch: ...parameter `argv`...
//@ workgroup 50
//@ workgroup-counts == [20, 1]
//@ launch-note == Only the kernel ran, and `main` did not.
