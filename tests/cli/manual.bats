#!/usr/bin/env bats
# Help, man pages and completion agree with the programs.
# bats file_tags=full

load ../helpers
load ../screen

teardown() { screen_close; }

commands() { carom --help | awk '/^  / { print $1 }'; }

options_in() { grep -v '^Example' | grep -oE -- '--[a-z][a-z-]+' | sort -u; }

# page FILE: as man shows it. A warning is a failure.
page() {
	need_packages man-db
	LC_ALL=C.UTF-8 MANWIDTH=200 man --warnings=w --no-hyphenation --no-justification -l "$1" 2>warnings
	[ ! -s warnings ] || { cat warnings >&2 && return 1; }
}

@test "every command's help has an example" {
	[ "$(commands | wc -l)" -ge 19 ]
	for command in $(commands); do
		run -0 carom "$command" --help
		contains "$output" "Usage: carom $command" "Example: carom $command"
	done
	contains "$("$CAROMD" --help)" 'Example: caromd'
	run -2 carom recrod
	contains "$output" "'recrod'"
}

@test "carom(1) has every command and option" {
	text=$(page "$TOP/build/carom.1")
	for command in $(commands); do
		# shellcheck disable=SC2046 # one word each
		contains "$text" "Usage: carom $command" $(carom "$command" --help | options_in)
	done
}

@test "caromd(8) has every option" {
	text=$(page "$TOP/docs/man/caromd.8")
	# shellcheck disable=SC2046 # one word each
	contains "$text" --check $("$CAROMD" --help | options_in)
}

@test "caromd.conf(5) has every setting, with the default of the example file" {
	page "$TOP/docs/man/caromd.conf.5" >shown
	diff <(sed -n 's/^#\([a-z_]* =\)/\1/p; /^\[/p' "$TOP/daemon/caromd.conf") \
		<(sed -n 's/^\.B \([a-z_]* =\)/\1/p; s/^\.SS //p' "$TOP/docs/man/caromd.conf.5")
}

@test "every link in the manual leads to a page and a heading" {
	cd "$TOP"
	checked=0
	while IFS=: read -r from link; do
		link=${link#](}
		target=${link%%#*}
		target=${target:+$(dirname "$from")/$target}
		[ -e "${target:=$from}" ] || { echo "$from: $link" && false; }
		[[ $link != *'#'* ]] ||
			sed -n 's/^#\+ //p' "$target" | tr 'A-Z ' 'a-z-' | tr -dc 'a-z0-9_\n-' | grep -x -e "${link#*#}" ||
			{ echo "$from: $link" && false; }
		checked=$((checked + 1))
	done < <(grep -oE '\]\([^):]+' ./*.md docs/*.md | grep -v '](https$')
	[ $checked -gt 50 ]
}

@test "every page of the manual is installed, and listed in the README" {
	cd "$TOP"
	for path in docs/*.md; do
		contains "$(cat Makefile.am)" "$path"
		contains "$(cat README.md)" "($path"
	done
}

@test "the packages, the recipes and the changelog have the program's version" {
	cd "$TOP"
	version=$(carom --version | cut -d' ' -f2)
	contains "$(head -n 1 debian/changelog)" "($version)"
	[ "$(grep -m 1 '^## [0-9]' CHANGELOG.md)" = "## $version" ]
	grep -x "PACKAGE_VERSION=$version" kpatch/module/dkms.conf
	[ -e "meta-carom/recipes-devtools/carom/carom_$version.bb" ]
}

# completes TYPED EXPECTED_REGEX: in a real shell, with the Tab key.
completes() {
	press C-u C-l
	screen_do send-keys -l "$1"
	press Tab
	see "^[$] $2\$"
}

@test "bash completes commands, options, choices, events, files and the recorded command" {
	need_packages tmux bash-completion
	mkdir -p 'two words' bash-completion
	cp -r "$TOP/build/completions" bash-completion
	echo "PS1='\$ '; XDG_DATA_HOME=$PWD; . /usr/share/bash-completion/bash_completion; echo loaded" >rc
	screen_open 100 24
	type_line 'exec bash --rcfile rc'
	see '^loaded' '^\$$'
	completes 'carom time' 'carom timeline'
	completes 'carom report --call' 'carom report --callers'
	completes 'carom report --by ob' 'carom report --by object'
	completes 'carom report --format=fo' 'carom report --format=folded'
	completes 'carom pgo --format gcd' 'carom pgo --format gcda'
	completes 'carom record --mode w' 'carom record --mode weighted'
	completes 'carom record -e task-c' 'carom record -e task-clock'
	completes 'carom report --event pree' 'carom report --event preempted'
	completes 'carom pgo --print-flags no' 'carom pgo --print-flags notes'
	completes 'carom report tw' 'carom report two\\ words/'
	completes 'carom record -- sha512s' 'carom record -- sha512sum'
	completes 'caromd --che' 'caromd --check'
}
