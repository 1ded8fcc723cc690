struct Point {
    __device__ Point(int value) : x(value) {}
    int x;
};

__global__ void k(int* a) {
    Point point(1);
}

//@ plan == unsupported at line 2: a constructor or a destructor is not supported...
