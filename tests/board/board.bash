# shellcheck shell=bash
# Runs the armhf Carom on the emulated board. Files for the board go in ./root; results come to ./out.

# shellcheck source=tests/helpers.bash
. "$(dirname "${BASH_SOURCE[0]}")/../helpers.bash"

# Over a few hundred samples: the period is set up to 5% off on purpose, and follows a measured clock
# in steps of 2%. The rest is for the samples at the ends.
# shellcheck disable=SC2034 # for the tests
RATE_ERROR=0.08

# Debian's armhf libraries that carom and caromd need.
board_libraries() {
	local elfutils=(libelf1t64 libdw1t64)
	[ "$(own_suite)" != bookworm ] || elfutils=(libelf1 libdw1)
	armhf_root runtime libc6 libstdc++6 "${elfutils[@]}" libzstd1 libpfm4 libinih1 libjansson4 liblzma5 \
		libmd0 zlib1g libncursesw6 ncurses-base libsystemd0
}

copy_runtime() {
	mkdir -p usr/lib
	cp -a "$1"/usr/lib/{arm-linux-gnueabihf,ld-linux-armhf.so.3,terminfo} usr/lib/
	rm -r usr/lib/arm-linux-gnueabihf/gconv
}

# put FILE...: into the board's /usr/bin.
put() {
	mkdir -p root/usr/bin
	cp "$@" root/usr/bin/
}

# on_board [OPTION...] <<SCRIPT: any command that fails in the script fails the test.
on_board() {
	local program
	mkdir -p root/usr/bin
	for program in carom caromd; do
		arm-linux-gnueabihf-strip -o "root/usr/bin/$program" "$TOP/build-armhf/$program"
	done
	{
		echo 'set -e'
		# A pinned background job, whose ID is in $!.
		# shellcheck disable=SC2016
		echo 'on_cpu() { mask=$((1 << $1)); shift; taskset $mask "$@" & }'
		echo 'until_ready() { until carom status >/dev/null 2>&1; do usleep 20000; done; }'
		cat
	} >script
	rm -rf out
	"$TOP/boards/qemu/run" --kernel "${CAROM_BOARD_KERNEL:-6.1}" --timeout 900 \
		--put "$(built runtime "" copy_runtime "$(board_libraries)")" --put root --get out "$@" script
}

# make_card SIZE: ./card, with an ext4 that is the same each time.
make_card() {
	local id=00000000-0000-4000-8000-000000000001
	need_packages e2fsprogs
	truncate -s "$1" card
	E2FSPROGS_FAKE_TIME=1 mkfs.ext4 -q -U $id -E hash_seed=$id card
}

# board_report ARGUMENT...: on the host, with the board's files as the sysroot.
board_report() { carom report --sysroot root --sysroot "$(board_libraries)" "$@"; }

# put_loops: four busy programs, loop0 to loop3, each in a function of its own name.
put_loops() { put "$(built loops "$(echo "$WORKLOADS"/{spin.c,workload.h})" build_loops)"/loop?; }

build_loops() {
	for n in 0 1 2 3; do "$ARM_CC" -O2 -g -DWORK=loop$n "$SOURCES/workloads/spin.c" -o loop$n; done
}

# board_json JQ_FILTER STORE REPORT_ARGUMENT...: from the JSON report on out/STORE.
board_json() { board_report "out/$2" --format json "${@:3}" 2>/dev/null | jq -er "$1"; }

# board_self NAME STORE REPORT_ARGUMENT...: that row's own percentage, or 0.
board_self() { board_json "[.rows[] | select(.name == \"$1\").self_percent] | add // 0" "${@:2}"; }

# sample_cost BEFORE AFTER: the service's microseconds a sample, between two JSON statuses.
sample_cost() { jq -s '(.[1].cpu_seconds - .[0].cpu_seconds) / (.[1].samples - .[0].samples) * 1e6 | round' "$1" "$2"; }

# copy_programs ROOT FILE...: those, and the libraries that they need and the board lacks.
copy_programs() {
	local file runtime needed=("${@:2}")
	runtime=$(board_libraries)
	while [ ${#needed[@]} -gt 0 ]; do
		file=${needed[0]}
		needed=("${needed[@]:1}")
		if [ ! -e "$file" ] && [ ! -e "$runtime/$file" ]; then
			install -D "$1/$file" "$file"
			mapfile -t -O ${#needed[@]} needed < <(readelf -d "$file" |
				awk -F'[][]' '/NEEDED/ { print "usr/lib/arm-linux-gnueabihf/" $2 }')
		fi
	done
}

board_perf() { built perf "" copy_programs "$(armhf_root perf linux-perf)" usr/bin/perf; }

put_realtime() { put "$(built realtime "$WORKLOADS/realtime.c" "$ARM_CC" -O2 "$WORKLOADS/realtime.c" -o realtime)/realtime"; }
