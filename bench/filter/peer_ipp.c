/* Intel IPP's real transforms of pictures, in place, with a table of gains. They have no threads. */
#ifdef WITH_IPP
#include "peer.h"
#include "peers/contest.h"

#include <err.h>
#include <ipp.h>
#include <stdlib.h>

struct peer_filter {
    IppiSize size;
    bool is_fft; /* both sides are powers of two */
    void *spec;
    Ipp8u *buffer;
    float *values, *gains;
};

peer_filter *peer_plan(size_t width, size_t height, int threads) {
    (void)threads;
    peer_filter *const filter = allocate_huge(sizeof *filter);
    *filter = (peer_filter){{(int)width, (int)height},
                            .is_fft = !(width & (width - 1)) && !(height & (height - 1)),
                            .values = allocate_huge(width * height * sizeof(float)),
                            .gains = allocate_huge(width * height * sizeof(float))};
    const int across = __builtin_ctzl(width), down = __builtin_ctzl(height), flag = IPP_FFT_NODIV_BY_ANY;
    int spec = 0, init = 0, buffer = 0;
    if (filter->is_fft)
        ippiFFTGetSize_R_32f(across, down, flag, ippAlgHintFast, &spec, &init, &buffer);
    else
        ippiDFTGetSize_R_32f(filter->size, flag, ippAlgHintFast, &spec, &init, &buffer);
    filter->spec = allocate_huge((size_t)spec);
    filter->buffer = allocate_huge((size_t)init + (size_t)buffer);
    if (filter->is_fft ? ippiFFTInit_R_32f(across, down, flag, ippAlgHintFast, filter->spec, filter->buffer)
                       : ippiDFTInit_R_32f(filter->size, flag, ippAlgHintFast, filter->spec, filter->buffer))
        errx(1, "IPP cannot plan %zux%zu", width, height);
    return filter;
}

/* In IPP's packed spectrum, the columns whose rows' bins are real are packed downwards as a row is. */
void peer_set_gain(peer_filter *filter, ceria_shape shape, double cutoff) {
    const int width = filter->size.width, height = filter->size.height;
    const double points = (double)width * height, radius = cutoff * points;
    float *gain = filter->gains;
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            const bool is_packed = x == 0 || (x == width - 1 && width % 2 == 0);
            const int kx = (x + 1) / 2, ky = is_packed ? (y + 1) / 2 : y < height - y ? y : height - y;
            const double dx = (double)kx * height, dy = (double)ky * width;
            const double square = (dx * dx + dy * dy) / (radius * radius);
            *gain++ = (float)((shape == CERIA_IDEAL ? square >= 1 : square * square / (1 + square * square)) /
                              points);
        }
    }
}

void peer_run(const peer_filter *filter, const uint8_t *in, uint8_t *out) {
    const int count = filter->size.width * filter->size.height,
              pitch = filter->size.width * (int)sizeof(float);
    float *const values = filter->values;
    ippsConvert_8u32f(in, values, count);
    if (filter->is_fft)
        ippiFFTFwd_RToPack_32f_C1IR(values, pitch, filter->spec, filter->buffer);
    else
        ippiDFTFwd_RToPack_32f_C1IR(values, pitch, filter->spec, filter->buffer);
    ippsMul_32f_I(filter->gains, values, count);
    if (filter->is_fft)
        ippiFFTInv_PackToR_32f_C1IR(values, pitch, filter->spec, filter->buffer);
    else
        ippiDFTInv_PackToR_32f_C1IR(values, pitch, filter->spec, filter->buffer);
#pragma omp simd
    for (int i = 0; i < count; i++)
        out[i] = pixel_of_result(values[i]);
}

void peer_free(peer_filter *filter) {
    free(filter->spec);
    free(filter->buffer);
    free(filter->values);
    free(filter->gains);
    free(filter);
}
#else
typedef int not_empty;
#endif
