__global__ void k(int* a, int count) {
    a[0] = count;
    printf("kernel %d\n", count);
}

void solve(int* a) {
    int count = 0, *buffers[4] = {};
    cudaStream_t streams[4];
    printf("host %d\n", count++);
    std::cout << "stream " << count++ << std::endl;
    cudaFree(buffers[count++]);
    k<<<1, 1, 0, streams[count++]>>>(a, 4);
    cudaDeviceSynchronize();
    printf("%d %d\n", count, a[0]);
}

//@ printf == host 0\nstream 1\nkernel 4\n4 ?\n
