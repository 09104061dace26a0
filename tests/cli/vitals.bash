# shellcheck shell=bash
# An invented history with vital signs. Needs helpers.bash.

export TZ=UTC

# 2026-03-03 03:00:00 UTC
NIGHT=1772506800

# An hour in which only "leak" loses memory for good. At 03:30 the chip is hot and slow for 10 s.
an_hour() {
	awk -v night=$NIGHT -v board="${1:-imx6}" 'BEGIN {
		for (i = 0; i < 360; i++) {
			printf "%s 1 - %d %d 10 player=8 leak=1 @total=512 @available=%d", board, night + 10 * i, 100 + 10 * i, i == 100 ? 20 : 400
			printf " @mhz=%d @celsius=%s", i == 180 ? 396 : 996, i == 180 ? 95.5 : 50
			printf " @ddr=%d @written=100 @requests=%d @hits=%d", i % 2 ? 300 : 500, i % 2 ? 1 : 9, i % 2 ? 1 : 4
			printf " @starter:10=%d", i < 60 ? 20480 + 1024 * i : 81920
			printf " @collector:11=%d", 30720 + i % 50 * 400
			printf " @spiky:12=%d", i % 7 == 3 ? 25600 : 10240
			printf " @player:13=9000 @\033[31m</script>:14=8000 @leak:15=%d\n", 1024 + 8 * i + (i % 90 == 0) * 1024
		}
	}'
}

build_write_load() {
	gcc -D_GNU_SOURCE -I"$TOP/lib" "$TOP/tests/cli/programs/write_load.c" "$TOP/build/libcarom.a" \
		-lzstd -lelf -o "$BATS_FILE_TMPDIR/write_load"
}

write_load() { "$BATS_FILE_TMPDIR/write_load" "$@"; }
