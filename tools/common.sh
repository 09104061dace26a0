# shellcheck shell=bash
# What every development script needs: the checkout, the cache and Debian packages.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CACHE=${CAROM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/carom}
export TOP CACHE

say() { printf '%s\n' "$*" >&2; }

die() {
	say "${0##*/}: $*"
	exit 1
}

# project_files PATTERN...: the project's own files with such names, from the top of the checkout.
project_files() {
	local pattern
	for pattern; do
		(cd "$TOP" && find -- .ci */ -name "$pattern" -type f -print -o -path 'build*' -prune)
	done
}

cannot_install() {
	local name absent=()
	for name; do [ -n "$(apt-cache madison "$name")" ] || absent+=("$name"); done
	[ ${#absent[@]} -eq 0 ] || die "this needs ${absent[*]}, which this system's apt lacks; run it on Debian 12"
	die "could not install $*"
}

# need_packages NAME...: install those that are missing. $CAROM_ONLY_PACKAGES may limit the choice.
need_packages() {
	local name missing=() as_root=()
	if ! command -v apt-get >/dev/null; then
		say "This system has no apt. Install its equivalents of Debian's $*"
		return
	fi
	for name; do
		[[ " ${CAROM_ONLY_PACKAGES:-$name} " == *" $name "* ]] ||
			die "$name is no package of the quick tests; give this test the tag 'full'"
		[ "$(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null)" = installed ] ||
			missing+=("$name")
	done
	[ ${#missing[@]} -gt 0 ] || return 0
	if [ "$(id -u)" -ne 0 ]; then
		command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
		as_root=(sudo)
	fi
	say "Installing ${missing[*]}"
	mkdir -p "$CACHE"
	# Tests run side by side, and apt fails when another has its lists.
	{
		flock 9
		"${as_root[@]}" apt-get -qq update >&2
		"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 \
			install -y --no-install-recommends "${missing[@]}" >/dev/null 9>&- ||
			cannot_install "${missing[@]}"
	} 9>"$CACHE/apt.lock"
}

# strictly COMMAND...: run it so that its first failure ends it. That takes a new shell, given
# our functions and variables: bash ignores "set -e" wherever any caller tests the status.
strictly() {
	bash -c '. "$1" 2>/dev/null; set -eo pipefail; shopt -s inherit_errexit; "${@:2}"' \
		"$0" <(
			compgen -v | grep -v '^BASH' | while read -r; do declare -p "$REPLY"; done
			declare -f
		) "$@"
}

# cached NAME KEY COMMAND...: print the cache folder that COMMAND fills, running it only once
# for each KEY. COMMAND starts in the empty folder; an interrupted run is started again.
cached() {
	local folder
	folder=$CACHE/$1-$(printf %s "$2" | sha256sum | cut -c1-12)
	mkdir -p "$CACHE"
	(
		flock 9
		[ ! -e "$folder/.complete" ] || exit 0
		say "Preparing $1 (log: $folder.log)"
		rm -rf "$folder"
		mkdir "$folder"
		cd "$folder" || exit
		strictly "${@:3}" >"$folder.log" 2>&1 9>&- || {
			tail -n 30 "$folder.log" >&2
			die "could not prepare $1"
		}
		touch .complete
	) 9>"$folder.lock" || return 1
	echo "$folder"
}
