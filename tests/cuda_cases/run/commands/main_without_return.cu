__global__ void k() {
    printf("hello\n");
}

int main() {
    k<<<1, 1>>>();
}

//@ gpulab run k.cu --entry main == exit 0: ...hello...
