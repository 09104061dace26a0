#!/bin/sh
# commands.sh CAROM: each command's --help, as sections of carom(1).
set -eu

as_roff() {
	echo .nf
	sed 's/\\/\\e/g; s/-/\\-/g; s/'\''/\\(aq/g; s/~/\\(ti/g; s/^\./\\\&./' | cat -s
	echo .fi
}

shared='/^Without a STORE/,/^  --vmlinux FILE/'

echo '.SH OPTIONS OF THE READING COMMANDS'
"$1" report --help | sed -n "${shared}p" | as_roff
echo '.SH OPTIONS OF EACH COMMAND'
for command in $("$1" --help | sed -n 's/^  \([a-z-]*\) .*/\1/p'); do
	# A command that the build left out has no help.
	help=$("$1" "$command" --help 2>/dev/null) || continue
	echo ".SS carom $command"
	printf '%s\n' "$help" | sed "${shared}c\\
It takes the options of the reading commands." | as_roff
done
