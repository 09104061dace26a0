#!/bin/bash
# What the board's packages take, beside perf's. docs/performance.md gives the method.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/helpers.bash
. "$(dirname "$0")/../helpers.bash"

"$TOP/dev" package board >/dev/null
lists=$(package_lists)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

closure() { private_apt "$lists" install --simulate --no-install-recommends "$@" | awk '/^Inst/ { print $2 }' | sort; }

# measure NAME PACKAGE...: with all that they need beyond the system's. Files in ./NAME are added.
measure() {
	local file
	mkdir -p "$1"
	# shellcheck disable=SC2046 # one word each
	(cd "$1" && private_apt "$lists" download $(comm -23 <(closure "${@:2}") ../system))
	for file in "$1"/*.deb; do
		echo "$(dpkg-deb --field "$file" Installed-Size)" \
			"$(dpkg-deb --contents "$file" | awk '$6 !~ /^\.\/usr\/share\/(doc|locale|man)\// { sum += $3 } END { print sum }')"
	done | awk -v name="$1" '{ whole += $1; bare += $2 }
		END { printf "%-8s %8d %14.2f %34.2f\n", name, NR, whole / 1024, bare / 1048576 }'
}

closure libc6 libstdc++6 libsystemd0 >system
mkdir carom
cp "$TOP"/build-packages/carom{,-daemon}_*_armhf.deb carom
printf '%-8s %8s %14s %34s\n' armhf packages 'installed MiB' 'without docs and translations, MiB'
# shellcheck disable=SC2046 # one word each
measure carom $(depends_of carom/*.deb | grep -vx systemd)
measure perf linux-perf
