__global__ void k(const int* x) {
    int one = x[0];
    float v = one, sum = 1e8f * one, compensation = 0;
    for (int i = 0; i < 1000 * one; i++) {
        float y = v - compensation, t = sum + y;
        compensation = (t - sum) - y;
        sum = t;
    }
    printf("%.0f %g %g", sum, (v + 1e-9f) - v, (v * 2.5f + 12582912.f) + -12582912.f);
}

//@ workgroup 1
//@ fill x 1
//@ printf == 100001000 0 2
