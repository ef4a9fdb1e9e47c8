#include "job.h"

extern "C" {
#include "scheduler/measure.h"
}

#include <cufft.h>

enum { GROUP = 256 };

static void *in, *out;
static float4 *samples;
static float2 *spectrum;
static cufftHandle forward, inverse;

static void check(cudaError_t status) {
    if (status != cudaSuccess)
        give_up(cudaGetErrorString(status));
}

static void check(cufftResult status) {
    if (status != CUFFT_SUCCESS)
        give_up("a call of cuFFT failed");
}

__global__ void widen(const uchar4 *pixels, float4 *values, size_t count) {
    const size_t i = (size_t)blockIdx.x * GROUP + threadIdx.x;
    if (i < count) {
        const uchar4 four = pixels[i];
        values[i] = make_float4(four.x, four.y, four.z, four.w);
    }
}

// Launched over the cutoff's bounding box alone, since the other bins stay as they are.
__global__ void cut(float2 *bins, int width, int height) {
    const int x = blockIdx.x * GROUP + threadIdx.x, y = (int)blockIdx.y - (int)gridDim.y / 2;
    const double across = (double)x * height, down = (double)y * width, radius = CUTOFF * width * height;
    if (across * across + down * down < radius * radius)
        bins[(size_t)((y + height) % height) * (width / 2 + 1) + x] = make_float2(0, 0);
}

__device__ unsigned char pixel(float value) {
    return fminf(fabsf(value) + 0.5F, 255);
}

__global__ void narrow(const float4 *values, uchar4 *pixels, size_t count, float scale) {
    const size_t i = (size_t)blockIdx.x * GROUP + threadIdx.x;
    if (i < count) {
        const float4 four = values[i];
        pixels[i] = make_uchar4(pixel(four.x * scale), pixel(four.y * scale), pixel(four.z * scale),
                                pixel(four.w * scale));
    }
}

void start_device(const gpu_job *job, const void *input) {
    check(cudaMalloc(&in, job->in_bytes));
    check(cudaMalloc(&out, job->out_bytes));
    check(cudaMemcpy(in, input, job->in_bytes, cudaMemcpyHostToDevice));
}

void plan_job(const gpu_job *job) {
    check(
        cufftPlan2d(&forward, job->height, job->width, job->kind == COMPLEX_FORWARD ? CUFFT_C2C : CUFFT_R2C));
    if (job->kind != FILTER)
        return;
    check(cufftPlan2d(&inverse, job->height, job->width, CUFFT_C2R));
    check(cudaMalloc(&samples, job->width * job->height * sizeof(float)));
    check(cudaMalloc(&spectrum, (job->width / 2 + 1) * job->height * sizeof *spectrum));
}

static void queue_filter(size_t width, size_t height) {
    const size_t fours = width * height / 4, groups = (fours + GROUP - 1) / GROUP;
    const dim3 box((unsigned)(CUTOFF * width) / GROUP + 1, 2 * (unsigned)(CUTOFF * height) + 1);
    widen<<<groups, GROUP>>>((const uchar4 *)in, samples, fours);
    check(cufftExecR2C(forward, (float *)samples, spectrum));
    cut<<<box, GROUP>>>(spectrum, width, height);
    check(cufftExecC2R(inverse, spectrum, (float *)samples));
    narrow<<<groups, GROUP>>>(samples, (uchar4 *)out, fours, 1.0F / width / height);
}

void queue_run(const gpu_job *job) {
    if (job->kind == FILTER)
        queue_filter(job->width, job->height);
    else if (job->kind == REAL_FORWARD)
        check(cufftExecR2C(forward, (float *)in, (float2 *)out));
    else
        check(cufftExecC2C(forward, (float2 *)in, (float2 *)out, CUFFT_FORWARD));
}

void finish_runs(void) {
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
}

const void *fetch_result(const gpu_job *job) {
    void *const result = allocate(job->out_bytes);
    check(cudaMemcpy(result, out, job->out_bytes, cudaMemcpyDeviceToHost));
    return result;
}
