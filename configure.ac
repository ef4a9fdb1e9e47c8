AC_PREREQ([2.70])
AC_INIT([Ceria], m4_esyscmd_s([sed -n 's/^#define CERIA_VERSION_[A-Z]* //p' scheduler/include/ceria/version.h | paste -sd. -]),
  [], [ceria])
AC_CONFIG_SRCDIR([scheduler/include/ceria.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects -Wall])
AM_SILENT_RULES([yes])

# Kernel bodies rely on the vectoriser.
: "${CFLAGS=-O3 -g}"
AC_PROG_CC
AC_CANONICAL_HOST
AM_CONDITIONAL([NATIVE_BUILD], [test "$cross_compiling" = no])
AM_PROG_AR
LT_INIT
# Tests that reach into the libraries, or replace their malloc, need the static ones.
AM_CONDITIONAL([HAVE_STATIC], [test "$enable_static" = yes])
PKG_INSTALLDIR

# The first number is in the libraries' sonames. docs/versions.md says when it changes.
AC_SUBST([LIBRARY_VERSION], [1:0:0])
AC_SUBST([CONFIGURE_DEPENDENCIES], ['$(top_srcdir)/scheduler/include/ceria/version.h'])

AC_SEARCH_LIBS([dlopen], [dl])
AX_PTHREAD([], [AC_MSG_ERROR([Ceria needs POSIX threads])])
PKG_CHECK_MODULES([LIBUV], [libuv >= 1.44])
PKG_CHECK_MODULES([CHECK], [check >= 0.15], [have_check=yes], [have_check=no])
CERIA_OPTIONAL([opencl], [OPENCL], [OpenCL], [the OpenCL backend])
CERIA_OPTIONAL([clblast], [CLBLAST], [clblast], [the example of native bodies])
CERIA_OPTIONAL([libtiff], [LIBTIFF], [libtiff-4 >= 4.5], [TIFF files])
CERIA_LIBRARY_NAME([LIBTIFF], [libtiff], [tiff], [TIFFClientOpenExt])
CERIA_OPTIONAL([libvips], [LIBVIPS], [vips >= 8.13], [JPEG, PNG, WebP and HEIF files])
CERIA_LIBRARY_NAME([LIBVIPS], [libvips], [vips], [vips_init])
CERIA_OPTIONAL([lcms], [LCMS2], [lcms2], [CMYK pictures with a colour profile])
CERIA_LIBRARY_NAME([LCMS2], [lcms], [lcms2], [cmsDoTransform])
AC_SEARCH_LIBS([dlopen], [dl])
CERIA_OPTIONAL([sndfile], [SNDFILE], [sndfile], [ceria-speech])
CERIA_OPTIONAL([soxr], [SOXR], [soxr], [resampling in ceria-speech])
CERIA_OPTIONAL([ffmpeg], [FFMPEG], [libavformat >= 59.27 libavcodec >= 59.37 libavutil], [MP4, AAC and WebM in ceria-speech])
CERIA_LIBRARY_NAME([FFMPEG], [ffmpeg], [avformat], [avformat_open_input])
CERIA_MPI
CERIA_OPTIONAL([lapacke], [LAPACKE], [openblas lapacke], [the Cholesky example])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef -Wvla"
AS_IF([test "x$enable_werror" = xyes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_ARG_WITH([vectors],
  [AS_HELP_STRING([--with-vectors=baseline|avx2|avx512], [the widest x86-64 vector code to build @<:@avx512@:>@])],
  [], [with_vectors=avx512])
AS_IF([test "$host_cpu" != x86_64], [with_vectors=baseline])
AS_CASE([$with_vectors], [baseline], [ISA_COUNT=1], [avx2], [ISA_COUNT=2], [avx512], [ISA_COUNT=3],
  [AC_MSG_ERROR([--with-vectors takes baseline, avx2 or avx512])])
AC_SUBST([ISA_COUNT])
AM_CONDITIONAL([AVX2], [test $ISA_COUNT -ge 2])
AM_CONDITIONAL([AVX512], [test $ISA_COUNT -ge 3])

AC_CONFIG_FILES([Makefile mpi/ceria-mpi.pc scheduler/ceria.pc tasks/ceria-tasks.pc])
AC_OUTPUT

AC_MSG_NOTICE([Ceria $PACKAGE_VERSION will be built with
  compiler         $CC $CFLAGS
  vector code      up to $with_vectors
  Check            $have_check (make check)
  OpenCL           $have_opencl
  CLBlast          $have_clblast (for the example of native bodies)
  MPI              $have_mpi
  libtiff          $have_libtiff (TIFF files)
  libvips          $have_libvips (JPEG, PNG, WebP and HEIF files)
  Little CMS       $have_lcms (CMYK pictures with a colour profile)
  libsndfile       $have_sndfile (ceria-speech)
  libsoxr          $have_soxr (resampling in ceria-speech)
  FFmpeg           $have_ffmpeg (MP4, AAC and WebM in ceria-speech)
  LAPACKE          $have_lapacke (with OpenBLAS, for the Cholesky example)])
