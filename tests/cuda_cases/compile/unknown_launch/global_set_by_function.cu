__global__ void __launch_bounds__(512, 2) k(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 1;
}

int g = 1; void set(int n) { g = n; } int main() { int n = 9; set(n); k<<<g, 1>>>(0, n); }

//@ size 1000
//@ plan == unknown launch: ...line 6...
//@ workgroup 50
//@ workgroup-counts == [20, 1]
//@ launch-note == Only the kernel ran, and `main` did not.
