// The peers' side of the jobs in job.h: cuFFT, CUB, and for the wavelets a copy of as many bytes.
#include "job.h"

extern "C" {
#include "scheduler/measure.h"
}

#include <cstring>
#include <cub/device/device_reduce.cuh>
#include <cufft.h>
#include <functional>
#include <thrust/iterator/counting_iterator.h>
#include <vector>

enum { GROUP = 256, REDUCTION_WORK_BYTES = 16 << 20 };

static float *in, *out;
static std::vector<void *> allocations;
static std::vector<cufftHandle> plans;
static std::function<void()> run;

static void check(cudaError_t status) {
    if (status != cudaSuccess)
        give_up(cudaGetErrorString(status));
}

static void check(cufftResult status) {
    if (status != CUFFT_SUCCESS)
        give_up("a call of cuFFT failed");
}

template <class T> static T *on_device(size_t count) {
    allocations.push_back(nullptr);
    check(cudaMalloc(&allocations.back(), count * sizeof(T)));
    check(cudaMemset(allocations.back(), 0, count * sizeof(T)));
    return static_cast<T *>(allocations.back());
}

template <class Body> __global__ void each_index(size_t count, Body body) {
    const size_t i = (size_t)blockIdx.x * GROUP + threadIdx.x;
    if (i < count)
        body(i);
}

template <class Body> static void launch(size_t count, Body body) {
    each_index<<<(count + GROUP - 1) / GROUP, GROUP>>>(count, body);
}

static float *make_noise(size_t count, bool is_of_bytes) {
    float *const noise = on_device<float>(is_of_bytes ? count / 4 + 1 : count);
    launch(count, [=] __device__(size_t i) {
        if (is_of_bytes)
            ((uint8_t *)noise)[i] = NOISE(i);
        else
            noise[i] = NOISE(i) - 127.5F;
    });
    return noise;
}

static cufftHandle plan_transform(size_t rank, const size_t *shape, cufftType type, size_t batch) {
    std::vector<int> lengths(shape, shape + rank);
    plans.push_back(0);
    check(cufftPlanMany(&plans.back(), rank, lengths.data(), nullptr, 1, 0, nullptr, 1, 0, type, batch));
    return plans.back();
}

// ---- The filter, always with wrapped edges ----

// Launched over the cutoff's bounding box alone, since the other bins stay as they are.
__global__ void cut(float2 *bins, int width, int height) {
    const int x = blockIdx.x * GROUP + threadIdx.x, y = (int)blockIdx.y - (int)gridDim.y / 2;
    const double across = (double)x * height, down = (double)y * width, radius = CUTOFF * width * height;
    if (across * across + down * down < radius * radius)
        bins[(size_t)((y + height) % height) * (width / 2 + 1) + x] = make_float2(0, 0);
}

__global__ void apply_butterworth(float2 *bins, int width, int height) {
    const int x = blockIdx.x * GROUP + threadIdx.x, y = blockIdx.y;
    const float across = x / ((float)CUTOFF * width), down = min(y, height - y) / ((float)CUTOFF * height);
    const float square = across * across + down * down, gain = 1 - __fdividef(1, 1 + square * square);
    float2 *const bin = bins + (size_t)y * (width / 2 + 1) + x;
    if (x <= width / 2)
        *bin = make_float2(bin->x * gain, bin->y * gain);
}

__device__ unsigned char pixel(float value) {
    return fminf(fabsf(value) + 0.5F, 255);
}

static void widen(const uchar4 *pixels, float4 *values, size_t count) {
    launch(count, [=] __device__(size_t i) {
        const uchar4 four = pixels[i];
        values[i] = make_float4(four.x, four.y, four.z, four.w);
    });
}

static void narrow(const float4 *values, uchar4 *pixels, size_t count, float scale) {
    launch(count, [=] __device__(size_t i) {
        const float4 four = values[i];
        pixels[i] = make_uchar4(pixel(four.x * scale), pixel(four.y * scale), pixel(four.z * scale),
                                pixel(four.w * scale));
    });
}

static void plan_filter(const gpu_job *job) {
    const size_t height = job->shape[0], width = job->shape[1], fours = (job->points + 3) / 4;
    const cufftHandle forward = plan_transform(2, job->shape, CUFFT_R2C, 1);
    const cufftHandle inverse = plan_transform(2, job->shape, CUFFT_C2R, 1);
    float4 *const samples = on_device<float4>(fours);
    float2 *const spectrum = on_device<float2>((width / 2 + 1) * height);
    const bool is_ideal = strstr(job->detail, "ideal");
    const dim3 box((unsigned)(CUTOFF * width) / GROUP + 1, 2 * (unsigned)(CUTOFF * height) + 1);
    run = [=] {
        widen((const uchar4 *)in, samples, fours);
        check(cufftExecR2C(forward, (float *)samples, spectrum));
        if (is_ideal)
            cut<<<box, GROUP>>>(spectrum, width, height);
        else
            apply_butterworth<<<dim3(width / 2 / GROUP + 1, height), GROUP>>>(spectrum, width, height);
        check(cufftExecC2R(inverse, spectrum, (float *)samples));
        narrow(samples, (uchar4 *)out, fours, 1.0F / width / height);
    };
}

// ---- Convolution in one or two dimensions, by one padded transform ----

static size_t fast_length(size_t least) {
    for (size_t length = least + least % 2;; length += 2) {
        size_t rest = length;
        for (size_t factor : {2, 3, 5})
            while (rest % factor == 0)
                rest /= factor;
        if (rest == 1)
            return length;
    }
}

static void copy_rows(float *to, size_t to_pitch, const float *from, size_t from_pitch, size_t width,
                      size_t height) {
    check(cudaMemcpy2DAsync(to, 4 * to_pitch, from, 4 * from_pitch, 4 * width, height,
                            cudaMemcpyDeviceToDevice));
}

static void multiply(float2 *bins, const float2 *factors, size_t count) {
    launch(count, [=] __device__(size_t i) { bins[i] = cuCmulf(bins[i], factors[i]); });
}

static void plan_convolution(const gpu_job *job) {
    const size_t rank = job->rank, width = job->shape[rank - 1], height = job->points / width;
    const size_t across = job->numbers[rank - 1], down = rank > 1 ? job->numbers[0] : 1;
    const size_t padded[] = {rank > 1 ? fast_length(height + down / 2) : 1, fast_length(width + across / 2)};
    const size_t pitch = padded[1], bins = padded[0] * (pitch / 2 + 1);
    const cufftHandle forward = plan_transform(rank, padded + 2 - rank, CUFFT_R2C, 1);
    const cufftHandle inverse = plan_transform(rank, padded + 2 - rank, CUFFT_C2R, 1);
    float *const before = on_device<float>(padded[0] * pitch), *const after =
                                                                   on_device<float>(padded[0] * pitch);
    float2 *const spectrum = on_device<float2>(bins), *const response = on_device<float2>(bins);
    copy_rows(after, pitch, make_noise(across * down, false), across, across, down);
    check(cufftExecR2C(forward, after, response));
    run = [=] {
        copy_rows(before, pitch, in, width, width, height);
        check(cufftExecR2C(forward, before, spectrum));
        multiply(spectrum, response, bins);
        check(cufftExecC2R(inverse, spectrum, after));
        copy_rows(out, width, after + down / 2 * pitch + across / 2, pitch, width, height);
    };
}

// ---- Reductions ----

struct product {
    const float *first, *second;
    __device__ float operator()(int i) const {
        return first[i] * second[i];
    }
};

struct powers {
    __device__ double2 operator()(float value) const {
        return {value, (double)value * value};
    }
    __device__ double2 operator()(double2 a, double2 b) const {
        return {a.x + b.x, a.y + b.y};
    }
};

static void plan_reduction(const gpu_job *job) {
    using cub::DeviceReduce;
    void *const work = on_device<char>(REDUCTION_WORK_BYTES);
    const int count = job->points;
    run = [=] {
        size_t bytes = REDUCTION_WORK_BYTES;
        if (strcmp(job->detail, "sum") == 0)
            check(DeviceReduce::Sum(work, bytes, in, out, count));
        else if (strcmp(job->detail, "minimum") == 0)
            check(DeviceReduce::Min(work, bytes, in, out, count));
        else if (strcmp(job->detail, "index") == 0)
            check(DeviceReduce::ArgMin(work, bytes, in, out, (int64_t *)out + 1, count));
        else if (strcmp(job->detail, "dot") == 0)
            check(DeviceReduce::TransformReduce(work, bytes, thrust::counting_iterator<int>(0), out, count,
                                                cuda::std::plus<>(), product{in, in + count}, 0.0F));
        else
            check(DeviceReduce::TransformReduce(work, bytes, in, (double2 *)out, count, powers(), powers(),
                                                double2{0, 0}));
    };
}

// ---- What job.h asks for ----

void make_data(const gpu_job *job) {
    in = make_noise(job->in_count, job->is_of_bytes);
    out = make_noise(job->out_count, job->is_of_bytes);
    finish_runs();
}

void plan_job(const gpu_job *job) {
    if (job->kind == FILTER) {
        plan_filter(job);
    } else if (job->kind == CONVOLVE) {
        plan_convolution(job);
    } else if (job->kind == REDUCE) {
        plan_reduction(job);
    } else if (job->kind == WAVELET || job->kind == PERMUTE) {
        const size_t bytes = (job->in_count + job->out_count) / 2 * (job->is_of_bytes ? 1 : sizeof(float));
        char *const from = on_device<char>(bytes), *const to = on_device<char>(bytes);
        run = [=] { check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice)); };
    } else if (job->is_double) {
        const cufftHandle plan = plan_transform(job->rank, job->shape, CUFFT_Z2Z, job->numbers[0]);
        run = [=] { check(cufftExecZ2Z(plan, (double2 *)in, (double2 *)out, CUFFT_FORWARD)); };
    } else {
        const cufftType type = job->kind == C2C ? CUFFT_C2C : job->kind == R2C ? CUFFT_R2C : CUFFT_C2R;
        const cufftHandle plan = plan_transform(job->rank, job->shape, type, job->numbers[0]);
        run = [=] {
            check(type == CUFFT_C2C   ? cufftExecC2C(plan, (float2 *)in, (float2 *)out, CUFFT_FORWARD)
                  : type == CUFFT_R2C ? cufftExecR2C(plan, in, (float2 *)out)
                                      : cufftExecC2R(plan, (float2 *)in, out));
        };
    }
}

void queue_run(const gpu_job *) {
    run();
}

void finish_runs(void) {
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
}

void sample_result(const gpu_job *job, float samples[SAMPLES]) {
    float *const taken = on_device<float>(SAMPLES);
    const float *const result = out;
    const size_t count = job->out_count;
    const bool is_of_bytes = job->is_of_bytes;
    launch(SAMPLES, [=] __device__(size_t i) {
        taken[i] = is_of_bytes ? ((const uint8_t *)result)[SAMPLED(i, count)] : result[SAMPLED(i, count)];
    });
    check(cudaMemcpy(samples, taken, SAMPLES * sizeof *taken, cudaMemcpyDeviceToHost));
}

void free_job(void) {
    for (const cufftHandle plan : plans)
        check(cufftDestroy(plan));
    for (void *const memory : allocations)
        check(cudaFree(memory));
    plans.clear();
    allocations.clear();
}
