# shellcheck shell=bash
# The field image: Debian's stripped armhf programs, with work for each. /usr/bin/field runs them.

# shellcheck source=tests/board/board.bash
. "$(dirname "${BASH_SOURCE[0]}")/board.bash"

FIELD=$WORKLOADS/field
MULTIARCH=usr/lib/arm-linux-gnueabihf

field_packages() {
	armhf_root field python3 perl sqlite3 openssl libjpeg-turbo-progs ripgrep fzf nodejs luajit \
		qtdeclarative5-dev qml-module-qtqml musl-dev make gcc libc6-dev libc6-dbg python3-dbg
}

build_hmi() {
	local module flags=()
	for module in Core Gui Qml; do
		flags+=(-I"$1/usr/include/arm-linux-gnueabihf/qt5/Qt$module" "$1/$MULTIARCH/libQt5$module.so")
	done
	arm-linux-gnueabihf-g++ -O2 -g -fPIC -I"$1/usr/include/arm-linux-gnueabihf/qt5" "$SOURCES/workloads/field/hmi.cpp" \
		"${flags[@]}" -Wl,--allow-shlib-undefined -o debug/hmi 2>/dev/null
}

build_musl_lua() {
	local musl=$1/usr/lib/arm-linux-musleabihf
	"$WORKLOADS/lua.sh" debug/lua-musl "$ARM_CC" -O2 -g -nostdinc -nostartfiles -L"$musl" \
		-isystem "$1/usr/include/arm-linux-musleabihf" "$musl"/{Scrt1,crti,crtn}.o \
		-Wl,--dynamic-linker=/lib/ld-musl-armhf.so.1
}

# Its own two programs, unstripped.
build_field_programs() {
	need_packages g++-arm-linux-gnueabihf
	mkdir debug
	build_hmi "$1"
	build_musl_lua "$1"
}

field_debug_files() {
	echo "$(built field-programs "$FIELD/hmi.cpp $WORKLOADS/lua.sh" build_field_programs "$(field_packages)")/debug"
}

assemble_field() {
	local program gcc=usr/lib/gcc/arm-linux-gnueabihf/12
	copy_programs "$1" usr/bin/{python3,perl,sqlite3,openssl,cjpeg,djpeg,rg,fzf,node,luajit,make,gcc,as} \
		$gcc/cc1 "$MULTIARCH"/{libQt5{Gui,Qml}.so.5,qt5/qml/QtQml/libqmlplugin.so} usr/lib/ld-musl-armhf.so.1
	tar -C "$1" -c --exclude={test,'config-*','*.cpython-311d-*'} usr/lib/python3.11 usr/share/nodejs \
		$gcc/include "$MULTIARCH/qt5/qml/QtQml/qmldir" | tar -x
	tar -C "$1" -c --exclude={qt5,'python*',linux-musleabihf,GL,X11,vulkan,node} usr/include | tar -x
	for program in hmi lua-musl; do arm-linux-gnueabihf-strip "$2/$program" -o usr/bin/$program; done
	mkdir -p field/lua
	cp "$FIELD"/{*.{py,pl,lua,js,sql},build.mk} field
	cp "$(debian_source lua5.4)"/src/*.[ch] field/lua
	echo '#define DEB_HOST_MULTIARCH "any"' >field/lua/lua5.4-deb-multiarch.h
	cp "$FIELD/field" usr/bin
}

field_root() { built field "$(echo "$FIELD"/*)" assemble_field "$(field_packages)" "$(field_debug_files)"; }

# on_field [OPTION...] <<SCRIPT: as on_board.
on_field() { { echo 'field prepare' && cat; } | on_board --memory 1024 --put "$(field_root)" "$@"; }

# field_report ARGUMENT...: with the stripped files alone.
field_report() { board_report --sysroot "$(field_root)" "$@"; }
