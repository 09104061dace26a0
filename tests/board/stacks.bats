#!/usr/bin/env bats
# Stacks and names of stripped 32-bit ARM programs, in the shapes that defeat simpler unwinders.

load board
load ../answers

# Clang's and GCC's frames differ, and so do those of each of these.
declare -gA FLAVOURS=([plain]='-O2 -mthumb' [exidx]='-O2 -mthumb -funwind-tables'
	[fp]='-Os -marm -fno-omit-frame-pointer' [O0]='-O0 -mthumb')
BUILDS=({gcc,clang}-{plain,exidx,fp,O0})
OPAQUE=(bare table debug wrong)

# with_library PROGRAM LIBRARY_SOURCE FLAG...: library_user.c and its own library, built by $cc.
with_library() {
	"${cc[@]}" -shared -fPIC "$SOURCES/workloads/$2" "${@:3}" "-Wl,-soname,/usr/bin/$1.so" -o "$1.so"
	"${cc[@]}" "$SOURCES/workloads/library_user.c" "./$1.so" -o "$1"
}

build_programs() {
	local build name cc common=(-g -D_GNU_SOURCE '-Wl,--build-id')
	for build in "${BUILDS[@]}"; do
		cc=("$ARM_CC")
		[[ $build == gcc-* ]] || cc=(clang-19 --target=arm-linux-gnueabihf)
		read -ra flags <<<"${FLAVOURS[${build#*-}]}"
		cc+=("${common[@]}" "${flags[@]}")
		"${cc[@]}" "$SOURCES/workloads/mixed_modes.c" -o "m-$build"
		with_library "c-$build" plain_library.c -fno-unwind-tables
		with_library "d-$build" deep_library.cpp -std=c++17 -lstdc++
	done
	cc=("$ARM_CC" -O2 "${common[@]}")
	for name in "${!OPAQUE[@]}"; do
		with_library "${OPAQUE[name]}" plain_library.c -DOPAQUE "-Wl,--build-id=0xabcdef0$name"
	done
	"${cc[@]}" -fno-builtin "$SOURCES/workloads/stubs.c" -o stubs
	mkdir linker && ln -s "$(command -v ld.lld)" linker/
	"${cc[@]}" -fno-builtin -Blinker -fuse-ld=lld "$SOURCES/workloads/stubs.c" -o stubs-lld
	rm -r linker
	"${cc[@]}" "$SOURCES/workloads/forking_server.c" -o server
	"${cc[@]}" -DWORK=build_a "$SOURCES/workloads/spin.c" -o build-a
	"${cc[@]}" -DWORK=build_b "$SOURCES/workloads/spin.c" -o build-b
}

# Of the four opaque libraries, one gets its table, one its debug file, and one those of another.
install_unwind_rules() {
	local tables=root/usr/lib/carom/unwind
	carom unwind-table "$PROGRAMS/table.so" -o $tables
	cp $tables/abcdef01.table $tables/abcdef03.table
	mkdir root/usr/bin/.debug
	arm-linux-gnueabihf-objcopy --only-keep-debug "$PROGRAMS/debug.so" root/usr/bin/.debug/debug.so
	cp root/usr/bin/.debug/{debug,wrong}.so
}

setup_file() {
	need_packages clang-19 lld
	PROGRAMS=$(built stacks "$(echo "$WORKLOADS"/[a-z]*.{c,cpp,h})" build_programs \
		"${FLAVOURS[*]} ${BUILDS[*]} ${OPAQUE[*]} $(declare -f with_library)")
	export PROGRAMS OUT=$BATS_FILE_TMPDIR/out
	cd "$BATS_FILE_TMPDIR" || return
	mkdir -p root/usr/bin
	for program in "$PROGRAMS"/*; do
		arm-linux-gnueabihf-strip -o "root/usr/bin/${program##*/}" "$program"
	done
	install_unwind_rules
	on_board <<END
cat >/tmp/all <<'ALL'
for build in ${BUILDS[*]}; do m-\$build 0.02; c-\$build 0.005; d-\$build 0.005; done
for name in ${OPAQUE[*]}; do \$name 0.01; done
stubs 0.15; stubs-lld 0.15
ALL
carom record -o all.store -F 5000 -- sh -e /tmp/all
carom unwind-table /usr/bin/.debug/debug.so -o tables
carom report all.store --process debug --format folded >on-board

cp /usr/bin/build-a /tmp/app && cp /usr/bin/build-b /tmp/app.new
server 0.1 /tmp/go & server=\$!
/tmp/app 9 & first=\$!
usleep 10000 && kill -STOP \$first && mv /tmp/app.new /tmp/app
/tmp/app 9 & second=\$!
usleep 10000 && kill -STOP \$second
printf '[sampling]\nrate = 2000\ncpu_budget = none\n' >/tmp/conf
caromd --config /tmp/conf --store /out/daemon.store & daemon=\$!
until_ready
kill -CONT \$first \$second && usleep 50000 && kill \$first \$second
touch /tmp/go && wait \$server
kill \$daemon && wait \$daemon
END
}

# view STORE:PROCESS REPORT_ARGUMENT...
view() {
	carom report "$OUT/${1%:*}.store" --process "${1#*:}" --sysroot "$(board_libraries)" \
		--debug-dir "$PROGRAMS" --no-inline "${@:2}"
}

# has_stack FRAMES: all samples in the last of these frames have them all, from main on.
has_stack() { is_most "$FROM_START;$1$END" ";${1##*;}$END" 100; }

@test "board: ARM and Thumb functions alternate, from GCC and Clang, with and without tables" {
	for build in "${BUILDS[@]}"; do
		stacks "all:m-$build"
		has_stack 'outer_arm;middle_thumb;inner_arm;leaf_thumb'
	done
}

@test "board: a call that never returns and a signal at a first instruction name no neighbour" {
	for build in "${BUILDS[@]}"; do
		stacks "all:m-$build"
		has_stack 'ends_in_call;never_returns'
		has_stack 'at_entry;[^;]+;on_trap'
		is_absent 'neighbour|before_entry'
	done
}

@test "board: all 30 frames of a stripped C++ library with destructors" {
	for build in "${BUILDS[@]}"; do
		sections=$(readelf -SW "$BATS_FILE_TMPDIR/root/usr/bin/d-$build.so")
		contains "$sections" .ARM.exidx .ARM.extab
		lacks "$sections" .debug_frame
		stacks "all:d-$build"
		has_stack "(through_library;)?$(printf '[^;]*descend<%d>[^;]*;' {30..1})callback"
	done
}

@test "board: a callback through a C library with no tables has its whole chain" {
	for build in "${BUILDS[@]}"; do
		stacks "all:c-$build"
		has_stack 'through_library;callback'
	done
}

@test "board: a library that the scan cannot pass is named, with the share and the remedy" {
	stacks all:bare
	is_most "^bare;_start;.*;main;\[gap\];through_library;callback$END" callback 100
	near "$(sed -n "s/% in bare.so: .*-funwind-tables.*'carom unwind-table'//p" messages | grep -o '[0-9.]*$')" \
		"$(share through_library stacks)" 5
}

@test "board: its table from unwind-table makes the stack whole" {
	stacks all:table
	has_stack 'through_library;callback'
}

@test "board: so does its debug file, also in a report made on the board" {
	stacks all:debug
	has_stack 'through_library;callback'
	cp "$OUT/on-board" stacks
	is_most '^debug;debug\+0x.*;__libc_start_main;.*;through_library;debug\+0x' 'through_library;' 100
}

@test "board: the table and debug file of another build give no rules" {
	stacks all:wrong
	is_most "^wrong;_start;.*;main;\[gap\];through_library;callback$END" callback 100
}

@test "board: a library from another build in the sysroot is refused, with both IDs" {
	install -D "$PROGRAMS/table.so" stubs/usr/bin/bare.so
	run -0 --separate-stderr carom report -v "$OUT/all.store" --process bare --sysroot stubs --format folded
	# shellcheck disable=SC2154 # set by run
	contains "$stderr" 'refused stubs/usr/bin/bare.so: its build ID is abcdef01, and the recorded one is abcdef00'
	contains "$output" ';bare.so+0x'
	lacks "$output" through_library
}

@test "board: unwind-table makes the same table on the board as on the host" {
	cmp "$(carom unwind-table "$PROGRAMS/debug.so" -o tables)" "$OUT/tables/abcdef02.table"
}

@test "board: PLT entries of GNU ld and lld have their names and callers" {
	for name in stubs stubs-lld; do
		stacks "all:$name"
		has_stack 'through_plt;toascii@plt'
		has_stack 'through_plt;chosen@plt'
	done
}

@test "board: stacks pass through the vectors page and the kernel's signal return code" {
	stacks all:stubs
	has_stack 'through_vectors;\[vectors\]'
	has_stack 'through_sigpage;.+;\[sigpage\];on_signal'
	is_absent '\[unknown\]'
}

@test "board: two builds that ran from one path before the daemon each keep their names" {
	stacks daemon:app
	is_share "$FROM_START;build_a$END" 50
	is_share "$FROM_START;build_b$END" 50
	lacks "$(view daemon:app --by object)" deleted
}

@test "board: forked workers inherit the maps, anonymous code has a row, and no sample is missing" {
	stacks daemon:server
	is_share "$FROM_START;run_worker;file_work$END" 50
	is_share "$FROM_START;run_worker;\[anon\]$END" 50
	view 'daemon:*' --by object --format json >objects
	[ "$(jq '[.rows[].self] | add' objects)" -eq "$(jq .samples objects)" ]
	[ "$(jq .lost objects)" -eq 0 ]
	holds "$(awk '{ sum += $NF } END { print sum }' stacks) >= 0.9 * 2 * 0.1 * 2000"
}
