#include "files/npy.h"
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check_round_trip(read_npy, write_npy, data, size);
    return 0;
}
