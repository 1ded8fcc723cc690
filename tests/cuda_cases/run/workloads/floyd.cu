__global__ void relax(unsigned** d, int k) {
    unsigned* row = d[blockIdx.x];
    int j = threadIdx.x;
    if (row[k] + d[k][j] < row[j] && row[k] + d[k][j] >= row[k]) row[j] = row[k] + d[k][j];
}

void solve(unsigned** d, int n) {
    for (int k = 0; k < n; k++) relax<<<n, n>>>(d, k);
}

// The parameters bind the workload's arrays by position.
//@ workload floyd
//@ size 19
//@ correct == true
