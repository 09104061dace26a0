# shellcheck shell=bash
# Completion for carom. Commands, options and choices all come from the program's own messages.

_carom_offer() { mapfile -t COMPREPLY < <(IFS=$' \n' compgen -W "$1" -- "$cur"); }

# A refused value is answered with "... takes a, b or c, not ...".
_carom_choices() {
	"$1" "$2" "$3" '?' 2>&1 |
		sed -nE "1{s/.* (takes|must be) (.*), not '\\?'.*/\\2/; T; s/,| or / /g; p}"
}

_carom() {
	# shellcheck disable=SC2034 # _init_completion sets them all
	local cur prev words cword split offset
	_init_completion -s -n : || return

	local program=$1 command=${words[1]}
	__expand_tilde_by_ref program
	if [[ $cword -eq 1 || $command = help ]]; then
		_carom_offer "$("$program" --help | sed -n 's/^  \([a-z-]*\) .*/\1/p') --help --version"
		return
	fi
	for ((offset = 2; offset < COMP_CWORD; offset++)); do
		if [[ $command = @(record|stat) && ${COMP_WORDS[offset]} = -- ]]; then
			_command_offset $((offset + 1))
			return
		fi
	done
	case $prev in
	--by | --format | --sort | --mode | --root | --normalize | --measure | --show | --counts | --linker | --print-flags)
		_carom_offer "$(_carom_choices "$program" "$command" "$prev")"
		;;
	-e | --event)
		local events
		events=$("$program" events 2>/dev/null | grep -oE '^[[:alnum:]@_:.-]+')
		[[ $command = @(record|stat) ]] || events+=' wait preempted wall running held woken'
		_carom_offer "$events"
		;;
	-p | --pid) _pids ;;
	--process) _pnames ;;
	--sysroot | --source-dir) _filedir -d ;;
	*)
		if [[ $cur = -* ]]; then
			_carom_offer "--help $("$program" "$command" --help 2>/dev/null |
				grep -v ^Example | grep -oE -- '--[a-z][a-z-]*')"
		else
			_filedir
		fi
		;;
	esac
	__ltrim_colon_completions "$cur"
}

complete -F _carom carom
complete -F _longopt caromd
