# shellcheck shell=sh
# Talks to service.c, on the host and on the board.

# pipes NAME: what a service of that name needs before it starts.
pipes() { [ -p "$1.in" ] || mkfifo "$1.in" "$1.out"; }

# await NAME: wait until it is idle, and print its PID.
await() { timeout 60 cat "$1.out"; }

# tell NAME COMMAND...: for a command that is never answered.
tell() {
	pipe=$1.in
	shift
	echo "$*" >"$pipe"
}

# ask NAME COMMAND...: wait until it has done that.
ask() { tell "$@" && await "$1" >/dev/null; }
