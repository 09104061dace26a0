#!/usr/bin/env bats
# The static programs and the module, on an unpatched kernel and a root with only BusyBox.

load board
# shellcheck source=boards/qemu/meter.sh
. "$TOP/boards/qemu/meter.sh"

STOCK=${CAROM_BOARD_KERNEL:-6.1}-stock

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	"$TOP/dev" package static
	tar -xf "$TOP"/build-packages/carom-static-*.tar.gz --strip-components=1
	put carom caromd
	install_irq_module root "$STOCK"
	for n in 0 1 2 3; do
		"$ARM_CC" -O2 -g -static -DWORK=loop$n "$WORKLOADS/spin.c" -o loop$n
		arm-linux-gnueabihf-strip -o root/usr/bin/loop$n loop$n
	done
	cat >script <<'END'
set -e
carom doctor --format json >before.json
insmod /usr/lib/imx6_pmu.ko
carom doctor --format json >after.json
printf '[sampling]\nrate = 250\ncpu_budget = none\n[service]\nuser = nobody\n' >/tmp/conf
caromd --config /tmp/conf --store /tmp/store 2>log &
daemon=$!
until carom status >/dev/null 2>&1; do usleep 20000; done
for cpu in 0 1 2 3; do taskset $((1 << cpu)) loop$cpu 0.8 & loops="$loops $!"; done
wait $loops
kill $daemon
wait $daemon
carom pack /tmp/store -o store
carom record -o /tmp/one -- loop0 0.1
carom report /tmp/one --by process --since '1970-01-01 00:00 +01:00' >report
carom events >events
END
	"$TOP/boards/qemu/run" --kernel "$STOCK" --put root --get out script
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

@test "static: the programs need no library, and come with their libraries' licences" {
	lacks "$(readelf -ld carom caromd)" INTERP
	lacks "$(readelf -ld carom caromd)" NEEDED
	contains "$(ls licences)" carom musl elfutils_ libiberty_ libzstd_ libpfm4_ LGPL-3
}

@test "static: doctor names the module, and finds the board patched once it is loaded" {
	[ "$(jq -r .verdict out/before.json)" = unpatched ]
	contains "$(jq -r .remedy out/before.json)" imx6_pmu
	[ "$(jq -r '.verdict + " " + .mode' out/after.json)" = "patched hardware" ]
	contains "$(cat out/events)" DCACHE_REFILL
}

@test "static: the service gets hardware samples and whole stacks on four cores" {
	[ "$(field '.event + " " + .mode' out/store)" = "cycles hardware" ]
	for cpu in 0 1 2 3; do
		carom report out/store --cpu $cpu --process loop$cpu --debug-dir loop$cpu --format folded >stacks
		holds "$(awk '{ sum += $NF } END { print sum }' stacks) > 150"
		holds "$(share "^loop$cpu;_start;.*;main;loop$cpu" stacks ";loop$cpu") == 100"
	done
}

@test "static: record and report work on the board itself" {
	contains "$(cat out/report)" 'mode: hardware' loop0
}
