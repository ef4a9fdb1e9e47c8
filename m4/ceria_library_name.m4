# CERIA_LIBRARY_NAME(PREFIX, NAME, STEM, FUNCTION)
# Follows CERIA_OPTIONAL(NAME, PREFIX, ...). If that found libSTEM, which has FUNCTION, this defines
# PREFIX_LIBRARY as the library's run-time name, so that a program can load it only when it needs to.
AC_DEFUN([CERIA_LIBRARY_NAME], [AS_IF([test "$have_$2" = yes], [
  AC_MSG_CHECKING([for the run-time name of lib$3])
  ceria_saved_LIBS=$LIBS
  LIBS="$$1_LIBS $LIBS"
  ceria_library=
  AC_LINK_IFELSE([AC_LANG_CALL([], [$4])],
    [ceria_library=`$OBJDUMP -p conftest$EXEEXT | $SED -n 's/^ *NEEDED *\(lib$3\..*\)/\1/p'`])
  LIBS=$ceria_saved_LIBS
  AC_MSG_RESULT([${ceria_library:-none}])
  AS_IF([test -z "$ceria_library"],
    [AC_MSG_ERROR([lib$3 must be a shared library with $4; --without-$2 leaves it out])])
  AC_DEFINE_UNQUOTED([$1_LIBRARY], ["$ceria_library"], [The run-time name of lib$3.])
])])
