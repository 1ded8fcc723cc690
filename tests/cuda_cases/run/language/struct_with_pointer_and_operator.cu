struct Body {
    float3 at;
    int* home;
};

__device__ float3 operator*(float3 a, float k) {
    return {a.x * k, a.y * k, a.z * k};
}

__device__ void put(const Body& body, int t) {
    *body.home = (&body.at.x == nullptr) + t;
}

__global__ void k(int* out) {
    __shared__ float3 all[8];
    int t = threadIdx.x;
    all[t] = make_float3(t, 1, 2) * 2;
    __syncthreads();
    Body body = {all[7 - t], out + t};
    put(body, body.at.x + ((float*)all)[2]);
}

//@ size 8
//@ workgroup 8
//@ output u32 == 18 16 14 12 10 8 6 4
