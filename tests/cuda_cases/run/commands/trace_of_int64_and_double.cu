__global__ void k(double* a) {
    long long v = threadIdx.x - 5000000001ll;
    a[threadIdx.x] = v;
}

//@ gpulab inspect k.cu --size 4 --workgroup 4 --thread 2 == exit 0: ... -4999999999\n...≈-5000000000.0...
