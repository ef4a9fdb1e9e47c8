/* Kaldi's way to name inputs and outputs, such as scp:wav.scp and ark,scp:feats.ark,feats.scp. */
#ifndef TOOLS_SPEECH_SPECIFIERS_H
#define TOOLS_SPEECH_SPECIFIERS_H

#include <ceria/status.h>
#include <stdbool.h>

/* Both paths are NULL if the word is the name of an ordinary file. */
typedef struct specifier {
    const char *archive, *script;
    bool is_text, is_permissive;
} specifier;

/* The paths point into `word`, which an output's two paths are cut apart in. */
ceria_status parse_input_specifier(const char *word, specifier *result, ceria_error *error);
ceria_status parse_output_specifier(char *word, specifier *result, ceria_error *error);

#endif
