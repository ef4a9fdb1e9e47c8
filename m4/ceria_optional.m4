# CERIA_OPTIONAL(NAME, PREFIX, MODULE, PURPOSE)
# Adds --with-NAME. The pkg-config MODULE is used when found, and required when asked for.
# Sets PREFIX_CFLAGS, PREFIX_LIBS, have_NAME, and HAVE_PREFIX for both C and automake.
AC_DEFUN([CERIA_OPTIONAL], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $4])])
  have_$1=no
  AS_IF([test "x$with_$1" != xno], [
    PKG_CHECK_MODULES([$2], [$3], [have_$1=yes],
      [AS_IF([test "x$with_$1" = xyes], [AC_MSG_ERROR([--with-$1 needs $3, which pkg-config did not find])])])])
  AS_IF([test "$have_$1" = yes], [AC_DEFINE([HAVE_$2], [1], [Define to build $4.])])
  AM_CONDITIONAL([HAVE_$2], [test "$have_$1" = yes])
])
