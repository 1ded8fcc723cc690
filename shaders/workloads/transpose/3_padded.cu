// One padding element per row shifts the next row by
// one bank, so a column spans all 32 banks.

constexpr int TILE = 32;
constexpr int PITCH = TILE + 1;
// The block height. Each thread copies several elements.
constexpr int ROWS = 8;

__global__ void transpose(const float* input, float* output,
                          int n) {
    __shared__ float tile[TILE][PITCH];
    int tx = threadIdx.x;
    int ty = threadIdx.y;
    // Consecutive blocks write adjacent tiles, so that a
    // sector that spans two tiles is written at one time.
    int left = blockIdx.y * TILE;
    int top = blockIdx.x * TILE;
    for (int dy = 0; dy < TILE; dy += ROWS) {
        // Clamping, unlike an `if`, lets all the loads
        // overlap.
        int x = min(left + tx, n - 1);
        int y = min(top + ty + dy, n - 1);
        tile[ty + dy][tx] = input[y * n + x];
    }
    __syncthreads();
    for (int dy = 0; dy < TILE; dy += ROWS) {
        int x = top + tx;
        int y = left + ty + dy;
        if (!GUARD || (x < n && y < n)) {
            output[y * n + x] = tile[tx][ty + dy];
        }
    }
}

void solve(const float* input, float* output, int n) {
    int tiles = (n + TILE - 1) / TILE;
    dim3 block(TILE, ROWS);
    dim3 grid(tiles, tiles);
    transpose<<<grid, block>>>(input, output, n);
}
