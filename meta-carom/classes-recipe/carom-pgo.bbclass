# For a C or C++ recipe: builds it so that "carom pgo" can map samples to lines and, once
# CAROM_PROFILE names the result, optimizes with that. The file is found as any file:// is.

CAROM_PROFILE ??= ""

CAROM_PGO_FORMAT = "gcc"
CAROM_PGO_FORMAT:toolchain-clang = "llvm"

# Both builds need these: the compiler matches the profile by lines and discriminators.
CAROM_PGO_DEBUG_FLAGS = "-g"
CAROM_PGO_DEBUG_FLAGS:toolchain-clang = "-g -fdebug-info-for-profiling"

# GCC would record the profile's path in the debug information, which fails the buildpaths check.
CAROM_PGO_USE_FLAGS = "-fauto-profile=${CAROM_PGO_FILE} -gno-record-gcc-switches"
CAROM_PGO_USE_FLAGS:toolchain-clang = "-fprofile-sample-use=${CAROM_PGO_FILE}"

# Scarthgap has no UNPACKDIR.
CAROM_PGO_FILE = "${@d.getVar('UNPACKDIR') or d.getVar('WORKDIR')}/${CAROM_PROFILE}"
CAROM_PGO_FLAGS = "${CAROM_PGO_DEBUG_FLAGS} ${@d.getVar('CAROM_PGO_USE_FLAGS') if d.getVar('CAROM_PROFILE') else ''}"

SRC_URI:append:class-target = "${@' file://${CAROM_PROFILE}' if d.getVar('CAROM_PROFILE') else ''}"
CFLAGS:append:class-target = " ${CAROM_PGO_FLAGS}"
CXXFLAGS:append:class-target = " ${CAROM_PGO_FLAGS}"
LDFLAGS:append:class-target = " -Wl,--build-id"

# Otherwise a wrong file shows as "C compiler cannot create executables", or not at all.
carom_pgo_check() {
	[ -s "${CAROM_PGO_FILE}" ] || bbfatal "${CAROM_PROFILE} is empty. Write it again with 'carom pgo'."
	found=llvm
	[ "$(head -c 4 "${CAROM_PGO_FILE}")" != adcg ] || found=gcc
	[ $found = ${CAROM_PGO_FORMAT} ] ||
		bbfatal "${CAROM_PROFILE} is not a profile for this recipe's compiler. Write it with 'carom pgo --format ${CAROM_PGO_FORMAT}'."
}

python () {
    if d.getVar('CAROM_PROFILE') and d.getVar('CLASSOVERRIDE') == 'class-target':
        d.appendVarFlag('do_unpack', 'postfuncs', ' carom_pgo_check')
}
