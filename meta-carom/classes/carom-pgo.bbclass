# For a C or C++ recipe: builds it so that Carom can make a profile of it and, once CAROM_PROFILE
# names the result, optimizes with that. The file or folder is found as any file:// is.

CAROM_PROFILE ??= ""
# "samples" for AutoFDO or clang's sample profile, "gcda" for samples as GCC's .gcda files, or
# "counters" for an instrumented build.
CAROM_PGO_ROUTE ??= "samples"
# For "gcda": set it to "1" for the one compile that gives the notes.
CAROM_PGO_NOTES ??= "0"

CAROM_PGO_FORMAT = "gcc"
CAROM_PGO_FORMAT:toolchain-clang = "llvm"

# Both builds need these: the compiler matches the profile by lines and discriminators.
CAROM_PGO_DEBUG_FLAGS = "-g"
CAROM_PGO_DEBUG_FLAGS:toolchain-clang = "-g -fdebug-info-for-profiling"

# GCC would record the profile's path in the debug information, which fails the buildpaths check.
CAROM_PGO_USE_FLAGS = "-fauto-profile=${CAROM_PGO_FILE} -gno-record-gcc-switches"
CAROM_PGO_USE_FLAGS:toolchain-clang = "-fprofile-sample-use=${CAROM_PGO_FILE} -fprofile-sample-accurate \
    --start-no-unused-arguments -mllvm -sample-profile-use-profi --end-no-unused-arguments"

CAROM_PGO_GCDA_FLAGS = "-g -no-integrated-cpp"
CAROM_PGO_NOTES_FLAGS = "-fprofile-generate -ftest-coverage -fdump-ipa-profile-lineno-blocks-details-asmname"
CAROM_PGO_GCDA_USE_FLAGS = "-fprofile-use -fprofile-correction -fprofile-partial-training"

CAROM_PGO_COUNT_FLAGS = "-fprofile-generate"
CAROM_PGO_COUNT_FLAGS:toolchain-clang = "-fprofile-generate -mllvm -do-counter-promotion=false"
CAROM_PGO_COUNTED_USE_FLAGS = "-fprofile-use -fprofile-correction"
CAROM_PGO_COUNTED_USE_FLAGS:toolchain-clang = "-fprofile-use=${CAROM_PGO_FILE}"

# Scarthgap has no UNPACKDIR.
CAROM_PGO_FILE = "${@d.getVar('UNPACKDIR') or d.getVar('WORKDIR')}/${CAROM_PROFILE}"

def carom_pgo_flags(d) -> str:
    has_profile = bool(d.getVar('CAROM_PROFILE'))
    route = d.getVar('CAROM_PGO_ROUTE')
    if route == 'counters':
        names = ['COUNTED_USE' if has_profile else 'COUNT']
    elif route == 'gcda' and d.getVar('CAROM_PGO_NOTES') == '1':
        names = ['GCDA', 'NOTES']
    elif route == 'gcda':
        names = ['GCDA', 'GCDA_USE'] if has_profile else ['GCDA']
    else:
        names = ['DEBUG', 'USE'] if has_profile else ['DEBUG']
    flags = ' '.join(d.getVar('CAROM_PGO_%s_FLAGS' % name) for name in names)
    # The programs that configure tries have no profile, and some are compiled with -Werror.
    return flags + (' -Wno-missing-profile' if '-fprofile-use' in flags.split() else '')

CAROM_PGO_FLAGS = "${@carom_pgo_flags(d)}"
carom_pgo_flags[vardeps] += "CAROM_PGO_DEBUG_FLAGS CAROM_PGO_USE_FLAGS CAROM_PGO_GCDA_FLAGS CAROM_PGO_NOTES_FLAGS \
    CAROM_PGO_GCDA_USE_FLAGS CAROM_PGO_COUNT_FLAGS CAROM_PGO_COUNTED_USE_FLAGS"

SRC_URI:append:class-target = "${@' file://${CAROM_PROFILE}' if d.getVar('CAROM_PROFILE') else ''}"
CFLAGS:append:class-target = " ${CAROM_PGO_FLAGS}"
CXXFLAGS:append:class-target = " ${CAROM_PGO_FLAGS}"
LDFLAGS:append:class-target = " -Wl,--build-id ${@bb.utils.filter('CAROM_PGO_FLAGS', '-fprofile-generate', d)}"

# Otherwise a wrong file shows as "C compiler cannot create executables", or not at all.
carom_pgo_check() {
	[ ! -d "${CAROM_PGO_FILE}" ] ||
		bbfatal "${CAROM_PROFILE} is a folder. For .gcda files, set CAROM_PGO_ROUTE to 'gcda' or 'counters'."
	[ -s "${CAROM_PGO_FILE}" ] || bbfatal "${CAROM_PROFILE} is empty. Write it again with 'carom pgo'."
	found=llvm
	[ "$(head -c 4 "${CAROM_PGO_FILE}")" != adcg ] || found=gcc
	[ $found = ${CAROM_PGO_FORMAT} ] ||
		bbfatal "${CAROM_PROFILE} is not a profile for this recipe's compiler. Write it with 'carom pgo --format ${CAROM_PGO_FORMAT}'."
}

# GCC looks for each .gcda file beside its object.
carom_pgo_place() {
	[ -d "${CAROM_PGO_FILE}" ] && [ -n "$(find "${CAROM_PGO_FILE}" -name '*.gcda')" ] ||
		bbfatal "${CAROM_PROFILE} is no folder of .gcda files. Write it with 'carom pgo --format gcda' or 'carom counters'."
	cp -R "${CAROM_PGO_FILE}/." "${B}"
}

python () {
    route = d.getVar('CAROM_PGO_ROUTE')
    is_gcc = d.getVar('CAROM_PGO_FORMAT') == 'gcc'
    if d.getVar('CLASSOVERRIDE') != 'class-target':
        return
    if route not in ('samples', 'gcda', 'counters') or (route == 'gcda' and not is_gcc):
        bb.fatal("CAROM_PGO_ROUTE is '%s'. It takes 'samples', 'counters' or, with GCC, 'gcda'." % route)
    if not d.getVar('CAROM_PROFILE'):
        if route == 'counters':
            # An instrumented program holds the paths of its .gcda files.
            for package in d.getVar('PACKAGES').split():
                d.appendVar('INSANE_SKIP:' + package, ' buildpaths')
    elif is_gcc and route != 'samples':
        d.appendVarFlag('do_compile', 'prefuncs', ' carom_pgo_place')
    else:
        d.appendVarFlag('do_unpack', 'postfuncs', ' carom_pgo_check')
}
