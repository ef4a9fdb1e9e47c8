/* Boxes and lettering on an 8-bit RGB picture. Whatever falls outside it is left out. */
#ifndef TOOLS_SPEECH_CANVAS_H
#define TOOLS_SPEECH_CANVAS_H

#include "files/picture.h"

typedef struct rgb {
    uint8_t red, green, blue;
} rgb;

typedef struct box {
    int left, top, width, height;
} box;

void fill_box(const picture *canvas, box area, rgb color);

enum { LETTER_HEIGHT = 14, LETTER_PITCH = 12 };

typedef enum alignment { FROM_START, CENTERED, FROM_END } alignment;

/* The point is halfway up the letters. Upright text reads from the bottom to the top. The letters are the
 * lower case, the digits, and "BH+-.,()". */
void draw_text(const picture *canvas, int x, int y, alignment along, bool is_upright, const char *text);

#endif
