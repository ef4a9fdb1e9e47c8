/* Floats as text, several times as fast as printf. */
#ifndef TOOLS_SPEECH_DECIMAL_H
#define TOOLS_SPEECH_DECIMAL_H

enum { MOST_DECIMAL_BYTES = 24 };

/* Writes up to nine digits, which read back as the same float, and no final zero. Returns the end. */
char *put_decimal(char *text, float value);

#endif
