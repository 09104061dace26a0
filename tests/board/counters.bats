#!/usr/bin/env bats
# Counters of 32-bit ARM programs: read on the board, and converted there or on the host.

load board
load ../counters

setup_file() { need_compilers; }

# arm_service NAME: the folder of that build.
arm_service() {
	# shellcheck disable=SC2046 # a command line
	case $1 in
	ir14) service $(arm_clang 14) -fprofile-generate -no-pie ;;
	ir19) service $(arm_clang 19) -fprofile-generate ;;
	front14) service $(arm_clang 14) -fprofile-instr-generate -fcoverage-mapping ;;
	front19) service $(arm_clang 19) -fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc ;;
	continuous) service $(arm_clang 19) -fprofile-instr-generate -mllvm -runtime-counter-relocation ;;
	gcc) service "$ARM_CC" -fprofile-generate -ftest-coverage ;;
	esac
}

# install_services NAME...: each in /opt/NAME.
install_services() {
	for name; do
		mkdir -p "root/opt/$name"
		cp "$(arm_service "$name")"/{service,libcounted.so} "root/opt/$name"
	done
}

# with_services <<SCRIPT: it may use talk.sh, and "serve NAME", which leaves the ID in $pid.
with_services() {
	{
		cat "$COUNTED/talk.sh" - <<'END'
serve() {
	pipes /tmp/$1
	LLVM_PROFILE_FILE=/out/$1.own/${PATTERN:-%m}.profraw GCOV_PREFIX=/out/$1.own GCOV_PREFIX_STRIP=99 \
		/opt/$1/service /tmp/$1 &
	pid=$!
	await /tmp/$1 >/dev/null
}
END
		cat
	} | on_board
}

@test "board: a harvest and a core file give what the runtime writes, for clang 14, 19 and GCC" {
	install_services ir14 ir19 front14 front19 continuous gcc
	with_services <<'END'
for name in ir14 ir19 front14 front19 gcc; do
	serve $name
	ask /tmp/$name work 1000
	ask /tmp/$name threads 50
	carom counters --pid $pid -o $name
	kill $pid
	wait $pid
done
PATTERN=%c%m serve continuous
ask /tmp/continuous work 1000
carom counters --pid $pid --format text -o continuous

ulimit -c unlimited
for name in ir19 gcc; do
	echo /out/$name.core >/proc/sys/kernel/core_pattern
	echo 0 >/proc/sys/kernel/core_uses_pid
	serve $name
	ask /tmp/$name work 1200
	tell /tmp/$name crash
	wait $pid || true
done
END
	for name in ir14 ir19 front14 front19; do same_profile "${name: -2}" out/$name out/$name.own/*; done
	contains "$(profile_text 14 out/ir14)" add:720 twice:360 17:298
	[ "$(calls handle out/front19) $(calls handle out/continuous)" = "1200 1000" ]
	diff -r out/gcc.own out/gcc

	carom counters --core out/ir19.core --sysroot root -o core.profraw
	contains "$(profile_text 19 core.profraw)" add:720 twice:360 library_step
	carom counters --core out/gcc.core --sysroot root -o core
	[ "$(gcov_calls handle core "$(arm_service gcc)" arm-linux-gnueabihf-gcov)" = 1200 ]
}

@test "board: no reading of a counter that passes 2^32 is torn, and an impossible one is left out" {
	install_services ir19
	with_services <<'END'
serve ir19
ask /tmp/ir19 carry 100
for _ in $(seq 200); do
	count=$(carom counters --pid $pid --format text -o - 2>/dev/null | grep -A6 '^victim$' | tail -n 1)
	[ -n "$count" ]
	echo $count >>readings
	[ $count != $((4294967296 + 100)) ] || break
done
kill -9 $pid
serve ir19
ask /tmp/ir19 work 1000
ask /tmp/ir19 plant
carom counters --pid $pid -o planted 2>said
END
	sort -nc out/readings
	holds "$(head -n 1 out/readings) >= 2^32 - 100 && $(head -n 1 out/readings) < 2^32"
	holds "$(tail -n 1 out/readings) == 2^32 + 100 && $(wc -l <out/readings) > 3"
	contains "$(cat out/said)" "victim in /opt/ir19/service has impossible counts"
	lacks "$(profile_text 19 out/planted 2>&1)" victim
	[ "$(calls twice out/planted)" = 300 ]
}

@test "board: caromd harvests stripped units, and the host converts and joins them" {
	for name in front19 gcc ir14; do
		split_symbols "$(arm_service $name)" root/opt/$name arm-linux-gnueabihf-
		mv root/opt/$name.debug .
	done
	mkdir -p root/etc/carom
	printf '%s\n' '[sampling]' 'rate = 1000' 'cpu_budget = none' '[counters]' 'units = front19, gcc.service' \
		>root/etc/carom/caromd.conf
	with_services <<'END'
mkdir /tmp/units
mount -t cgroup2 none /tmp/units
for name in front19 gcc ir14; do
	serve $name
	mkdir /tmp/units/$name.service
	echo $pid >/tmp/units/$name.service/cgroup.procs
	ask /tmp/$name work 1000
done
caromd --store /out/store &
daemon=$!
until_ready
carom mark load
for name in front19 gcc ir14; do ask /tmp/$name work 200; done
ask /tmp/front19 spin 10
carom mark after
kill $daemon
wait $daemon
END
	symbols=(--sysroot root --debug-dir front19.debug --debug-dir gcc.debug)
	run -0 carom counters out/store "${symbols[@]}" --format profraw -o total
	lacks "$output" ir14
	carom counters out/store "${symbols[@]}" --unit front19 --phase load -o load
	[ "$(calls handle total) $(calls handle load)" = "1200 200" ]
	carom counters out/store --unit gcc -o gcda
	[ "$(gcov_calls handle gcda "$(arm_service gcc)" arm-linux-gnueabihf-gcov)" = 1200 ]

	# A cycle is an instruction here, and a round of busy() has between 4 and 30 of them.
	board_json '.counters.unit == "cycles" and (.rows[] | select(.name == "busy") |
		.calls == 10 and .self_per_call > 4e6 and .self_per_call < 3e7)' \
		store "${symbols[@]}" --counters out/store --unit front19 --phase load
}
