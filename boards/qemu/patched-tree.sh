# shellcheck shell=bash
# Build trees that are kept between builds, so that a new patch recompiles only what it changes.

# replace_if_changed NEW FILE: make compares times, so an equal file is left alone.
replace_if_changed() {
	cmp -s "$1" "$2" || install -D -m 644 "$1" "$2"
}

# set_patches PATCH...: leave the tree in the current folder with exactly these patches applied.
set_patches() {
	local file patch
	mkdir -p .pristine
	touch .patched-files
	sed -n 's|^+++ b/\([^[:space:]]*\).*|\1|p' /dev/null "$@" | while read -r file; do
		grep -qxF "$file" .patched-files && continue
		[ ! -e "$file" ] || cp --parents "$file" .pristine
		echo "$file" >>.patched-files
	done
	rm -rf .staged
	cp -r .pristine .staged
	for patch; do
		patch -d .staged -p1 --batch --forward --fuzz=0 <"$patch"
	done
	while read -r file; do
		if [ -e ".staged/$file" ]; then
			replace_if_changed ".staged/$file" "$file"
		else
			rm -f "$file"
		fi
	done <.patched-files
}

# in_tree TREE COMMAND...: run COMMAND there, alone. It gets our folder as its first argument.
in_tree() {
	local destination=$PWD
	(
		cd "$1" || exit
		flock 8
		"$2" "$destination" "${@:3}"
	) 8>"$1/.lock"
}
