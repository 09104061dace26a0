#!/usr/bin/env bats
# kpatch/module, on a kernel without the patch. Tests tagged "slow" are left to "./dev board kernels".

setup_file() {
	load irq
	"$TOP/boards/qemu/run" --kernel "$KERNEL-stock" --prepare
	install_meter "$BATS_FILE_TMPDIR/root" "$KERNEL-stock"
}

setup() {
	load irq
	unset DEBUGINFOD_URLS
}

# loads_while_sampling MODE
loads_while_sampling() {
	on_stock_board <<-END
		pmu-meter 200000 60 busy &
		usleep 10000
		taskset 2 insmod /usr/lib/imx6_pmu.ko mode=$1
		kill -0 \$!
		wait \$!
		pmu-meter 1000000 30 busy busy busy busy
		rmmod imx6_pmu 2>/dev/null && exit 1
		cat \$PMU/shared_irq \$PMU/cpus | xargs >state
	END
	pmu_was "$1 0-3"
	kernel_is_quiet
	[ "$(fully_sampled_cores)" -eq 5 ]
}

@test "module: loading it costs a running event no sample, and it then stays" {
	loads_while_sampling follow
}

# bats test_tags=slow
@test "module: the same holds for bounce" { loads_while_sampling bounce; }

# refuses REASON OPTION...
refuses() {
	on_stock_board "${@:2}" <<-END
		insmod /usr/lib/imx6_pmu.ko ${PARAMETER:-} 2>/dev/null && exit 1
		[ ! -e /sys/module/imx6_pmu ]
	END
	kernel_said "imx6_pmu: not loaded: .*$1"
	kernel_is_quiet
}

@test "module: it refuses another SoC and other wiring, and says why" {
	refuses 'no i.MX6' --dtb foreign
	refuses 'SPI 94 alone' --dtb ideal
}

# bats test_tags=slow
@test "module: it refuses one core, a missing PMU and a wrong mode, and says why" {
	refuses 'only one core' --cpus 1
	refuses 'no Cortex-A9 PMU' --dtb nopmu
	PARAMETER=mode=off refuses 'follow or bounce'
}

@test "module: it refuses a patched kernel, even if it was built for the same one without the patch" {
	refuses 'has the patch' --kernel "$KERNEL" --append arm_pmu.shared_irq=off
}

# bats test_tags=timing
@test "module: it meets the accuracy thresholds" {
	"$TOP/boards/qemu/accuracy" --kernel "$KERNEL" --mode module --short
}

@test "module: it survives hot-plug of each core" { survives_hotplug module; }

# bats test_tags=slow
@test "module: it leaves a stuck line to the spurious-interrupt detector" { catches_stuck_line module; }

# bats test_tags=timing,slow
@test "module: it keeps the sample-rate throttle working" { is_throttled module; }
