AC_PREREQ([2.69])
AC_INIT([Carom], [0.2.0], [], [carom])
AC_CONFIG_SRCDIR([daemon/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([features-found.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-pax -Wall])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST
AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_SUBST([ARFLAGS], [cr])
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config's macros are missing; install pkg-config])])
PKG_PROG_PKG_CONFIG

dnl CAROM_NEED(VARIABLE, MODULES, WHAT FOR)
AC_DEFUN([CAROM_NEED], [
	PKG_CHECK_MODULES([$1], [$2], [], [AC_MSG_ERROR([$3: $$1_PKG_ERRORS])])
	DEPENDENCY_CFLAGS="$DEPENDENCY_CFLAGS $$1_CFLAGS"
])

dnl CAROM_OPTIONAL(NAME, VARIABLE, MODULES, HELP): used if found, unless --with or --without says.
AC_DEFUN([CAROM_OPTIONAL], [
	AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [$4])])
	AS_IF([test "x$AS_TR_SH([with_$1])" != xno], [
		PKG_CHECK_MODULES([$2], [$3], [
			AS_TR_SH([with_$1])=yes
			DEPENDENCY_CFLAGS="$DEPENDENCY_CFLAGS $$2_CFLAGS"
			AC_DEFINE([HAVE_$2], [1], [Built with $3])
		], [
			AS_IF([test "x$AS_TR_SH([with_$1])" = xyes], [AC_MSG_ERROR([--with-$1 needs $3: $$2_PKG_ERRORS])])
			AC_MSG_NOTICE([building without $1, as it needs $3])
			AS_TR_SH([with_$1])=no
		])
	])
	AM_CONDITIONAL([$2], [test "x$AS_TR_SH([with_$1])" = xyes])
])

# 64-bit sizes and times on 32-bit boards too: a store outlives 2038.
DEPENDENCY_CFLAGS="-D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64 -include features-found.h -include base/compat.h"
AC_SEARCH_LIBS([dlopen], [dl], [], [AC_MSG_ERROR([the C library has no dlopen()])])
AC_SEARCH_LIBS([pthread_create], [pthread], [], [AC_MSG_ERROR([the toolchain has no threads])])
AC_CHECK_FUNC([qsort_r], [], [AC_MSG_ERROR([the C library has no qsort_r(); musl has it from 1.2.3])])
AC_CHECK_MEMBER([struct perf_event_attr.clockid], [],
	[AC_MSG_ERROR([the toolchain needs the headers of Linux 4.1 or later])],
	[[#include <linux/perf_event.h>]])

# The kernel's sample buffer has 64-bit positions, which ARM before v6K reads by a library call.
AC_DEFUN([CAROM_LINK_ATOMICS], [AC_LINK_IFELSE([AC_LANG_PROGRAM([[long long position;]],
	[[return (int)__atomic_load_n(&position, __ATOMIC_ACQUIRE);]])], [], [$1])])
CAROM_LINK_ATOMICS([
	LIBS="-latomic $LIBS"
	CAROM_LINK_ATOMICS([AC_MSG_ERROR([64-bit atomics need libatomic on this processor])])
])

CAROM_NEED([CORE], [libelf libzstd inih], [the recorder and the store need these])
CAROM_NEED([DW], [libdw], [names and lines need elfutils])
CAROM_NEED([REPORT], [jansson liblzma libmd zlib ncursesw], [the carom command needs these])
AC_CHECK_LIB([pfm], [pfm_initialize], [AC_SUBST([PFM_LIBS], [-lpfm])],
	[AC_MSG_ERROR([event names need libpfm4])])
AC_CHECK_LIB([iberty], [rust_demangle_callback], [:],
	[AC_MSG_ERROR([C++ and Rust names need libiberty, from binutils 2.36 or later])])
AC_CHECK_HEADER([libiberty/demangle.h], [],
	[AC_MSG_ERROR([C++ and Rust names need libiberty's headers, in a folder named libiberty])])
CAROM_OPTIONAL([systemd], [SYSTEMD], [libsystemd], [leave out the units, and the trigger on a failed one])
CAROM_OPTIONAL([debuginfod], [DEBUGINFOD], [libdebuginfod], [never fetch debug files])
CAROM_OPTIONAL([capstone], [CAPSTONE], [capstone >= 4 capstone < 6], [never read machine code: compiler profiles get raw counts])
CAROM_OPTIONAL([protobuf-c], [PROTOBUF_C], [libprotobuf-c], [leave out 'carom export' and 'carom push'])
CAROM_OPTIONAL([curl], [CURL], [libcurl >= 7.80], [leave out 'carom push'])
AC_CHECK_PROGS([PROTOC_C], [protoc-c protoc])
AM_COND_IF([PROTOBUF_C], [AS_IF([test -z "$PROTOC_C"],
	[AC_MSG_ERROR(['carom export' needs protobuf-c's compiler; install it, or use --without-protobuf-c])])])
AC_SUBST([DEPENDENCY_CFLAGS])

AC_ARG_WITH([systemdsystemunitdir],
	[AS_HELP_STRING([--with-systemdsystemunitdir=DIR], [default: PREFIX/lib/systemd/system])],
	[], [with_systemdsystemunitdir='${prefix}/lib/systemd/system'])
AC_SUBST([systemdsystemunitdir], [$with_systemdsystemunitdir])
AM_CONDITIONAL([NATIVE], [test "$cross_compiling" = no])
AC_SUBST([sysusersdir], ['${prefix}/lib/sysusers.d'])

# On 32-bit ARM the unwinder is all our own, and caromd links no libdw.
AS_CASE([$host_cpu],
	[x86_64 | aarch64], [AC_DEFINE([HAVE_CFI_UNWINDER], [1], [Unwind 64-bit code with libdw])],
	[arm*], [],
	[AC_MSG_ERROR([Carom runs on ARM, AArch64 and x86-64, not on $host_cpu])])
AM_CONDITIONAL([CFI_UNWINDER], [test "$host_cpu" = x86_64 || test "$host_cpu" = aarch64])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes"
AS_IF([test "x$enable_werror" = xyes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([CMOCKA], [test "$have_cmocka" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
