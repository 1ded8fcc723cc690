struct Pair { char tag; int value; } __attribute__((packed));

__global__ void k(int* a) {
    a[0] = sizeof(Pair);
}

//@ plan == unsupported at line 1: a packed struct is not supported...
