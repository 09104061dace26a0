# shellcheck shell=bash
# The tools that measure sampling on the board. Needs common.sh.

# install_meter FOLDER KERNEL: fill FOLDER, for --put, with pmu-meter and that kernel's spin.ko.
install_meter() {
	local module
	need_packages gcc-arm-linux-gnueabihf libc6-dev-armhf-cross
	module=$("$TOP/boards/qemu/run" --kernel "$2" --print module)
	install -D -m 644 "$module" "$1/usr/lib/spin.ko"
	mkdir -p "$1/usr/bin"
	arm-linux-gnueabihf-gcc -std=gnu11 -O2 -Wall -Wextra -Werror -static -pthread \
		-o "$1/usr/bin/pmu-meter" "$TOP/boards/qemu/guest/pmu-meter.c"
}

# install_irq_module FOLDER KERNEL: add that kernel's imx6_pmu.ko.
install_irq_module() {
	local module
	module=$("$TOP/boards/qemu/run" --kernel "$2" --print irq-module)
	install -D -m 644 "$module" "$1/usr/lib/imx6_pmu.ko"
}
