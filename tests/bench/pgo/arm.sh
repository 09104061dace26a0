# shellcheck shell=bash
# Thumb-2 builds by each route, their recordings on the emulated board, and what they execute.

# shellcheck source=tests/bench/pgo/programs.sh
. "$(dirname "${BASH_SOURCE[0]}")/programs.sh"
# shellcheck source=tests/board/board.bash
. "$TOP/tests/board/board.bash"

THUMB=(-O2 -mcpu=cortex-a9 -mthumb -static '-Wl,--build-id')
# These give some 25,000 samples, as half a minute of CPU time does at the default rate.
PERIOD=20011
RECORDED_INSTRUCTIONS=500000000

# short_input PROGRAM training|other: sets INPUT to the arguments of a run that emulators can afford.
short_input() {
	local expat images tests
	case $1-$2 in
	lua-training) INPUT=("$TOP/tests/workloads/mix.lua" 1 1) ;;
	lua-other) INPUT=("$BENCH/other.lua" short) ;;
	sqlite-training) INPUT=(--memdb --size 2) ;;
	sqlite-other) INPUT=(--memdb --size 1 --without-rowid --pagesize 2048) ;;
	expat-* | pugixml-* | tinyxml2-*)
		expat=$(debian_source expat)/expat/doc
		images=$(debian_source sqlite3)/www/images
		INPUT=(8 "$(debian_source tinyxml2)/resources/dream.xml" "$expat/xmlwf.xml" "$images"/fts3_{doclist,leaf_node}.svg)
		[ "$2" = training ] || INPUT=(2 "$expat/reference.html" "$images"/btreemodule_{overview,balance_quick}.svg)
		;;
	jsoncpp-*)
		tests=$(debian_source libjsoncpp)/test
		INPUT=(150 "$tests/jsonchecker/pass1.json" "$tests"/data/legacy_test_{complex_01,comment_01}.json)
		[ "$2" = training ] || INPUT=(40 "$tests"/data/legacy_test_{array_06,comment_02,object_0?,string_0?}.json)
		;;
	*) input "$@" ;;
	esac
}

flags() { "$CAROM" pgo --format "$1" --print-flags "${@:2}"; }

# compiler gcc|clang: the command for the Thumb-2 build.
compiler() {
	if [ "$1" = clang ]; then
		echo clang-19 --target=arm-linux-gnueabihf "${THUMB[@]}"
	else
		echo "$ARM_CC" "${THUMB[@]}"
	fi
}

# One build by GCC serves both of its formats.
record_flags() { if [ "$1" = clang ]; then flags llvm record; else flags gcda record; fi; }

# count_run BINARY PROGRAM training|other: "INSTRUCTIONS TAKEN" to ./count, and what it prints to ./output.
count_run() {
	short_input "$2" "$3"
	gcc -O2 -shared -fPIC "$BENCH/branch_plugin.c" -o plugin.so
	cp "$1" program
	env -i qemu-arm -plugin ./plugin.so ./program "${INPUT[@]}" >output 2>count
	rm program
}

# counted BINARY PROGRAM training|other: print the folder of that run.
counted() {
	short_input "$2" "$3"
	cached "pgo-arm-count-$2" "$(sha256sum <"$1") ${INPUT[*]##*/}" count_run "$@"
}

# record_on_board BINARY PROGRAM: to out/store.
record_on_board() {
	local runs word arguments=()
	runs=$(awk -v wanted=$RECORDED_INSTRUCTIONS '{ print int(wanted / $1) + 1 }' "$(counted "$1" "$2" training)/count")
	short_input "$2" training
	put "$1"
	for word in "${INPUT[@]}"; do
		[ ! -f "$word" ] || { put "$word" && word=/usr/bin/${word##*/}; }
		arguments+=("$word")
	done
	on_board --timeout 3000 --cpus 2 <<-END
		carom record -o store -e cycles -c $PERIOD --stack-size 512 -- \
			sh -c 'for run in \$(seq $runs); do program ${arguments[*]}; done' >/dev/null
	END
	rm -r root
}

# recording BINARY PROGRAM: print the path of a store of its training input.
recording() {
	local folder
	folder=$(cached "pgo-arm-recording-$2" "$PERIOD $RECORDED_INSTRUCTIONS $(sha256sum <"$1")" record_on_board "$@") && echo "$folder/out/store"
}

# compile_with PROFILE PROGRAM CC FLAGS...: the files of that folder are at hand.
compile_with() {
	cp -r "$1"/. .
	compile "${@:2}"
}

# shellcheck disable=SC2046 # a compiler and its flags are several words
{
	# plain_build PROGRAM gcc|clang: these print the path of a build.
	plain_build() { build "$1" $(compiler "$2") $(record_flags "$2"); }

	# convert PROGRAM gcc|clang FORMAT: print a folder with the profile.
	convert() {
		local plain notes folder=$PWD/$1-$3 options
		plain=$(plain_build "$1" "$2")
		options=(-o "$folder/profile")
		if [ "$3" = gcda ]; then
			notes=$(build "$1" $(compiler gcc) $(flags gcda notes))
			options=(--notes "${notes%/*}" -o "$folder")
		fi
		mkdir -p "$folder"
		"$CAROM" pgo "$(recording "$plain" "$1")" --binary "$plain" --format "$3" "${options[@]}" \
			2>"$folder.log" || die "$(cat "$folder.log")"
		echo "$folder"
	}

	# sampled_build PROGRAM gcc|clang FORMAT FLAG...
	sampled_build() {
		local profile folder
		profile=$(convert "${@:1:3}")
		set -- "$1" $(compiler "$2") "${@:4}"
		folder=$(cached "pgo-arm-sampled-$1" "$* $(cat "$profile"/* | sha256sum)" compile_with "$profile" "$@") &&
			echo "$folder/program"
	}

	# instrumented_build PROGRAM gcc|clang
	instrumented_build() {
		local folder
		set -- "$1" $(compiler "$2") $(record_flags "$2")
		folder=$(cached "pgo-arm-instrumented-$1" "$*$(driver_key "$1")" train_in_emulator "$@") && echo "$folder/program"
	}
}

# train_in_emulator PROGRAM CC FLAGS...
train_in_emulator() {
	local runtime=() resources use=-fprofile-use
	if [[ $2 == clang* ]]; then
		resources=$(armhf_root clang-rt libclang-rt-14-dev libclang-rt-19-dev)/usr/lib/llvm-19/lib/clang/19
		runtime=(-resource-dir "$resources" -isystem "$("$2" -print-resource-dir)/include")
	fi
	compile "$@" -g0 -fprofile-generate "${runtime[@]}"
	short_input "$1" training
	LLVM_PROFILE_FILE=run.profraw qemu-arm ./program "${INPUT[@]}"
	if [ -e run.profraw ]; then
		llvm-profdata-19 merge run.profraw -o run.profdata
		use=-fprofile-use=run.profdata
	fi
	compile "$@" -g0 "$use"
}
