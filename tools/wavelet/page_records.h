/* metadata.txt: each page's offsets and metadata, which the inverse gives back to its output.
 * docs/ceria-wavelet.md defines it. */
#ifndef TOOLS_WAVELET_PAGE_RECORDS_H
#define TOOLS_WAVELET_PAGE_RECORDS_H

#include "files/metadata.h"

#include <stdio.h>

/* False if the page has nothing to record. */
bool has_page_record(const picture *page);

/* `previous` is the metadata of the page before, or NULL. */
ceria_status write_page_record(FILE *stream, const picture *page, const picture_metadata *previous,
                               ceria_error *error);

/* Sets the offsets and the metadata of `page`, which are kept in `store`. */
ceria_status read_page_record(FILE *stream, metadata_store *store, picture *page, ceria_error *error);

#endif
