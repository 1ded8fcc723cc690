// A Gaussian is separable: blur rows, then columns. That
// takes 2(2r + 1) reads instead of (2r + 1)².

#ifndef WG
#define WG 16
#endif
#ifndef WG_Y
#define WG_Y 16
#endif

// Returns a pixel's index, clamped to the image's edges.
__device__ int clamp_index(int x, int y, int width, int height) {
    x = min(max(x, 0), width - 1);
    y = min(max(y, 0), height - 1);
    return y * width + x;
}

// Converts a stored byte to an intensity from 0 to 255.
__device__ float decode_channel(float stored, bool linear) {
    if (!linear) return stored;
    if (stored < 11.0f) return stored / 12.92f;
    float base = (stored / 255.0f + 0.055f) / 1.055f;
    return 255.0f * powf(base, 2.4f);
}

// Converts an intensity from 0 to 1 to a stored byte.
__device__ unsigned encode_channel(float value, bool linear) {
    float stored = value;
    if (linear && value <= 0.0031308f) {
        stored = 12.92f * value;
    } else if (linear) {
        stored = 1.055f * powf(value, 1.0f / 2.4f) - 0.055f;
    }
    return (unsigned)(255.0f * fminf(stored, 1.0f) + 0.5f);
}

// Premultiplies colour by alpha, so that a transparent
// pixel adds no colour. An epsilon keeps alpha above 0,
// so that `encode_pixel` can divide by it.
__device__ float4 decode_pixel(unsigned pixel, bool linear) {
    float r = decode_channel(pixel & 255, linear);
    float g = decode_channel((pixel >> 8) & 255, linear);
    float b = decode_channel((pixel >> 16) & 255, linear);
    float alpha = (pixel >> 24) + 255e-9f;
    return make_float4(r * alpha, g * alpha, b * alpha, alpha);
}

__device__ unsigned encode_pixel(float4 sum, bool linear) {
    float scale = 255.0f * sum.w;
    unsigned r = encode_channel(sum.x / scale, linear);
    unsigned g = encode_channel(sum.y / scale, linear);
    unsigned b = encode_channel(sum.z / scale, linear);
    unsigned alpha = encode_channel(sum.w / 255.0f, false);
    return r | (g << 8) | (b << 16) | (alpha << 24);
}

__device__ void add_weighted(float4& sum, float weight,
                             float4 value) {
    sum.x += weight * value.x;
    sum.y += weight * value.y;
    sum.z += weight * value.z;
    sum.w += weight * value.w;
}

__global__ void blur_rows(const unsigned* input,
                          float4* row_sums,
                          const float* weights, int radius,
                          int width, int height, int linear) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float4 sum = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
    for (int k = 0; k <= 2 * radius; k++) {
        int i = clamp_index(x + k - radius, y, width, height);
        add_weighted(sum, weights[k],
                     decode_pixel(input[i], linear));
    }
    row_sums[y * width + x] = sum;
}

__global__ void blur_columns(const float4* row_sums,
                             unsigned* output,
                             const float* weights, int radius,
                             int width, int height, int linear) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (GUARD && (x >= width || y >= height)) return;
    float4 sum = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
    for (int k = 0; k <= 2 * radius; k++) {
        int i = clamp_index(x, y + k - radius, width, height);
        add_weighted(sum, weights[k], row_sums[i]);
    }
    output[y * width + x] = encode_pixel(sum, linear);
}

// 3 × the maximum sigma.
constexpr int MAX_RADIUS = 150;

void solve(const unsigned* input, unsigned* output,
           int width, int height, float sigma, int linear) {
    int radius = (int)ceilf(3.0f * sigma);
    int taps = 2 * radius + 1;

    // 2r + 1 weights that sum to 1.
    float gaussian[2 * MAX_RADIUS + 1];
    float sum = 0.0f;
    for (int k = 0; k < taps; k++) {
        // Clamp sigma to avoid division by zero. At 0.01
        // all weights but the centre's are already 0.
        float x = (k - radius) / fmaxf(sigma, 0.01f);
        gaussian[k] = expf(-0.5f * x * x);
        sum += gaussian[k];
    }
    for (int k = 0; k < taps; k++) gaussian[k] /= sum;

    float* weights;
    float4* row_sums;
    cudaMalloc(&weights, taps * sizeof(float));
    cudaMalloc(&row_sums, width * height * sizeof(float4));
    cudaMemcpy(weights, gaussian, taps * sizeof(float),
               cudaMemcpyHostToDevice);

    dim3 block(WG, WG_Y);
    dim3 grid((width + WG - 1) / WG,
              (height + WG_Y - 1) / WG_Y);
    blur_rows<<<grid, block>>>(input, row_sums, weights, radius,
                               width, height, linear);
    blur_columns<<<grid, block>>>(row_sums, output, weights,
                                  radius, width, height, linear);
    cudaFree(weights);
    cudaFree(row_sums);
}
