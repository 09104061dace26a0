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

# pprof joins namesakes, which libc and the vDSO have.
comparable() { grep -v ' clock_gettime$' | sort; }

# pprof_rows ARGUMENT...: "self total name" for each function, in samples, sorted.
pprof_rows() {
	pprof -top -sample_index=samples -nodefraction=0 -nodecount=100000 "$@" |
		sed -nE '1,/flat%/d; s/ \((partial-)?inline\)$//; s/^ *([0-9]+) +[^ ]+ +[^ ]+ +([0-9]+) +[^ ]+ +/\1 \2 /p' | comparable
}

# report_rows ARGUMENT...: the same from Carom.
report_rows() { field '.rows[] | "\(.self) \(.total) \(.name)"' --inline "$@" | comparable; }
