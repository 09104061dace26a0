# shellcheck shell=bash
# Snapshots of the field image's programs, taken on the board. Needs tests/board/field.bash and
# snapshots.sh.

# The board's files in one tree, with the debug files of its own programs beside them.
link_field_files() {
	local program
	cp -a -s "$1"/usr "$1"/field .
	cp -a -s -n "$2"/usr .
	ln -s usr/lib lib
	ln -s "$(armhf_root busybox busybox-static)/usr/bin/busybox" usr/bin
	for program in "$3"/*; do ln -s "$program" "usr/bin/${program##*/}.debug"; done
}

field_files() { built field-files "" link_field_files "$(field_root)" "$(board_libraries)" "$(field_debug_files)"; }

capture_field() {
	local libraries
	libraries=$(armhf_sysroot)/usr/lib/arm-linux-gnueabihf
	"$ARM_CC" "${TOOL_FLAGS[@]}" -D_TIME_BITS=64 --sysroot="$(armhf_sysroot)" "$BENCH/sample.c" \
		"$TOP/build-armhf/libcarom.a" -L"$libraries" -Wl,-rpath-link="$libraries" -lelf -lzstd -lpfm -linih -o sample
	put sample
	on_field <<'END'
for name in $(field list); do
	mkdir /out/$name && cd /out/$name
	sample field $name >/dev/null
done
END
	sed -i "s| /| $1/|" out/*/*/maps
	# A process that was sampled in its exec has no code yet.
	grep -L / out/*/*/maps | xargs -r dirname | xargs -r rm -r
}

# Prints a folder with PROGRAM/PROCESS/{samples,maps}.
field_snapshots() { echo "$(built field-snapshots "$BENCH/sample.c" capture_field "$(field_files)")/out"; }
