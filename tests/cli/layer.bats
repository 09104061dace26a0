#!/usr/bin/env bats
# The Yocto layer's settings and shell steps, run on real sources, compilers and programs.
# Parsing needs checkouts: CAROM_LAYER_CHECKOUTS holds the four arguments of tools/check-layer.
# shellcheck disable=SC2030,SC2031,SC2034,SC2154 # variables pass between tests, helpers and the layer
# bats file_tags=full

load ../helpers

LAYER=$TOP/meta-carom
RECIPE=$(echo "$LAYER"/recipes-devtools/carom/carom_*.bb)
PGO=$LAYER/classes/carom-pgo.bbclass
TABLES=$LAYER/classes/carom-unwind-tables.bbclass

teardown() {
	[ ! -e pid ] || ./init stop
	end_background
}

# setting FILE NAME: the value it is given there, with ${VARIABLES} taken from the shell.
setting() {
	local value
	value=$(sed -e ':join' -e '/\\$/{N;s/\\\n//;b join}' "$1" | NAME=$2 awk '$1 == ENVIRON["NAME"] {
		sub(/^[^"]*"/, ""); sub(/"$/, ""); print; found = 1 } END { exit !found }') || return
	(set -u && eval "echo \"$value\"")
}

# step FILE FUNCTION: run it as BitBake does, under "sh -e". Its variables must be exported.
step() {
	local body
	body=$(sed -n "/^$2() {/,/^}/p" "$1" | sed 1s/.*/'step() {'/)
	sh -euc 'bbnote() { echo "NOTE: $*"; }; bbwarn() { echo "WARNING: $*"; }
		bbfatal() { echo "ERROR: $*"; exit 1; }
		'"$body"'
		step'
}

# licence_sums_hold RECIPE SOURCE_FOLDER
licence_sums_hold() {
	setting "$1" LIC_FILES_CHKSUM | xargs -n 1 | sed -E 's|file://(.*);md5=(.*)|\2  \1|' |
		(cd "$2" && md5sum --check --strict)
}

@test "BitBake parses the layer and gets the right values" {
	[ -n "${CAROM_LAYER_CHECKOUTS:-}" ] ||
		skip "needs checkouts of BitBake and three layers in CAROM_LAYER_CHECKOUTS; see docs/yocto.md"
	# shellcheck disable=SC2086 # four paths
	env -u CAROM_TALLY "$TOP/tools/check-layer" $CAROM_LAYER_CHECKOUTS
}

@test "check-layer names a folder that is not the checkout it should be" {
	run -2 "$TOP/tools/check-layer" one two
	contains "$output" usage:
	mkdir -p bitbake/bin poky
	touch bitbake/bin/bitbake
	run -1 "$TOP/tools/check-layer" bitbake poky oe freescale
	contains "$output" "poky is not a checkout of openembedded-core"
}

@test "the recipes' version and checksums are those of their sources" {
	[ "$(carom --version)" = "carom $(basename "$RECIPE" .bb | cut -d_ -f2)" ]
	licence_sums_hold "$RECIPE" "$TOP"

	source=$(debian_source capstone)
	recipe=$(echo "$LAYER"/recipes-devtools/capstone/*.bb)
	licence_sums_hold "$recipe" "$source"
	echo "$(setting "$recipe" 'SRC_URI[sha256sum]')  $source/../$(basename "$recipe" .bb).orig.tar.gz" |
		sha256sum --check
}

@test "the recipe's sources configure with its flags, and every installed file has its package" {
	export S=$PWD/source D=$PWD/image bindir=/usr/bin sysconfdir=/etc
	base_sbindir=/sbin nonarch_libdir=/usr/lib systemd_system_unitdir=/usr/lib/systemd/system PN=carom
	mkdir source objects
	for name in $(setting "$RECIPE" CAROM_SOURCES); do cp -r "$TOP/$name" source/; done
	cp "$LAYER"/recipes-devtools/carom/files/* source/
	autoreconf --install source

	flags=(--prefix=/usr --sysconfdir=/etc "$(setting "$RECIPE" EXTRA_OECONF)")
	# The recipe must decide every option, or the result would depend on what else is in the sysroot.
	for option in $(source/configure --help | sed -n 's/^ *--without-\([a-z-]\+\).*/\1/p'); do
		setting "$RECIPE" "PACKAGECONFIG[$option]"
	done
	# shellcheck disable=SC2013 # words
	for option in $(sed -n 's/^PACKAGECONFIG\[\(.*\)\] .*/\1/p' "$RECIPE"); do
		IFS=, read -r on off _ < <(setting "$RECIPE" "PACKAGECONFIG[$option]")
		if [ "$option" = systemd ]; then flags+=("$on"); else flags+=("$off"); fi
	done
	cd objects
	../source/configure --quiet --enable-option-checking=fatal --disable-dependency-tracking "${flags[@]}"
	# Nothing is missing for a build; the programs themselves are those built already.
	make --dry-run all >/dev/null
	cp "$CAROM" "$CAROMD" .
	make -s -o carom -o caromd install-exec-am install-data-am DESTDIR="$D"
	step "$RECIPE" do_install:append:class-target

	cd "$D"
	grep -qx 'ExecStart=/usr/bin/caromd --wait-for-store' usr/lib/systemd/system/caromd.service
	grep -qx DAEMON=/usr/bin/caromd etc/init.d/caromd
	lacks "$(cat etc/init.d/caromd)" dir@
	# shellcheck disable=SC2016 # BitBake's own spelling
	daemon='${PN}-daemon'
	usr/bin/caromd --check --config ".$(setting "$RECIPE" "CONFFILES:$daemon")"
	read -r _ user _ < usr/lib/sysusers.d/carom.conf
	contains "$(setting "$RECIPE" "USERADD_PARAM:$daemon" | xargs)." " $user." \
		"--home-dir $(awk '{ print $NF }' usr/lib/sysusers.d/carom.conf) "
	# shellcheck disable=SC2086 # a path may be a pattern
	for path in $(setting "$RECIPE" "FILES:$daemon"); do rm -r .$path; done
	# What BitBake's default packages take.
	rm -rf usr/share/{doc,man}
	grep -q '^inherit .*bash-completion' "$RECIPE"
	rm -r usr/share/bash-completion
	[ "$(find . ! -type d)" = ./usr/bin/carom ]
}

@test "the init script starts, reloads and stops the daemon, and shows a wrong setting" {
	mkdir default bin
	sed "s|@bindir@|$TOP/build|g; s|@sysconfdir@|$PWD|g" "$LAYER/recipes-devtools/carom/files/caromd.init" >init
	printf '#!/bin/sh\nexec cat >>%s/syslog\n' "$PWD" >bin/logger
	chmod +x init bin/logger
	PATH=$PWD/bin:$PATH:/sbin
	background sleep 300
	echo "PIDFILE=$PWD/pid OPTIONS='--pid $pid --config $PWD/conf --store $PWD/store --socket $PWD/socket'" \
		>default/caromd

	printf '[sampling]\nrate = fast\n' >conf
	run -1 ./init start
	contains "$output" conf:2 fast
	run -3 ./init status

	printf '[service]\nuser = nobody-at-all\n' >conf
	./init start 3>&-
	eventually test -S socket
	first=$(cat pid)
	./init start 3>&-
	./init reload
	eventually test -s syslog
	[ "$(cat pid)" = "$first" ]
	./init status
	./init stop
	run -3 ./init status
	[ ! -e socket ]
}

# Unoptimized, since only the choice of sources is in question.
build_libpfm4() {
	cp -r "$(debian_source libpfm4)"/. .
	make -s -C lib libpfm.a CC="$ARM_CC" AR=arm-linux-gnueabihf-ar DBG=-w OPTIM= "$@"
}

@test "libpfm4 built with the append's arguments knows the Cortex-A9's events" {
	need_packages gcc-arm-linux-gnueabihf libc6-dev-armhf-cross qemu-user
	append=$LAYER/recipes-kernel/libpfm/libpfm4_%.bbappend
	# shellcheck disable=SC2046 # words
	pfm=$(built libpfm4-arm "" build_libpfm4 $(setting "$append" EXTRA_OEMAKE:append:arm))
	"$ARM_CC" -static -I"$pfm/include" -o encode -x c - -x none "$pfm/lib/libpfm.a" <<'END'
#include <perfmon/pfmlib.h>
int main(void)
{
	pfm_pmu_encode_arg_t event = { 0 };

	if (pfm_initialize() || pfm_get_os_event_encoding("DCACHE_REFILL", PFM_PLM3, PFM_OS_NONE, &event))
		return 255;
	return event.codes[0] & 0xff;
}
END
	LIBPFM_FORCE_PMU=arm_ac9 run -3 qemu-arm ./encode
	[[ arm-oe-linux-gnueabi =~ ^(powerpc64|aarch64$(setting "$append" COMPATIBLE_HOST)) ]]
}

@test "every kernel series has the patch status that wrynose demands" {
	for patch in "$TOP"/kpatch/*/*.patch; do
		grep -E '^Upstream-Status: (Pending|Submitted|Denied|Inappropriate|Backport)' "$patch"
	done
}

# packaged PATH DEBUG_PATH CC_ARGUMENT...: an ARM program, split between rootfs and rootfs-dbg.
packaged() {
	mkdir -p "rootfs${1%/*}" "rootfs-dbg${2%/*}"
	echo "const char *name = \"$1\"; int main(void) { return *name; }" |
		"$ARM_CC" -O2 -x c - -o "rootfs$1" "${@:3}"
	arm-linux-gnueabihf-objcopy --only-keep-debug "rootfs$1" "rootfs-dbg$2"
	arm-linux-gnueabihf-strip "rootfs$1"
}

make_tables() {
	need_packages gcc-arm-linux-gnueabihf libc6-dev-armhf-cross
	CAROM_UNWIND_FOLDER=$(setting "$TABLES" CAROM_UNWIND_FOLDER)
	export CAROM_UNWIND_FOLDER
	IMAGE_ROOTFS=$PWD/rootfs PATH=$TOP/build:$PATH step "$TABLES" carom_unwind_tables
}

table_of() { readelf -n "rootfs$1" | awk '/Build ID/ { print $3 ".table" }'; }

@test "an image gets a table for each of its programs, in either style of debug file" {
	need_packages gcc-arm-linux-gnueabihf libc6-dev-armhf-cross
	packaged '/usr/bin/two words' '/usr/bin/.debug/two words' -g
	packaged /usr/lib/libx.so.1 /usr/lib/debug/usr/lib/libx.so.1.debug -g -shared -fPIC
	packaged /usr/bin/bare /usr/bin/.debug/bare
	packaged /usr/bin/absent /usr/bin/.debug/absent -g
	packaged /lib/modules/x.ko /lib/modules/.debug/x.ko -g -c
	rm rootfs/usr/bin/absent

	run -0 make_tables
	[ "${#lines[@]}" -eq 1 ]
	contains "$output" "NOTE: No unwind table for /usr/bin/bare" "no .debug_frame"
	folder=$(setting "$TABLES" CAROM_UNWIND_FOLDER)
	grep -qF "\"$folder\"" "$TOP/lib/tasks/images.h"
	[ "$(ls "rootfs$folder")" = "$({ table_of '/usr/bin/two words' && table_of /usr/lib/libx.so.1; } | sort)" ]
}

@test "an image with no debug files gets a warning that names the cause" {
	mkdir rootfs rootfs-dbg
	run -0 make_tables
	contains "$output" "WARNING: No unwind table" INHIBIT_PACKAGE_DEBUG_SPLIT
}

# words NUMBER...: each as four bytes, low first.
words() {
	local word
	for word; do
		printf %b "$(printf '\\x%02x' $((word & 255)) $((word >> 8 & 255)) $((word >> 16 & 255)) $((word >> 24)))"
	done
}

# One function, busy, whose second line ran 100,000 times.
write_profiles() {
	printf 'int busy(int x)\n{\n\treturn x * x + 1;\n}\n' >busy.c
	printf 'busy:200000:100000\n 2: 100000\n' >busy.llvm
	{
		words 0x67636461 2 0 0xaa000000 0 2 1
		printf '\0'
		words 5
		printf 'busy\0'
		words 0xac000000 0 1 100000 0 1 1 0 $((2 << 16)) 0 100000 0 0xae000000 0 0
	} >busy.gcc
}

# pgo_flags [:OVERRIDE]
pgo_flags() { echo "$(setting "$PGO" "CAROM_PGO_DEBUG_FLAGS${1:-}") $(setting "$PGO" "CAROM_PGO_USE_FLAGS${1:-}")"; }

@test "the class's flags make GCC and clang use a profile, and leave no build path behind" {
	need_packages gcc-arm-linux-gnueabihf clang-14
	write_profiles
	# shellcheck disable=SC2046 # words
	{
		"$ARM_CC" -O2 -S busy.c -o gcc.s -fdebug-prefix-map="$PWD"=. -fdump-ipa-afdo=counts \
			$(CAROM_PGO_FILE=$PWD/busy.gcc pgo_flags)
		clang-14 --target=arm-linux-gnueabihf -Werror -O2 -S -emit-llvm busy.c -o clang.ll \
			-fdebug-prefix-map="$PWD"=. $(CAROM_PGO_FILE=$PWD/busy.llvm pgo_flags :toolchain-clang)
	}
	contains "$(cat counts)" "count: 100000"
	contains "$(cat clang.ll)" '"function_entry_count", i64 100000' "debugInfoForProfiling: true"
	contains "$(cat gcc.s)" .debug_line
	lacks "$(cat gcc.s clang.ll)" "$PWD"
}

@test "the class has the flags that carom prints, and puts .gcda files beside the objects" {
	local step names name flags
	while read -r step names; do
		flags=$(for name in $names; do setting "$PGO" "CAROM_PGO_${name}_FLAGS"; done | xargs)
		[ "$flags" = "$(carom pgo --format gcda --print-flags "$step")" ]
	done <<-END
		record GCDA
		notes GCDA NOTES
		use GCDA GCDA_USE
	END
	[ "$(CAROM_PGO_FILE=p pgo_flags :toolchain-clang | xargs)" = "$(carom pgo --format llvm --print-flags use -o p)" ]
	mkdir -p profile/src build
	export CAROM_PROFILE=profile CAROM_PGO_FILE=$PWD/profile B=$PWD/build
	run -1 step "$PGO" carom_pgo_place
	contains "$output" "no folder of .gcda files"
	touch profile/src/main.gcda
	step "$PGO" carom_pgo_place
	[ -e build/src/main.gcda ]
	run -1 check_profile profile gcc
	contains "$output" CAROM_PGO_ROUTE
}

# check_profile FILE FORMAT
check_profile() { CAROM_PROFILE=$1 CAROM_PGO_FILE=$PWD/$1 CAROM_PGO_FORMAT=$2 step "$PGO" carom_pgo_check; }

@test "a profile that is empty or for the other compiler is refused, with the remedy" {
	write_profiles
	check_profile busy.gcc gcc
	check_profile busy.llvm llvm
	run -1 check_profile busy.llvm gcc
	contains "$output" busy.llvm "carom pgo --format gcc"
	run -1 check_profile busy.gcc llvm
	contains "$output" "carom pgo --format llvm"
	touch empty
	run -1 check_profile empty llvm
	contains "$output" "empty is empty"
}
