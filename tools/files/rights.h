/* The copyright and the artist, in the blocks of metadata that photographs carry. The readers leave a part
 * alone if it is already known, and ignore what is damaged. */
#ifndef TOOLS_FILES_RIGHTS_H
#define TOOLS_FILES_RIGHTS_H

#include "files/metadata.h"

/* Also takes the resolution, and returns the orientation or 0. */
unsigned read_exif(byte_string block, metadata_store *store, picture_metadata *metadata);

void read_xmp_rights(byte_string xmp, metadata_store *store, picture_metadata *metadata);
void read_iptc_rights(byte_string iptc, metadata_store *store, picture_metadata *metadata);

/* Returns an XMP packet for free(), or NULL without memory. Both texts are UTF-8, and may be NULL. */
char *make_xmp_rights(const char *copyright, const char *artist);

#endif
