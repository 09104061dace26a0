# shellcheck shell=bash
# What the tests of the kernel patch share.

# shellcheck source=tools/common.sh
. "$BATS_TEST_DIRNAME/../../tools/common.sh"
# shellcheck source=boards/qemu/meter.sh
. "$TOP/boards/qemu/meter.sh"

KERNEL=${CAROM_BOARD_KERNEL:-6.1}
OUT=$BATS_TEST_TMPDIR/out

# on_board OPTION...: run standard input on the board, with pmu-meter, $PMU and $CPUS at hand.
on_board() {
	{
		echo 'set -e; PMU=/sys/bus/event_source/devices/armv7_cortex_a9'
		echo 'CPUS=/sys/devices/system/cpu'
		# shellcheck disable=SC2016 # the board expands it
		echo 'cat $PMU/shared_irq $PMU/cpus 2>/dev/null | xargs >state'
		cat
	} >"$BATS_TEST_TMPDIR/script"
	"$TOP/boards/qemu/run" --kernel "$KERNEL" --clock lockstep=1000 \
		--put "$BATS_FILE_TMPDIR/root" "$@" --get "$OUT" "$BATS_TEST_TMPDIR/script"
}

# pmu_was STATE: the last board had that mode and those supported CPUs.
pmu_was() { diff - "$OUT/state" <<<"$1"; }

# boots_as STATE OPTION...
boots_as() { on_board "${@:2}" <<<true && pmu_was "$1"; }

# cores_where CONDITION: count the lines of pmu-meter for which that awk expression holds.
cores_where() {
	tr '=' ' ' <"$OUT/script.log" | awk '
		$1 == "cpu" {
			for (i = 1; i < NF; i += 2) field[$i] = $(i + 1)
			samples = field["samples"]; expected = field["expected"]
			throttles = field["throttles"]
			if ('"$1"') count++
		}
		END { print count + 0 }'
}

# A short run may miss the one overflow that falls as the event is disabled.
fully_sampled_cores() { cores_where 'expected >= 20 && samples >= 0.995 * expected - 1'; }

kernel_said() { grep -q -- "$1" "$OUT/dmesg.log"; }

kernel_is_quiet() {
	[ -s "$OUT/dmesg.log" ] && ! grep -E 'WARNING|BUG|nobody cared|stall' "$OUT/dmesg.log"
}
