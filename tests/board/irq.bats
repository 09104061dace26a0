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

@test "follow meets the accuracy thresholds" {
	"$TOP/boards/qemu/accuracy" --kernel "$KERNEL" --mode follow --short
}

@test "without the patch, only CPU 0 can be sampled" {
	run on_board --kernel "$KERNEL-stock" <<<'pmu-meter 100000 5 busy busy'
	[ "$status" -eq 1 ]
	[[ $output == *"CPU 1: perf_event_open: No such file or directory"* ]]
}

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

# Each core that Linux lets go is given the interrupt, by being the only one sampled, and is then
# unplugged and brought back while the others are sampled. Linux keeps CPU 0 of an i.MX6.
survives_hotplug() {
	on_board --append "arm_pmu.shared_irq=$1" <<-'END'
		irq=$(awk -F: '/arm-pmu/ { print $1 + 0 }' /proc/interrupts)
		for online in $CPUS/cpu[0-3]/online; do
			cpu=$(echo $online | tr -dc 0-3)
			roles() { for i in 0 1 2 3; do [ $i = $cpu ] && echo $1 || echo $2; done; }
			pmu-meter 100000 3 $(roles busy -)
			[ "$(cat /proc/irq/$irq/effective_affinity_list)" = $cpu ]
			echo 0 >$online
			pmu-meter 100000 30 $(roles - busy) &
			usleep 5000
			echo 1 >$online
			echo 0 >$online
			echo 1 >$online
			wait $!
			echo "unplugged $cpu"
		done
		pmu-meter 100000 10 busy busy busy busy
	END
	pmu_was "$1 0-3"
	kernel_is_quiet
	local unplugged
	unplugged=$(grep -c '^unplugged' "$OUT/script.log")
	[ "$unplugged" -ge 3 ]
	[ "$(fully_sampled_cores)" -eq $((4 * unplugged + 4)) ]
}

@test "follow survives hot-plug of each core" { survives_hotplug follow; }

@test "bounce survives hot-plug of each core" { survives_hotplug bounce; }

catches_stuck_line() {
	on_board --append "arm_pmu.shared_irq=$1" --cpus 2 --pmu stuck@2 <<-'END'
		usleep $(awk '{ print int((1.98 - $1) * 1e6) }' /proc/uptime)
		pmu-meter 2000000000 500 idle busy
	END
	kernel_said "nobody cared"
	kernel_said "Disabling IRQ"
}

@test "follow leaves a stuck line to the spurious-interrupt detector" { catches_stuck_line follow; }

@test "bounce leaves a stuck line to the spurious-interrupt detector" { catches_stuck_line bounce; }

is_throttled() {
	on_board --append "arm_pmu.shared_irq=$1" <<-'END'
		cd /proc/sys/kernel
		echo 1000 >perf_event_max_sample_rate
		pmu-meter 100000 40 busy busy busy busy

		# No handler fits into 1% of 10 microseconds, so the kernel must lower the rate.
		echo 100000 >perf_event_max_sample_rate
		echo 1 >perf_cpu_time_max_percent
		pmu-meter 100000 10 busy busy busy busy >/dev/null
		[ "$(cat perf_event_max_sample_rate)" -lt 100000 ]
	END
	[ "$(cores_where 'throttles >= 3 && samples >= 30 && samples < expected / 2')" -eq 4 ]
	kernel_said "interrupt took too long"
}

@test "follow keeps the sample-rate throttle working" { is_throttled follow; }

@test "bounce keeps the sample-rate throttle working" { is_throttled bounce; }

@test "with cores that really run in parallel, every core is sampled and nothing warns" {
	on_board --clock mttcg <<<'pmu-meter 1000000 300 busy busy busy busy'
	kernel_is_quiet
	[ "$(cores_where 'samples >= 10')" -eq 4 ]
}
