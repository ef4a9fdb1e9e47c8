/* Kaldi's configuration files, which have one --NAME=VALUE on each line. */
#ifndef TOOLS_SPEECH_KALDI_CONFIG_H
#define TOOLS_SPEECH_KALDI_CONFIG_H

#include "speech/text_lines.h"

/* Gives the next option's name, in which underscores have become hyphens, or NULL at the end. The value is
 * NULL if the line has no '='. */
ceria_status next_config_option(text_lines *lines, char **name, char **value, ceria_error *error);

#endif
