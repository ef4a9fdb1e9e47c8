/* Reads source token by token, for the places where OpenCL C would silently mean something else than C. */
#include "opencl.h"

#include <string.h>

#define DIGITS "0123456789"
#define WORD_CHARACTERS DIGITS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static bool is_among(char character, const char *set) {
    return character && strchr(set, character);
}

static bool is_number(const char *token) {
    return is_among(token[token[0] == '.'], DIGITS);
}

static bool is_word(const char *token, size_t length, const char *word) {
    return strlen(word) == length && memcmp(token, word, length) == 0;
}

static bool is_blank(const char *token) {
    return is_among(token[0], " \t\r\n") || (token[0] == '/' && is_among(token[1], "/*"));
}

/* Of the word, number, string or comment at `text`. Any other character is a token by itself. */
static size_t token_length(const char *text) {
    size_t length = 1;
    if (is_number(text)) {
        while (is_among(text[length], WORD_CHARACTERS ".") ||
               (is_among(text[length], "+-") && is_among(text[length - 1], "eEpP")))
            length++;
    } else if (is_among(text[0], WORD_CHARACTERS)) {
        length = strspn(text, WORD_CHARACTERS);
    } else if (is_among(text[0], "'\"")) {
        while (text[length] && text[length] != text[0] && text[length] != '\n')
            length += text[length] == '\\' && text[length + 1] ? 2 : 1;
        length += text[length] == text[0];
    } else if (text[0] == '/' && text[1] == '/') {
        length = strcspn(text, "\n");
    } else if (text[0] == '/' && text[1] == '*') {
        const char *const end = strstr(text + 2, "*/");
        length = end ? (size_t)(end + 2 - text) : strlen(text);
    }
    return length;
}

bool ceria__opencl_is_identifier(const char *name) {
    return name[0] && !is_number(name) && name[strspn(name, WORD_CHARACTERS)] == '\0';
}

/* 1ULL becomes 1UL, and 1LLU becomes 1LU. */
static void shorten_suffix(char *number, size_t length) {
    for (size_t i = 1; i + 1 < length; i++)
        if (is_among(number[i], "lL") && number[i + 1] == number[i]) {
            memmove(number + i, number + i + 1, length - i - 1);
            number[length - 1] = ' ';
            return;
        }
}

/* The words of a type may come in any order: `long unsigned long int`. */
static bool may_stand_between_longs(const char *token, size_t length) {
    static const char *const words[] = {"signed", "unsigned", "int", "const", "volatile", "static"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (is_word(token, length, words[i]))
            return true;
    return is_blank(token) && token[0] != '\n'; /* a macro may end with `long` */
}

void ceria__opencl_narrow_long_longs(char *text) {
    bool follows_long = false;
    for (size_t length = 0; *text; text += length) {
        length = token_length(text);
        const bool is_long = is_word(text, length, "long");
        if (is_long && follows_long)
            memset(text, ' ', length);
        else if (is_number(text))
            shorten_suffix(text, length);
        follows_long = is_long || (follows_long && may_stand_between_longs(text, length));
    }
}

static bool is_double_literal(const char *token, size_t length) {
    const char *const marks = is_among(token[1], "xX") ? "pP" : ".eE";
    return is_number(token) && strcspn(token, marks) < length && !is_among(token[length - 1], "fF");
}

const char *ceria__opencl_find_double(const char *text, size_t *length) {
    for (; *text; text += *length) {
        *length = token_length(text);
        if (is_word(text, *length, "double") || is_double_literal(text, *length))
            return text;
    }
    return NULL;
}
