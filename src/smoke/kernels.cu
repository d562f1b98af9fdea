// Compiled at run time, by hiprtc or NVRTC, with no headers. The inputs are chosen so that every
// result is exact, in whatever order it is added up. Each launch adds to its output, so that a
// single wrong one still shows at the end. A block has 256 threads.

struct alignas(16) Quad {
    unsigned word[4];
};

extern "C" __global__ void triad(Quad* a, const Quad* b) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    const Quad x = a[i];
    const Quad y = b[i];
    Quad sum;
    for (int k = 0; k < 4; ++k) {
        sum.word[k] = x.word[k] + 3U * y.word[k];
    }
    a[i] = sum;
}

// Each block adds up `rounds` times 256 quads.
extern "C" __global__ void reduce(const Quad* in, unsigned* sums, unsigned rounds) {
    __shared__ unsigned partial[256];
    unsigned sum = 0;
    for (unsigned round = 0; round < rounds; ++round) {
        const Quad quad = in[(blockIdx.x * rounds + round) * 256 + threadIdx.x];
        sum += quad.word[0] + quad.word[1] + quad.word[2] + quad.word[3];
    }
    partial[threadIdx.x] = sum;
    for (unsigned half = 128; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) {
            partial[threadIdx.x] += partial[threadIdx.x + half];
        }
    }
    if (threadIdx.x == 0) {
        sums[blockIdx.x] += partial[0];
    }
}

// c += a times the transpose of b. A block makes a tile of 64 by 64, and a thread 4 by 4 of that.
extern "C" __global__ void matmul(const float* a, const float* b, unsigned* c, unsigned n) {
    __shared__ float a_tile[16][65];  // one wider, so that a column does not share a bank
    __shared__ float b_tile[16][65];
    const unsigned x = threadIdx.x % 16;
    const unsigned y = threadIdx.x / 16;
    const unsigned top = blockIdx.x / (n / 64) * 64;
    const unsigned left = blockIdx.x % (n / 64) * 64;
    float sums[4][4] = {};
    for (unsigned start = 0; start < n; start += 16) {
        for (unsigned row = y; row < 64; row += 16) {
            a_tile[x][row] = a[(top + row) * n + start + x];
            b_tile[x][row] = b[(left + row) * n + start + x];
        }
        __syncthreads();
        for (unsigned k = 0; k < 16; ++k) {
            for (unsigned i = 0; i < 4; ++i) {
                for (unsigned j = 0; j < 4; ++j) {
                    sums[i][j] += a_tile[k][y + 16 * i] * b_tile[k][x + 16 * j];
                }
            }
        }
        __syncthreads();
    }
    for (unsigned i = 0; i < 4; ++i) {
        for (unsigned j = 0; j < 4; ++j) {
            c[(top + y + 16 * i) * n + left + x + 16 * j] += static_cast<int>(sums[i][j]);
        }
    }
}

extern "C" __global__ void tick(unsigned* count) {
    if (threadIdx.x == 0) {
        *count += 1;
    }
}
