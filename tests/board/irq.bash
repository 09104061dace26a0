# shellcheck shell=bash
# What the tests of the kernel patch share.

# shellcheck source=tools/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../tools/common.sh"
# shellcheck source=boards/qemu/meter.sh
. "$TOP/boards/qemu/meter.sh"

KERNEL=${CAROM_BOARD_KERNEL:-6.1}
OUT=$BATS_TEST_TMPDIR/out

# on_board OPTION...: run standard input on the board, with pmu-meter, $PMU and $CPUS at hand.
on_board() {
	{
		echo 'set -e; PMU=/sys/bus/event_source/devices/armv7_cortex_a9'
		echo 'CPUS=/sys/devices/system/cpu'
		echo "${FIRST_COMMAND:-}"
		# shellcheck disable=SC2016 # the board expands it
		echo 'cat $PMU/shared_irq $PMU/cpus 2>/dev/null | xargs >state'
		cat
	} >"$BATS_TEST_TMPDIR/script"
	"$TOP/boards/qemu/run" --kernel "$KERNEL" --clock lockstep=1000 \
		--put "$BATS_FILE_TMPDIR/root" "$@" --get "$OUT" "$BATS_TEST_TMPDIR/script"
}

# on_stock_board OPTION...: the same without the patch, and with /usr/lib/imx6_pmu.ko.
on_stock_board() {
	install_irq_module "$BATS_TEST_TMPDIR/module" "$KERNEL-stock"
	on_board --kernel "$KERNEL-stock" --put "$BATS_TEST_TMPDIR/module" "$@"
}

# in_mode follow|bounce|module OPTION...
in_mode() {
	if [ "$1" = module ]; then
		FIRST_COMMAND='insmod /usr/lib/imx6_pmu.ko' on_stock_board "${@:2}"
	else
		on_board --append "arm_pmu.shared_irq=$1" "${@:2}"
	fi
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

# fully_sampled_cores [MAY_MISS]: a short run may miss the one overflow that falls as the event is disabled.
fully_sampled_cores() { cores_where "expected >= 20 && samples >= 0.995 * expected - ${1:-1}"; }

kernel_said() { grep -q -- "$1" "$OUT/dmesg.log"; }

kernel_is_quiet() {
	[ -s "$OUT/dmesg.log" ] && ! grep -E 'WARNING|BUG|nobody cared|stall' "$OUT/dmesg.log"
}

# Each core that Linux lets go is given the interrupt, by being the only one sampled, and is then
# unplugged and brought back while the others are sampled. Linux keeps CPU 0 of an i.MX6.
survives_hotplug() {
	in_mode "$1" <<-'END'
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
	pmu_was "${1/module/follow} 0-3"
	kernel_is_quiet
	local unplugged may_miss=1
	# That kernel misses some periods at hot-plug even with an interrupt for each core (--dtb ideal).
	[[ $KERNEL != *-rt ]] || may_miss=10
	unplugged=$(grep -c '^unplugged' "$OUT/script.log")
	[ "$unplugged" -ge 3 ]
	[ "$(fully_sampled_cores $may_miss)" -eq $((4 * unplugged + 4)) ]
}

catches_stuck_line() {
	in_mode "$1" --cpus 2 --pmu stuck@2 <<-'END'
		usleep $(awk '{ print int((1.98 - $1) * 1e6) }' /proc/uptime)
		pmu-meter 2000000000 500 idle busy
	END
	kernel_said "nobody cared"
	kernel_said "Disabling IRQ"
}

is_throttled() {
	in_mode "$1" <<-'END'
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
