#include "files/pnm.h"
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check_round_trip(read_pnm, write_pnm, data, size);
    return 0;
}
