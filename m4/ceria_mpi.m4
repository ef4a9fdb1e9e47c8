# CERIA_MPI
# Adds --with-mpi, and asks MPI's compiler wrapper for its options: $MPICC, or else mpicc. Where that cannot say,
# MPI_CFLAGS and MPI_LIBS may be given instead. Sets those two, have_mpi, and HAVE_MPI for both C and automake.
AC_DEFUN([CERIA_MPI], [
  AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [leave out libceria-mpi and its programs])])
  AC_ARG_VAR([MPICC], [MPI's C compiler wrapper, which is asked for its options @<:@mpicc@:>@])
  AC_ARG_VAR([MPI_CFLAGS], [C compiler flags for MPI, instead of asking MPICC])
  AC_ARG_VAR([MPI_LIBS], [linker flags for MPI, instead of asking MPICC])
  have_mpi=no
  AS_IF([test "x$with_mpi" = x && test "x$MPICC$MPI_LIBS" != x], [with_mpi=yes])
  AS_IF([test "x$with_mpi" != xno], [
    AS_IF([test "x$MPI_CFLAGS$MPI_LIBS" = x], [
      AC_CHECK_PROGS([MPICC], [mpicc])
      mpi_command=
      AS_IF([test "x$MPICC" != x],
        [mpi_command=`$MPICC -show 2>/dev/null || $MPICC --showme 2>/dev/null`])
      mpi_takes_next=no
      for mpi_word in `echo "$mpi_command" | tr -d '"'`; do
        AS_CASE([$mpi_takes_next:$mpi_word],
          [yes:*], [MPI_LIBS="$MPI_LIBS -Wl,$mpi_word" mpi_takes_next=no],
          [*:-Xlinker], [mpi_takes_next=yes],
          [*:-I* | *:-D*], [MPI_CFLAGS="$MPI_CFLAGS $mpi_word"],
          [*:-L* | *:-l* | *:-Wl,* | *:-pthread], [MPI_LIBS="$MPI_LIBS $mpi_word"])
      done])
    AC_MSG_CHECKING([whether a program links with MPI])
    saved_CPPFLAGS=$CPPFLAGS saved_LIBS=$LIBS
    CPPFLAGS="$CPPFLAGS $MPI_CFLAGS" LIBS="$MPI_LIBS $LIBS"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]], [[return MPI_Init(0, 0);]])], [have_mpi=yes])
    CPPFLAGS=$saved_CPPFLAGS LIBS=$saved_LIBS
    AC_MSG_RESULT([$have_mpi])
    AS_IF([test "x$with_mpi:$have_mpi" = xyes:no],
      [AC_MSG_ERROR([no program links with MPI: set MPICC to its compiler wrapper, or give MPI_CFLAGS and MPI_LIBS])])])
  AS_IF([test "$have_mpi" = yes], [AC_DEFINE([HAVE_MPI], [1], [Define to build libceria-mpi and its programs.])],
    [MPI_CFLAGS= MPI_LIBS=])
  AM_CONDITIONAL([HAVE_MPI], [test "$have_mpi" = yes])
])
