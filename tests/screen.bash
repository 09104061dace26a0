# shellcheck shell=bash
# A terminal for tests: a tmux server of their own, with a shell in one window.

screen_do() { LC_ALL=C.UTF-8 tmux -S "$SCREEN_SOCKET" -f /dev/null "$@"; }

# screen_open COLUMNS LINES
screen_open() {
	# A socket's path must be short.
	SCREEN_SOCKET=$(mktemp -d)/tmux
	screen_do new-session -d -x "$1" -y "$2" -c "$PWD" \
		env PATH="$TOP/build:$PATH" PS1='$ ' HISTFILE= bash --norc --noediting 3>&-
	# A line that is typed before the prompt has its output after it, on the prompt's line.
	see '^\$$'
}

screen_close() {
	[ -n "${SCREEN_SOCKET:-}" ] || return 0
	screen_do kill-server 2>/dev/null || true
	rm -r "${SCREEN_SOCKET%/*}"
	SCREEN_SOCKET=
}

screen_text() { screen_do capture-pane -p; }

press() { screen_do send-keys "$@"; }

type_line() { screen_do send-keys -l "$1"$'\r'; }

# screen_has REGEX...: each matches a line. One that starts with ! matches none.
screen_has() {
	local pattern
	SCREEN=$(screen_text)
	for pattern; do
		if [[ $pattern == '!'* ]]; then
			! LC_ALL=C.UTF-8 grep -qE -- "${pattern:1}" <<<"$SCREEN" || return 1
		else
			LC_ALL=C.UTF-8 grep -qE -- "$pattern" <<<"$SCREEN" || return 1
		fi
	done
}

# see REGEX...: wait for such a screen, and leave it in $SCREEN.
see() { eventually screen_has "$@" || { echo "$SCREEN" >&2 && return 1; }; }

# shown NAME [FIELD]: a number from the first row of $SCREEN that ends in NAME. 1 is Self, 2 Total.
shown() { awk -v name="$1" -v field="${2:-1}" '/^[ >].*%/ && $NF == name { gsub(/[>%]/, ""); print $field; exit }' <<<"$SCREEN"; }
