#include "speech/utterances.h"

#include "command/counts.h"
#include "files/bytes.h"

#include <limits.h>
#include <math.h>
#include <string.h>

bool is_command_entry(const char *source) {
    return *source && source[strlen(source) - 1] == '|';
}

void free_utterances(utterance_list *list) {
    free(list->keys);
    free(list->sources);
    free(list->segments);
    *list = (utterance_list){.count = 0};
}

static bool make_room(utterance_list *list, size_t count, ceria_error *error) {
    return (list->keys = allocate_zeros(count * sizeof *list->keys, error)) &&
           (list->sources = allocate_zeros(count * sizeof *list->sources, error));
}

/* As an archive spells them. */
static int compare_keys(const void *left, const void *right) {
    const char *a = **(char **const *)left, *b = **(char **const *)right;
    while (*a && *b && key_character(*a) == key_character(*b))
        a++, b++;
    return *a && *b ? key_character(*a) - key_character(*b) : !*b - !*a;
}

/* Returns pointers into `list->keys` in the order of the keys, for free(). The list must not be empty. */
static char ***sort_keys(const utterance_list *list, ceria_error *error) {
    char ***const sorted = allocate_zeros(list->count * sizeof *sorted, error);
    if (!sorted)
        return NULL;
    for (size_t i = 0; i < list->count; i++)
        sorted[i] = &list->keys[i];
    qsort(sorted, list->count, sizeof *sorted, compare_keys);
    return sorted;
}

ceria_status check_keys(const utterance_list *list, ceria_error *error) {
    if (list->count == 0)
        return ceria_set_error(error, CERIA_INVALID, "it has no entries");
    char ***const sorted = sort_keys(list, error);
    ceria_status status = sorted ? CERIA_OK : CERIA_NO_MEMORY;
    for (size_t i = 1; status == CERIA_OK && i < list->count; i++)
        if (compare_keys(&sorted[i - 1], &sorted[i]) == 0)
            status = ceria_set_error(
                error, CERIA_INVALID, "the key %.200s occurs twice%s", *sorted[i],
                strcmp(*sorted[i - 1], *sorted[i]) != 0 ? ", since a space in a key becomes '_'" : "");
    free(sorted);
    return status;
}

ceria_status parse_wav_scp(text_lines *lines, bool allows_commands, utterance_list *list,
                           ceria_error *error) {
    if (!make_room(list, count_lines(lines), error))
        return error->status;
    for (char *line; (line = next_line(lines)); list->count++) {
        char *const key = next_word(&line);
        if (!*line)
            return report_line(lines, error, "'%.100s' must be followed by a space and the name of a file",
                               key);
        if (is_command_entry(line) && !allows_commands)
            return report_line(lines, error,
                               "the entry of %.100s is a shell command; if you trust the list, give "
                               "--allow-commands",
                               key);
        list->keys[list->count] = key;
        list->sources[list->count] = line;
    }
    return name_the_file(check_keys(list, error), lines->name, error);
}

/* ---- Segments ---- */

static bool parse_seconds(const char *text, double *seconds) {
    char *end;
    *seconds = strtod(text, &end);
    return !*end && isfinite(*seconds);
}

/* `line` is what follows the two keys. */
static ceria_status parse_segment(const text_lines *lines, char *line, segment *part, ceria_error *error) {
    const char *const start = next_word(&line), *const end = next_word(&line),
                      *const channel = next_word(&line);
    if (!*end || *line)
        return report_line(lines, error,
                           "a segment is UTTERANCE RECORDING START END [CHANNEL], with spaces between them");
    if (!parse_seconds(start, &part->start) || !parse_seconds(end, &part->end))
        return report_line(lines, error, "the times must be seconds such as 1.25, not '%.40s' and '%.40s'",
                           start, end);
    if (part->start < 0 || (part->end <= part->start && part->end != -1))
        return report_line(lines, error, "a segment cannot go from %.40s to %.40s s", start, end);
    unsigned number = 0;
    if (*channel && !parse_number(channel, 0, INT_MAX, &number))
        return report_line(lines, error, "the channel must be a number from 0 up, not '%.40s'", channel);
    part->channel = *channel ? (int)number : -1;
    return CERIA_OK;
}

static ceria_status fill_segments(text_lines *lines, const utterance_list *recordings, char **const *sorted,
                                  utterance_list *list, ceria_error *error) {
    const size_t room = count_lines(lines);
    if (!make_room(list, room, error) || !(list->segments = allocate_zeros(room * sizeof(segment), error)))
        return error->status;
    for (char *line; (line = next_line(lines)); list->count++) {
        char *const key = next_word(&line), *recording = next_word(&line);
        if (parse_segment(lines, line, &list->segments[list->count], error) != CERIA_OK)
            return error->status;
        char **const *const found =
            bsearch(&(char **){&recording}, sorted, recordings->count, sizeof *sorted, compare_keys);
        if (!found)
            return report_line(lines, error, "the recording %.100s is not in the list of sounds", recording);
        list->keys[list->count] = key;
        list->sources[list->count] = recordings->sources[*found - recordings->keys];
    }
    return name_the_file(check_keys(list, error), lines->name, error);
}

ceria_status parse_segments(text_lines *lines, utterance_list *list, ceria_error *error) {
    utterance_list recordings = *list;
    *list = (utterance_list){.count = 0};
    char ***const sorted = sort_keys(&recordings, error);
    const ceria_status status =
        sorted ? fill_segments(lines, &recordings, sorted, list, error) : CERIA_NO_MEMORY;
    free(sorted);
    free_utterances(&recordings);
    return status;
}
