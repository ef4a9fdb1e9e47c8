/* A status line on standard error, if that is a terminal and the work takes more than half a second. */
#ifndef TOOLS_COMMAND_PROGRESS_H
#define TOOLS_COMMAND_PROGRESS_H

/* Says what the program is doing now. For the main thread only. */
void show_progress(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints whole lines on standard error, in the place of the status line. For the main thread only. */
void print_beside_progress(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Clears the line. Call it before printing anything else, and before exiting. */
void end_progress(void);

#endif
