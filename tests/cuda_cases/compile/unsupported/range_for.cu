__global__ void k(int* a) {
    int values[2] = {1, 2};
    for (int value : values) a[0] += value;
}

//@ plan == unsupported at line 3: a range-based for is not supported...
