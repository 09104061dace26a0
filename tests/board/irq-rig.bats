#!/usr/bin/env bats
# The emulated board itself: other tests rely on its faults and on its reports of failure.

setup_file() {
	load irq
	"$TOP/boards/qemu/run" --kernel "$KERNEL" --prepare
	install_meter "$BATS_FILE_TMPDIR/root" "$KERNEL"
}

setup() {
	load irq
	unset DEBUGINFOD_URLS
	cd "$BATS_TEST_TMPDIR" || return
}

@test "files go in and come back, with the script's output and status" {
	mkdir -p first/lib second/usr/lib
	echo old >first/lib/data
	head -c 4M /dev/urandom >second/usr/lib/data
	run on_board --put first --put second <<<'cp /lib/data .; sleep 99 & echo said >&2; exit 7'
	[ "$status" -eq 7 ]
	[ "$output" = said ]
	cmp second/usr/lib/data "$OUT/data"
}

@test "a run repeats exactly, whatever the files' dates, and another seed gives another" {
	local look='cat /proc/self/maps /proc/timer_list /proc/sys/kernel/random/boot_id' first
	mkdir files
	touch -d 2001-02-03 files/one
	first=$(on_board --put files <<<"$look")
	touch files/one
	[ "$(on_board --put files <<<"$look")" = "$first" ]
	[ "$(CAROM_BOARD_SEED=$((${CAROM_BOARD_SEED:-1} + 1)) on_board --put files <<<"$look")" != "$first" ]
}

@test "a panic is an error" {
	run on_board --append rdinit=/missing <<<true
	[ "$status" -eq 125 ]
	[[ $output == *"the kernel panicked"* ]]
}

@test "a hang is an error" {
	run on_board --timeout 2 <<<'while :; do :; done'
	[ "$status" -eq 124 ]
	[[ $output == *"still running after 2 s"* ]]
}

@test "a power cut keeps what reached the card, and nothing else" {
	truncate -s 16M card
	on_board --card card --power-cut 3 <<-'END'
		exec 3>/dev/mmcblk0
		printf synced >&3
		sync
		printf cached >&3
		sleep 9
	END
	[ "$(head -c 12 card | tr -d '\0')" = synced ]
}

@test "one overflow is lost, until the event is armed again" {
	on_board --pmu lose=2@0 <<<'for _ in 1 2; do pmu-meter 100000 5 busy busy busy busy; done'
	[ "$(cores_where 'samples == 0')" -eq 1 ]
	[ "$(fully_sampled_cores)" -eq 7 ]
}

@test "a core falls silent for good at the chosen time" {
	on_board --pmu mute=2@5 <<<'for _ in 1 2 3; do pmu-meter 100000 5 - busy busy; sleep 5; done'
	[ "$(cores_where 'samples == 0')" -eq 2 ]
	[ "$(fully_sampled_cores)" -eq 4 ]
}
