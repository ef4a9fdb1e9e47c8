#include "text.h"

#include <inttypes.h>
#include <string.h>

/* The bytes of the well-formed character at `text`, or 0. */
static size_t character_bytes(const unsigned char *text) {
    const unsigned lead = text[0];
    if (lead < 0x80)
        return 1;
    const size_t count = lead < 0xc2 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : lead < 0xf5 ? 4 : 0;
    unsigned least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < count; i++, least = 0x80, most = 0xbf)
        if (text[i] < least || text[i] > most)
            return 0;
    return count;
}

char *ceria__append_text(char *end, const char *name, ceria__escaping escaping) {
    for (const unsigned char *at = (const unsigned char *)name; *at;) {
        const size_t bytes = character_bytes(at);
        if (*at < ' ' && escaping == CERIA__JSON) {
            end += sprintf(end, "\\u%04x", *at);
        } else if (!bytes || *at < ' ') {
            end = stpcpy(end, "\xef\xbf\xbd");
        } else if (*at == '&' && escaping == CERIA__DOT) {
            end = stpcpy(end, "&amp;");
        } else {
            if ((*at == '"' || *at == '\\') && escaping != CERIA__PLAIN)
                *end++ = '\\';
            for (size_t i = 0; i < bytes; i++)
                *end++ = (char)at[i];
        }
        at += bytes ? bytes : 1;
    }
    return end;
}

void ceria__put_text(FILE *file, const char *name, ceria__escaping escaping) {
    char text[CERIA__TEXT_BYTES];
    fwrite(text, 1, (size_t)(ceria__append_text(text, name, escaping) - text), file);
}

char *ceria__append_number(char *end, uint64_t number, unsigned decimals) {
    char digits[24];
    unsigned count = 0;
    for (; number || count <= decimals; number /= 10)
        digits[count++] = (char)('0' + number % 10);
    while (count > 0) {
        if (count == decimals)
            *end++ = '.';
        *end++ = digits[--count];
    }
    return end;
}

static ceria__quantity format(uint64_t amount, uint64_t step, const char *const units[4]) {
    size_t unit = 0;
    uint64_t size = 1;
    for (; unit < 3 && amount / size >= 1000; unit++)
        size *= step;
    const int decimals = unit == 0 || amount / size >= 100 ? 0 : amount / size >= 10 ? 1 : 2;
    const uint64_t scale = decimals == 2 ? 100 : decimals == 1 ? 10 : 1;
    const uint64_t digits = (uint64_t)((double)amount * (double)scale / (double)size + 0.5);
    ceria__quantity result;
    snprintf(result.text, sizeof result.text, "%" PRIu64 "%s%.*u %s", digits / scale, decimals ? "." : "",
             decimals, (unsigned)(digits % scale), units[unit]);
    return result;
}

ceria__quantity ceria__format_time(uint64_t nanoseconds) {
    return format(nanoseconds, 1000, (const char *const[]){"ns", "us", "ms", "s"});
}

ceria__quantity ceria__format_bytes(uint64_t bytes) {
    return format(bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB"});
}
