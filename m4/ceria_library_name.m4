# CERIA_LIBRARY_NAME(PREFIX, STEM, FUNCTION)
# Defines PREFIX_LIBRARY as the name under which a program linked with PREFIX_LIBS would load libSTEM,
# which has FUNCTION, so that a program can load it only when it needs to.
AC_DEFUN([CERIA_LIBRARY_NAME], [
  AC_MSG_CHECKING([for the run-time name of lib$2])
  ceria_saved_LIBS=$LIBS
  LIBS="$$1_LIBS $LIBS"
  ceria_library=
  AC_LINK_IFELSE([AC_LANG_CALL([], [$3])],
    [ceria_library=`$OBJDUMP -p conftest$EXEEXT | $SED -n 's/^ *NEEDED *\(lib$2.*\)/\1/p'`])
  LIBS=$ceria_saved_LIBS
  AC_MSG_RESULT([${ceria_library:-none}])
  AS_IF([test -z "$ceria_library"],
    [AC_MSG_ERROR([$2 must be a shared library with $3; --without-m4_tolower([$2]) leaves it out])])
  AC_DEFINE_UNQUOTED([$1_LIBRARY], ["$ceria_library"], [The run-time name of lib$2.])
])
