# shellcheck shell=bash
# Google's pprof, built from Debian's package of its source. Needs helpers.bash.

build_pprof() {
	need_packages golang-go golang-github-google-pprof-dev
	GO111MODULE=off GOPATH=/usr/share/gocode GOCACHE=$PWD/objects GOFLAGS='' CGO_ENABLED=0 \
		/usr/bin/go build -o pprof github.com/google/pprof
	rm -r objects
}

# Leaves its path in $PPROF.
need_pprof() {
	PPROF=$(built pprof '' build_pprof)/pprof
	export PPROF
}

# With no PATH, it does not spend its time trying out disassemblers.
pprof() { PATH='' HOME=$BATS_TEST_TMPDIR "$PPROF" "$@"; }

# pprof_rows ARGUMENT...: "self total name" for each function, in samples, sorted.
pprof_rows() {
	pprof -top -sample_index=samples -nodefraction=0 -nodecount=100000 "$@" |
		sed -nE '1,/flat%/d; s/ \((partial-)?inline\)$//; s/^ *([0-9]+) +[^ ]+ +[^ ]+ +([0-9]+) +[^ ]+ +/\1 \2 /p' | sort
}

# pprof_equals_report STORE FILE...: each function has the same samples in both. pprof joins
# namesakes, as of libc and the vDSO; their own samples add up, and their totals need not.
pprof_equals_report() {
	field '.rows | group_by(.name)[] |
		"\(map(.self) | add) \(if length == 1 then .[0].total else "-" end) \(.[0].name)"' --inline "$1" |
		sort >report.rows
	[ -s report.rows ]
	pprof_rows "${@:2}" | awk '{ name = $0; sub(/^[^ ]+ [^ ]+ /, "", name) }
		NR == FNR { is_joined[name] = $2 == "-"; next }
		{ print $1, is_joined[name] ? "-" : $2, name }' report.rows - | sort | diff report.rows -
}
