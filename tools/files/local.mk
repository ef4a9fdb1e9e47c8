# Picture formats and output files. The optional libraries are loaded at run time, so they are not linked.
noinst_LTLIBRARIES += tools/libfiles.la
tools_libfiles_la_CPPFLAGS = $(PROGRAM_CPPFLAGS) $(LIBTIFF_CFLAGS) $(LIBVIPS_CFLAGS) $(LCMS2_CFLAGS)
tools_libfiles_la_CFLAGS = $(AM_CFLAGS) -fno-math-errno -fno-trapping-math
tools_libfiles_la_SOURCES = \
	scheduler/base/output_file.c \
	tools/files/bytes.c tools/files/bytes.h \
	tools/files/codec.h \
	tools/files/colors.c tools/files/colors.h \
	tools/files/formats.c tools/files/formats.h \
	tools/files/metadata.c tools/files/metadata.h \
	tools/files/npy.c tools/files/npy.h \
	tools/files/npy_header.c tools/files/npy_header.h \
	tools/files/npy_pages.c \
	tools/files/numbers.c tools/files/numbers.h \
	tools/files/orientation.c tools/files/orientation.h \
	tools/files/output.c tools/files/output.h \
	tools/files/picture.c tools/files/picture.h \
	tools/files/png_chunks.c tools/files/png_chunks.h \
	tools/files/pnm.c \
	tools/files/range.c tools/files/range.h \
	tools/files/reader.c tools/files/reader.h \
	tools/files/rights.c tools/files/rights.h \
	tools/files/shared_library.c tools/files/shared_library.h \
	tools/files/signals.c tools/files/signals.h \
	tools/files/signatures.h \
	tools/files/writer.c tools/files/writer.h

if HAVE_LIBTIFF
tools_libfiles_la_SOURCES += \
	tools/files/tiff/decoder.c \
	tools/files/tiff/encoder.c \
	tools/files/tiff/layout.c tools/files/tiff/layout.h \
	tools/files/tiff/library.c tools/files/tiff/library.h \
	tools/files/tiff/page.c tools/files/tiff/page.h \
	tools/files/tiff/tags.c tools/files/tiff/tags.h
else
tools_libfiles_la_SOURCES += tools/files/tiff/absent.c
endif

if HAVE_LIBVIPS
tools_libfiles_la_SOURCES += \
	tools/files/libvips/decoder.c \
	tools/files/libvips/encoder.c \
	tools/files/libvips/library.c tools/files/libvips/library.h
else
tools_libfiles_la_SOURCES += tools/files/libvips/absent.c
endif

$(tools_libfiles_la_OBJECTS): config.h
