# shellcheck shell=bash
# The programs of the pgo benchmarks, built from Debian's source, and their inputs.
# shellcheck disable=SC2034 # the benchmarks use these variables

# shellcheck source=tools/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../../tools/common.sh"
# shellcheck source=tools/debian.sh
. "$TOP/tools/debian.sh"

BENCH=$TOP/tests/bench/pgo
CAROM=$TOP/build/carom
CLANG=(clang-19 -O2 -gline-tables-only -fdebug-info-for-profiling)
GCC=(gcc-12 -O2 -g1)
unset DEBUGINFOD_URLS

make_amalgamation() {
	need_packages tcl make
	"$(debian_source sqlite3)/configure" --disable-tcl
	make sqlite3.c
}

# compile_cxx CC ARGUMENT...: with the C++ driver of that compiler.
compile_cxx() {
	local driver=${1/clang/clang++}
	"${driver/gcc/g++}" "${@:2}" -o program
}

# compile PROGRAM CC FLAGS...: to ./program.
compile() {
	local source
	case $1 in
	lua) "$TOP/tests/workloads/lua.sh" program "${@:2}" ;;
	bzip2)
		source=$(debian_source bzip2)
		"${@:2}" -I"$source" "$BENCH/bzip2_rounds.c" -o program \
			"$source"/{blocksort,huffman,crctable,randtable,compress,decompress,bzlib}.c
		;;
	sqlite)
		source=$(cached sqlite-amalgamation bookworm make_amalgamation)
		"${@:2}" -w -DSQLITE_THREADSAFE=0 -DSQLITE_OMIT_LOAD_EXTENSION -I"$source" \
			"$source/sqlite3.c" "$(debian_source sqlite3)/test/speedtest1.c" -lm -o program
		;;
	mawk)
		"$(debian_source mawk)/configure"
		make CC="${*:2}" CFLAGS=-w mawk
		mv mawk program
		;;
	zlib)
		source=$(debian_source zlib)
		"${@:2}" -w -DZ_HAVE_UNISTD_H -I"$source" "$source"/*.c "$source/test/minigzip.c" -o program
		;;
	xz)
		"$(debian_source xz-utils)/configure" -q --disable-{shared,nls,threads,doc,scripts,assembler} CC="$2" CFLAGS="${*:3}"
		make -C src/liblzma
		make -C src/xz
		mv src/xz/xz program
		;;
	lz4)
		source=$(debian_source lz4)
		"${@:2}" -w -I"$source/lib" "$source"/{lib,programs}/*.c -o program
		;;
	brotli)
		source=$(debian_source brotli)/c
		"${@:2}" -w -I"$source/include" "$source"/{common,dec,enc,tools}/*.c -lm -o program
		;;
	zstd)
		source=$(debian_source libzstd)
		"${@:2}" -w -DZSTD_{DISABLE_ASM,NOBENCH,NODICT,NOTRACE} "$source"/lib/{common,compress,decompress}/*.c \
			"$source"/programs/{zstdcli,util,timefn,fileio,fileio_asyncio}.c -o program
		;;
	zopfli) "${@:2}" -w "$(debian_source zopfli)"/src/zopfli/*.c -lm -o program ;;
	pcre2)
		source=$(debian_source pcre2)/src
		cp "$source/config.h.generic" config.h
		cp "$source/pcre2.h.generic" pcre2.h
		cp "$source/pcre2_chartables.c.dist" chartables.c
		"${@:2}" -w -DHAVE_{CONFIG_H,MEMMOVE,STRERROR,UNISTD_H} -DPCRE2_CODE_UNIT_WIDTH=8 -I. -I"$source" chartables.c \
			"$source"/pcre2_{auto_possess,compile,config,context,error,extuni,find_bracket,maketables,match,match_data}.c \
			"$source"/pcre2_{newline,ord2utf,pattern_info,script_run,string_utils,study,tables,ucd,valid_utf,xclass}.c \
			"$source/pcre2grep.c" -o program
		;;
	libdeflate)
		source=$(debian_source libdeflate)
		"${@:2}" -w -I"$source" "$source"/lib/{,*/}*.c "$source"/programs/{gzip,prog_util,tgetopt}.c -o program
		;;
	lzo)
		source=$(debian_source lzo2)
		"${@:2}" -w -I"$source" -I"$source/include" "$source"/src/lzo{_*,1x_*}.c "$source/examples/lzopack.c" -o program
		;;
	expat)
		source=$(debian_source expat)/expat/lib
		printf '#define %s\n' 'BYTEORDER 1234' 'XML_CONTEXT_BYTES 1024' 'XML_DTD 1' XML_NS 'XML_GE 1' \
			XML_POOR_ENTROPY >expat_config.h
		"${@:2}" -I. -I"$source" "$BENCH/expat_rounds.c" "$source"/xml{parse,role,tok}.c -o program
		;;
	pugixml)
		source=$(debian_source pugixml)/src
		compile_cxx "${@:2}" -I"$source" "$BENCH/pugixml_rounds.cpp" "$source/pugixml.cpp"
		;;
	jsoncpp)
		source=$(debian_source libjsoncpp)
		compile_cxx "${@:2}" -I"$source/include" "$BENCH/jsoncpp_rounds.cpp" "$source"/src/lib_json/*.cpp
		;;
	tinyxml2)
		source=$(debian_source tinyxml2)
		compile_cxx "${@:2}" -I"$source" "$BENCH/tinyxml2_rounds.cpp" "$source/tinyxml2.cpp"
		;;
	esac
}

# driver_key PROGRAM: changes with the text of our own main program for it, if it has one.
driver_key() { find "$BENCH" -name "$1_rounds.*" -exec cat {} "$BENCH/read_file.h" \;; }

# build PROGRAM CC FLAGS...: print the path of that build.
build() {
	local folder
	folder=$(cached "pgo-$1" "${*:2}$(driver_key "$1")" compile "$@") && echo "$folder/program"
}

make_texts() {
	local bzip2 sqlite
	bzip2=$(debian_source bzip2)
	sqlite=$(debian_source sqlite3)
	cat "$(debian_source lua5.4)"/src/*.c "$bzip2/sample1.ref" >training
	cat "$sqlite"/src/[a-c]*.c "$bzip2/sample2.ref" >other
}

# input PROGRAM training|other: sets INPUT to the arguments of one short run.
input() {
	case $1-$2 in
	lua-training) INPUT=("$TOP/tests/workloads/mix.lua" 2 1) ;;
	lua-other) INPUT=("$BENCH/other.lua") ;;
	bzip2-*) INPUT=("$(cached pgo-texts 1 make_texts)/$2" 1) ;;
	sqlite-training) INPUT=(--memdb --size 10) ;;
	sqlite-other) INPUT=(--memdb --size 14 --without-rowid --pagesize 2048) ;;
	zlib-training) INPUT=(-c "$(cached pgo-texts 1 make_texts)/training") ;;
	xz-training) INPUT=(-c "$(cached pgo-texts 1 make_texts)/training") ;;
	zlib-other) INPUT=(-c "$(cached pgo-texts 1 make_texts)/other") ;;
	lz4-training) INPUT=(-9 -c "$(cached pgo-texts 1 make_texts)/training") ;;
	brotli-training) INPUT=(-q 6 -c "$(cached pgo-texts 1 make_texts)/training") ;;
	zstd-training) INPUT=(-12 -c "$(cached pgo-texts 1 make_texts)/training") ;;
	zopfli-training) INPUT=(--i2 -c "$(debian_source lua5.4)"/src/l{vm,parser,strlib}.c) ;;
	pcre2-training) INPUT=(-ac '(\w+)\s*\((?:[^(),]+,)*\s*\1|[a-z]+_[A-Z]\w*?\d' "$(cached pgo-texts 1 make_texts)/training") ;;
	libdeflate-training) INPUT=(-9 -c "$(cached pgo-texts 1 make_texts)/training") ;;
	lzo-training) INPUT=(-9 "$(cached pgo-texts 1 make_texts)/training" /dev/null) ;;
	mawk-training) INPUT=(-f "$BENCH/words.awk" "$(cached pgo-texts 1 make_texts)/training") ;;
	esac
}

# record_training STORE PROGRAM BINARY: repeats the training run for 6 s of CPU time, at 10 kHz.
record_training() {
	input "$2" training
	# shellcheck disable=SC2016 # for the inner shell
	"$CAROM" record -o "$1" -e cpu-clock -F 10000 --stack-size 2KiB -- bash -ec '
		until read -ra stat </proc/$$/stat && [ "${stat[15]}" -ge 600 ]; do "$@"; done' \
		- "$3" "${INPUT[@]}" >/dev/null 2>record.log
}

train_and_compile() {
	compile "$@" -fprofile-generate
	input "$1" training
	LLVM_PROFILE_FILE=run.profraw ./program "${INPUT[@]}"
	if [ -e run.profraw ]; then
		llvm-profdata-19 merge run.profraw -o run.profdata
		compile "$@" -fprofile-use=run.profdata
	else
		compile "$@" -fprofile-use
	fi
}

# build_instrumented PROGRAM CC FLAGS...: print the path of a build with an instrumented profile.
build_instrumented() {
	local folder
	folder=$(cached "pgo-instrumented-$1" "${*:2}$(driver_key "$1")" train_and_compile "$@") && echo "$folder/program"
}
