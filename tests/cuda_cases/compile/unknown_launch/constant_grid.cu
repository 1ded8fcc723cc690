__global__ void __launch_bounds__(512, 2) k(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 1;
}

int main() {
    int n = 1000;
    k<<<4, 256>>>(0, n);
}

//@ size 1000
//@ plan == unknown launch: ...does not depend on the size...
//@ workgroup 50
//@ workgroup-counts == [20, 1]
//@ launch-note == Only the kernel ran, and `main` did not.
