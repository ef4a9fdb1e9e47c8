/* Comes before the text of speech_steps.h. */
#define CERIA_GLOBAL_() __global
#define TABLE(type, at) ((__global const type *)(CERIA_ROW(uchar, tables, 0) + (at)))
#define CLIP_NUMBER(row) clip_of_row(CERIA_ROW(speech_clip, clips, 0), where.clips, row)

/* As on the CPU, a value that is not finite gives a NaN. */
#define LOGARITHM(value, log) ((log).scale * log2(fmax(value, (log).least)) + ((value)*0 + (log).offset))
