/* Has Intel IPP choose its widest kernels before the program starts, whoever made the processor. */
#ifdef WITH_IPP
#include <ipp.h>
#include <stddef.h>

__attribute__((constructor)) static void start_ipp(void) {
    Ipp64u features = 0;
    ippGetCpuFeatures(&features, NULL);
#ifdef AT_MOST_AVX2
    features &= ~(Ipp64u)(ippCPUID_AVX512F | ippAVX512_ENABLEDBYOS);
#endif
    ippSetCpuFeatures(features);
}
#else
typedef int not_empty;
#endif
