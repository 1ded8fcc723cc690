__global__ void add(const int* x, int* total) {
    atomicAdd(total, x[blockIdx.x * 128 + threadIdx.x]);
}

void solve(const int* x, int* total, int n) {
    add<<<n / 128, 128>>>(x, total);
}

//@ size 256
//@ fill x 2
//@ output u32 == 512 ...
