#!/usr/bin/env bats
# The kernel patch, on the emulated board. CAROM_BOARD_KERNEL picks the kernel.

setup_file() {
	load irq
	"$TOP/boards/qemu/run" --kernel "$KERNEL" --prepare
	install_meter "$BATS_FILE_TMPDIR/root" "$KERNEL"
}

setup() {
	load irq
	unset DEBUGINFOD_URLS
}

@test "arm_pmu.shared_irq=off supports CPU 0 alone; an unknown mode is reported and ignored" {
	boots_as "off 0" --cpus 2 --append "arm_pmu.shared_irq=off arm_pmu.shared_irq=sideways"
	kernel_said "ignoring unknown arm_pmu.shared_irq=sideways"
}

@test "it stays off on another SoC, with one core, and with a line for each core" {
	boots_as "off 0" --dtb foreign
	boots_as "off 0" --cpus 1
	boots_as "off 0-3" --dtb ideal
}

# bats test_tags=timing
@test "follow meets the accuracy thresholds" {
	"$TOP/boards/qemu/accuracy" --kernel "$KERNEL" --mode follow --short
}

@test "without the patch, only CPU 0 can be sampled" {
	run on_board --kernel "$KERNEL-stock" <<<'pmu-meter 100000 5 busy busy'
	[ "$status" -eq 1 ]
	[[ $output == *"CPU 1: perf_event_open: No such file or directory"* ]]
}

# bats test_tags=timing
@test "without the patch, sampling every core ends in 'nobody cared'" {
	on_board --kernel "$KERNEL-stock" --dtb dummy <<<'pmu-meter 4000000 100 busy busy busy busy'
	kernel_said "nobody cared"
	[ "$(fully_sampled_cores)" -eq 0 ]
}

@test "with the patch, the same load is sampled on every core" {
	on_board <<<'pmu-meter 4000000 100 busy busy busy busy'
	pmu_was "follow 0-3"
	kernel_is_quiet
	[ "$(fully_sampled_cores)" -eq 4 ]
}

@test "follow survives hot-plug of each core" { survives_hotplug follow; }

@test "bounce survives hot-plug of each core" { survives_hotplug bounce; }

@test "follow leaves a stuck line to the spurious-interrupt detector" { catches_stuck_line follow; }

@test "bounce leaves a stuck line to the spurious-interrupt detector" { catches_stuck_line bounce; }

# bats test_tags=timing
@test "follow keeps the sample-rate throttle working" { is_throttled follow; }

# bats test_tags=timing
@test "bounce keeps the sample-rate throttle working" { is_throttled bounce; }

@test "with cores that really run in parallel, every core is sampled and nothing warns" {
	on_board --clock mttcg <<<'pmu-meter 1000000 300 busy busy busy busy'
	kernel_is_quiet
	[ "$(cores_where 'samples >= 10')" -eq 4 ]
}
