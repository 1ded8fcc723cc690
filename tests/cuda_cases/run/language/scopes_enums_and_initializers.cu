enum class A { X = 1, Y };
enum class B { X = 5 };

namespace c {
const int t = 10;
}

const int X = 100;

struct __align__(16) S {
    int a;
};

__device__ int next(int* s) {
    return ++*s;
}

__global__ void k(int* out) {
    int t = threadIdx.x, X = 0, s = 0;
    char word[] = "ab";
    int2 p = {next(&s), t ? next(&s) : 0};
    int grid[2][2] = {{1, 2}, {3, 4}};
    int (*rows)[2] = grid;
    float nan = t * NAN;
    int all[] = {(int)A::Y + (int)B::X,
                 c::t + ::X + X,
                 sizeof(S),
                 p.x * 10 + p.y,
                 word[1],
                 rows[1][0],
                 nan != nan,
                 __LINE__};
    out[t] = all[t];
}

//@ size 8
//@ workgroup 8
//@ output u32 == 7 110 16 12 98 3 1 32
