#!/usr/bin/env bats
# "carom merge" and "carom pack", and progress on a terminal.

load ../helpers
load stores

# by WHAT REPORT_ARGUMENT...: "name=samples" for each row.
by() { field '[.rows[] | "\(.name)=\(.self)"] | sort | join(" ")' --by "$@"; }

make_boards() {
	make_store a '@ board=left boot=1 phase=idle lost=3' 'ui;main;draw 1' 'db;main;query 2' '@ phase=busy' 'ui;main;draw 4'
	make_store b '@ board=right boot=2 start=100' 'ui;main;draw 8' '@ expired=1'
}

@test "a merged store reports as its inputs do together, by board, period and phase" {
	make_boards
	run -0 carom merge a b -o fleet
	contains "$output" 'wrote 15 samples' '2 stores' '2 boards'
	diff <(field 'del(.source)' a b --tree) <(field 'del(.source)' fleet --tree)
	[ "$(by board fleet)" = 'left=7 right=8' ]
	[ "$(by phase fleet --board left)" = 'busy=4 idle=3' ]
	[ "$(by board fleet --since '2026-03-01 00:00:10')" = 'left=4 right=8' ]
	carom merge fleet --process ui --until '2026-03-01 00:01' -o fleet2
	[ "$(by function fleet2)" = 'draw=5 main=0' ]
}

@test "boards with one host name are noticed, and can be named after their stores" {
	mkdir -p in/{10.0.0.7,10.0.1.7}
	make_store in/10.0.0.7/carom.data '@ board=imx6 boot=1' 'p;f 1'
	make_store in/10.0.1.7/carom.data '@ board=imx6 boot=2' 'p;f 2'
	run -0 carom merge in/*/carom.data -o fleet
	contains "$output" "different boards, both named 'imx6'" --name-boards
	run -0 carom merge in/*/carom.data/ --name-boards --board imx6 -o fleet
	lacks "$output" 'different boards'
	[ "$(by board fleet)" = '10.0.0.7=1 10.0.1.7=2' ]
	[ "$(by board fleet.old)" = 'imx6=3' ]
	carom pack in/10.0.0.7/carom.data -o in/till1.carom
	carom pack in/10.0.1.7/carom.data -o in/till11.carom
	carom merge in/*.carom --name-boards -o tills
	[ "$(by board tills)" = 'till11=2 till1=1' ]
	carom merge in/till1.carom --name-boards --append -o tills
	[ "$(by board tills)" = 'till11=2 till1=1' ]
}

@test "what is given twice counts once, also with --append; so does a rolled-up copy" {
	make_boards
	carom pack a --phase idle -o early.carom
	carom merge early.carom -o fleet
	run -0 carom merge a b b --append -o fleet
	contains "$output" '3 intervals were given twice'
	[ "$(by board fleet)" = 'left=7 right=8' ]
	[ ! -e fleet.old ]
	carom merge b b --keep-duplicates -o twice
	[ "$(by board twice)" = 'right=16' ]
	make_store fine '@' 'ui;draw 1' '@' 'ui;draw 2' 'backup;zip 50' '@' 'ui;draw 4' '@' 'ui;draw 8'
	make_store rolled '@ seconds=40' 'ui;draw 15' 'backup;zip 50'
	carom merge fine --until '2026-03-01 00:00:20' -o both
	run -0 carom merge rolled --since '2026-03-01 00:00:20' -o both --append
	contains "$output" 'wrote 12 samples' 'overlaps what an earlier store holds'
	carom pack fine --process ui -o ui.carom
	carom pack fine --process backup -o backup.carom
	for stores in both 'fine rolled' 'rolled fine' 'fine fine' 'ui.carom rolled' 'ui.carom backup.carom fine'; do
		# shellcheck disable=SC2086 # split on purpose
		[[ $(by process $stores) = 'backup=50 ui=15' && $(field .seconds $stores) = 40 ]]
	done
}

@test "1,000 stores merge with 64 descriptors and 16 MiB of data" {
	many_stacks 100 >stacks
	awk '{ lines = lines $0 "\n" } END { for (i = 1; i <= 1000; i++) printf "> s%d\n@ board=b%d boot=%d%s", i, i, i, substr(lines, 2) }' \
		stacks | make_stores
	prlimit --nofile=64 --data=$((16 << 20)) "$CAROM" merge s[0-9]* -o fleet
	[ "$(field '[(.rows | length), (.rows | map(.self) | unique[])] | join(" ")' fleet --by board)" = \
		"1000 $(awk '{ sum += $2 } END { print sum }' stacks)" ]
}

@test "a merge that cannot be done changes nothing" {
	make_boards
	carom merge a -o fleet
	carom merge b -o fleet
	before=$(cat fleet/* fleet.old/* | cksum)
	echo text >notes
	run -1 carom merge a notes -o fleet
	contains "$output" 'notes is not a Carom store'
	run -1 carom merge a ./fleet/ -o fleet
	contains "$output" 'is also the output' --append
	run -1 carom merge fleet.old -o fleet
	contains "$output" 'would be replaced'
	run -1 carom merge a --process nobody --append -o fleet
	contains "$output" '--process can be: ui, db'
	[ "$(cat fleet/* fleet.old/* | cksum)" = "$before" ]
	run -1 carom merge a missing -o new
	[ ! -e new ]
	run -2 carom merge a b
}

@test "every reader opens a pack, which names functions with no binary at hand" {
	cp "$(workloads)/01_split" app
	record_some s ./app --interval 100ms
	carom pack s -o ticket.carom
	carom pack s --no-names -o - >bare.carom
	# Views name their store.
	mkdir packed && cp ticket.carom packed/s && ln -s ../app packed/app
	for command in 'report --tree --format json' 'flame -o -' 'export -o -' 'pgo --binary app -o -'; do
		# shellcheck disable=SC2086 # split on purpose
		carom $command s >from-store && (cd packed && carom $command s) >from-pack
		[ -s from-store ]
		cmp from-store from-pack
	done
	carom diff s ticket.carom --fail-above 0
	rows=$(field '[.rows[] | select(.name | test("work|^main")) | [.name, .self, .total]]' s)
	contains "$rows" work_60
	rm app
	[ "$(field '[.rows[] | select(.name | test("work|^main")) | [.name, .self, .total]]' ticket.carom)" = "$rows" ]
	lacks "$(carom report bare.carom)" work_60
}

@test "a pack keeps a period's corrected dates" {
	make_store s '@ wall=0' 'p;before_ntp 1' '@ wall=1772323200' 'p;after_ntp 2'
	run -0 carom pack s --until '2026-03-01 00:00:10' -o p.carom
	contains "$output" 'wrote 1 samples'
	[ "$(field '[.start, .samples] | join(" ")' p.carom)" = '1772323200 1' ]
}

@test "a pack that was cut short gives what is left and says so; other files are refused" {
	make_boards
	carom pack a -o p.carom
	head -c -40 p.carom >cut.carom
	run -0 carom report cut.carom
	contains "$output" '3 samples' 'damaged'
	head -c 30 p.carom >stub.carom
	run -1 carom flame stub.carom -o out.html
	contains "$output" damaged
	{ printf 'CAROMSEG\x09' && tail -c +10 p.carom; } >newer.carom
	run -1 carom report newer.carom
	contains "$output" 'use a newer Carom'
	run -1 carom report <(cat p.carom)
	contains "$output" 'save a pack to a file'
	run -1 carom pack a --phase none -o p.carom
	[ "$(field .samples p.carom)" = 7 ]
}

@test "records of other types are copied whole, or named as left out" {
	make_store s '@ other=77' 'p;f 1'
	carom pack s -o all.carom
	carom merge all.carom -o fleet
	[ "$(cat fleet/* | grep -ac 'another kind of record')" = 1 ]
	run -0 carom pack s --process p -o part.carom
	contains "$output" 'the counter readings in s are left out'
	run -1 grep -aq 'another kind of record' part.carom
}

# bats test_tags=full
@test "long work shows progress on a terminal, and none in a pipe" {
	{ echo '> s' && many_stacks 4000 40; } | make_stores
	# Pauses make the work long on any machine, and cost no CPU time.
	slowly="strace -o /dev/null -e trace=pread64 -e inject=pread64:delay_exit=3ms $CAROM"
	need_packages strace
	for command in 'report s --limit 1' 'merge s -o fleet'; do
		shown=$(on_terminal "$slowly $command")
		[[ $shown =~ (Reading|Copying):\ [0-9]+%$'\033[K\r' ]]
		# The line is wiped before anything else is printed.
		[[ $shown =~ $'\r\033[K'(carom:\ wrote|[0-9]+\ samples) ]]
	done
	shown=$(on_terminal "$slowly merge s -o fleet 2>&1 | cat")
	contains "$shown" wrote
	lacks "$shown" %
}
