// A block copies a tile of each matrix into shared
// memory, where each value is reused 16 times.

constexpr int TILE = 16;

__global__ void matmul(const float* a, const float* b,
                       float* output, int n) {
    __shared__ float a_tile[TILE][TILE];
    __shared__ float b_tile[TILE][TILE];
    int tx = threadIdx.x;
    int ty = threadIdx.y;
    int row = blockIdx.y * TILE + ty;
    int column = blockIdx.x * TILE + tx;
    float sum = 0.0f;
    for (int start = 0; start < n; start += TILE) {
        float a_value = 0.0f;
        float b_value = 0.0f;
        if (row < n && start + tx < n) {
            a_value = a[row * n + start + tx];
        }
        if (column < n && start + ty < n) {
            b_value = b[(start + ty) * n + column];
        }
        a_tile[ty][tx] = a_value;
        b_tile[ty][tx] = b_value;
        __syncthreads();
        for (int k = 0; k < TILE; k++) {
            sum += a_tile[ty][k] * b_tile[k][tx];
        }
        __syncthreads();
    }
    // Guard only here: all threads must reach the barriers.
    if (!GUARD || (row < n && column < n)) {
        output[row * n + column] = sum;
    }
}

void solve(const float* a, const float* b,
           float* output, int n) {
    int tiles = (n + TILE - 1) / TILE;
    dim3 block(TILE, TILE);
    dim3 grid(tiles, tiles);
    matmul<<<grid, block>>>(a, b, output, n);
}
