// A form of degree P is a sum, over its leading P - 3 indices, of cubic forms. Each cubic form is
// kept as tiles of DEPTH x 16 x 16 coefficients (I >= J >= K); a quadratic form is one of depth 1.
// A block of 64 threads takes a run of tiles that share the leading indices, I and J.
// P and R, the number of points, are compile-time constants.
constexpr int LEADS = P > 3 ? P - 3 : 0, DEPTH = P > 2 ? 16 : 1, TILE = DEPTH * 256;
typedef unsigned long long u64;

// lead[0] is N - 1, which bounds the other indices as a leading index would.
struct Run { int tile, I, J, first_K, end_K, lead[LEADS + 1]; };

// Word `s` of NumPy's Philox(key=key) stream.
__device__ u64 philox_word(u64 key, u64 s) {
    const u64 M0 = 0xD2E7470EE14C6C93ULL, M1 = 0xCA5A826395121157ULL;
    u64 a = s / 4 + 1, b = 0, c = 0, d = 0, k0 = key, k1 = 0;
    for (int round = 0; round < 10; round++) {
        const u64 next_a = __umul64hi(M1, c) ^ b ^ k0, next_c = __umul64hi(M0, a) ^ d ^ k1;
        b = M1 * c; d = M0 * a; a = next_a; c = next_c;
        k0 += 0x9E3779B97F4A7C15ULL; k1 += 0xBB67AE8584CAA73BULL;
    }
    return s % 4 == 0 ? a : s % 4 == 1 ? b : s % 4 == 2 ? c : d;
}

// Copies `given`, which is in monomial order, or draws the noise if `given` is null.
extern "C" __global__ void fill_tiles(float* tiles, const Run* runs, const float* given, u64 key) {
    const Run run = runs[blockIdx.x];
    for (int e = threadIdx.x; e < (run.end_K - run.first_K) * TILE; e += blockDim.x) {
        int index[P + 1];
        for (int a = 0; a <= LEADS; a++) index[a] = run.lead[a];
        if (P > 2) index[P - 2] = run.I * 16 + e / 256 % 16;
        index[P - 1] = run.J * 16 + e / 16 % 16;
        index[P] = (run.first_K + e / TILE) * 16 + e % 16;
        bool sorted = true;
        u64 position = 0;
        double orderings = 1;
#pragma unroll
        for (int a = 1, repeats = 0; a <= P; a++) {
            sorted &= index[a] <= index[a - 1];
            repeats = a > 1 && index[a] == index[a - 1] ? repeats + 1 : 1;
            orderings = orderings * a / repeats;
            u64 before = 1;
#pragma unroll
            for (int q = 0; q <= P - a; q++) before = before * (index[a] + q) / (q + 1);
            position += before;
        }
        float value = 0;
        if (sorted && given) value = given[position];
        if (sorted && !given) {
            const double uniform = ((philox_word(key, position) >> 12) + 0.5) / (1ULL << 52);
            value = normcdfinv(uniform) * sqrt(orderings);
        }
        tiles[(u64)run.tile * TILE + e] = value;
    }
}

// Sums meet in fixed point, so the result does not depend on the order of the atomics.
__device__ void deposit(u64* to, float value) {
    atomicAdd(to, (u64)__float2ll_rn(value * (float)(1ULL << FRACTION_BITS)));
}

__device__ float sum_lanes(float value, int first_step, int end_step) {
    for (int step = first_step; step < end_step; step *= 2)
        value += __shfl_xor_sync(~0u, value, step);
    return value;
}

// Adds the gradient at each of the R rows of x, which are n apart, to the rows of out.
// Six resident blocks leave each thread the registers to hold all its loads in flight.
extern "C" __global__ void __launch_bounds__(64, R < 4 ? 6 : 4) form_gradient(
    const float4* __restrict__ tiles, const Run* __restrict__ runs,
    const float* __restrict__ x, u64* out, int n)
{
    const Run run = runs[blockIdx.x];
    const int j = threadIdx.x / 4, k = threadIdx.x % 4 * 4, lane = threadIdx.x % 32;
    const float4* tile = tiles + (u64)run.tile * (TILE / 4);
    // Tiles on a diagonal or at the edge are partly padding, which is not worth reading.
    const int first_i = P > 2 && run.I == run.J ? j : 0, last_i = run.lead[LEADS] - run.I * 16;

    __shared__ float xi[R][DEPTH];
    if (threadIdx.x < DEPTH)
        for (int c = 0; c < R; c++)
            xi[c][threadIdx.x] = P > 2 ? x[c * n + run.I * 16 + threadIdx.x] : 1;
    __syncthreads();
    float xj[R], lead[R], gj[R] = {}, gi[R][DEPTH] = {};
#pragma unroll
    for (int c = 0; c < R; c++) {
        xj[c] = x[c * n + run.J * 16 + j];
        lead[c] = 1;
        for (int a = 1; a <= LEADS; a++) lead[c] *= x[c * n + run.lead[a]];
    }

    for (int K = run.first_K; K < run.end_K; K++, tile += TILE / 4) {
        const int from_i = K == run.J && k > j ? DEPTH : first_i;
        float4 w[DEPTH];
#pragma unroll
        for (int i = 0; i < DEPTH; i++)
            w[i] = from_i <= i && i <= last_i ? __ldcs(tile + i * 64 + threadIdx.x) : float4{};
#pragma unroll
        for (int c = 0; c < R; c++) {
            const float4 xk = *(const float4*)(x + c * n + K * 16 + k);
            float t[4] = {}, mine = 0;
#pragma unroll
            for (int i = 0; i < DEPTH; i++) {
                gi[c][i] = fmaf(w[i].x, xk.x, fmaf(w[i].y, xk.y,
                           fmaf(w[i].z, xk.z, fmaf(w[i].w, xk.w, gi[c][i]))));
                const float a = xi[c][i];
                t[0] += w[i].x * a; t[1] += w[i].y * a; t[2] += w[i].z * a; t[3] += w[i].w * a;
            }
            gj[c] += t[0] * xk.x + t[1] * xk.y + t[2] * xk.z + t[3] * xk.w;
#pragma unroll
            for (int q = 0; q < 4; q++) {
                const float sum = sum_lanes(t[q] * xj[c], 4, 32);
                if (lane / 4 == q) mine = sum;
            }
            if (lane < 16) deposit(out + c * n + K * 16 + k + lane / 4, mine * lead[c]);
        }
    }
#pragma unroll
    for (int c = 0; c < R; c++) {
        if (P > 2) {
            float mine = 0;
#pragma unroll
            for (int i = 0; i < DEPTH; i++) {
                const float sum = sum_lanes(gi[c][i] * xj[c], 1, 32);
                if (lane == i) mine = sum;
            }
            if (lane < 16) deposit(out + c * n + run.I * 16 + lane, mine * lead[c]);
        }
        const float row = sum_lanes(gj[c], 1, 4), cubic = sum_lanes(gj[c] * xj[c], 1, 32);
        if (k == 0) deposit(out + c * n + run.J * 16 + j, row * lead[c]);
#pragma unroll
        for (int a = 1; a <= LEADS; a++) {
            float rest = cubic;
            for (int b = 1; b <= LEADS; b++) if (b != a) rest *= x[c * n + run.lead[b]];
            if (lane == 0) deposit(out + c * n + run.lead[a], rest);
        }
    }
}
