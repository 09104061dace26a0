#!/usr/bin/env bats
# ./dev board kernels: sampling, hot-plug and suspend together, under the kernel's lock checker.

setup_file() {
	load ../irq
	"$TOP/boards/qemu/run" --kernel "$KERNEL" --prepare
	install_meter "$BATS_FILE_TMPDIR/root" "$KERNEL"
}

setup() {
	load ../irq
	unset DEBUGINFOD_URLS
}

survives_suspend() {
	grep -q ^CONFIG_PROVE_LOCKING=y "$("$TOP/boards/qemu/run" --kernel "$KERNEL" --print config)" ||
		skip "$KERNEL has no lock checker and no suspend"
	in_mode "$1" <<-'END'
		echo 0 >/sys/module/suspend/parameters/pm_test_delay
		for level in devices processors core; do
			echo $level >/sys/power/pm_test
			pmu-meter 300000 40 bursty busy bursty idle >/dev/null &
			usleep 15000
			echo mem >/sys/power/state
			wait $!
			pmu-meter 1000000 25 busy busy busy busy
		done
		grep -q 'debug_locks: *1' /proc/lockdep_stats
	END
	kernel_said 'suspend exit'
	kernel_is_quiet
	[ "$(fully_sampled_cores)" -eq 12 ]
}

@test "follow samples every core after a suspend" { survives_suspend follow; }

@test "bounce samples every core after a suspend" { survives_suspend bounce; }

@test "the module samples every core after a suspend" { survives_suspend module; }
