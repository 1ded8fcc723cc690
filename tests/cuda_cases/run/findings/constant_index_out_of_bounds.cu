__global__ void k(int* out) {
    int values[3] = {1, 2, 3};
    out[0] = values[4];
}

//@ workgroup 1
//@ findings == OutOfBounds [3, 3]
//@ replace values[4] -> values[-1]
//@ findings == OutOfBounds [3, 3]
//@ replace values[-1] -> *(values + 3)
//@ findings == OutOfBounds [3, 3]
//@ replace int values[3] = {1, 2, 3} -> __shared__ char values[2]
//@ replace *(values + 3) -> values[40]
//@ plan == ok
//@ replace char values[2] -> int values[3][4]
//@ replace values[40] -> values[4][out[0]]
//@ plan == ok
