# shellcheck shell=bash
# Debian's source and armhf packages, fetched through private apt lists so that the
# system's own lists and architectures stay as they are. Needs common.sh.

# private_apt LISTS ARGUMENTS...: apt-get as an empty armhf system would run it.
private_apt() {
	apt-get -qq -o "Dir::Etc::SourceList=$1/sources.list" -o Dir::Etc::SourceParts=- \
		-o "Dir::State::Lists=$1/lists" -o "Dir::State::Status=$1/status" \
		-o "Dir::Cache=$1" -o APT::Architecture=armhf -o APT::Architectures=armhf \
		-o Debug::NoLocking=true -o APT::Sandbox::User=root "${@:2}"
}

# The release whose armhf packages fit this system's cross compiler.
own_suite() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; }

# mirror LABEL: the address from which this system takes that archive.
mirror() {
	# shellcheck disable=SC2016 # apt expands the field
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Label: $1" | sort -u | head -n 1
}

fetch_package_lists() {
	local main security
	command -v apt-get >/dev/null || die "this step fetches Debian's packages; run it on Debian 12 or 13"
	main=$(mirror Debian)
	security=$(mirror Debian-Security)
	[ -n "$main" ] || die "apt knows no Debian mirror; on Debian 12 or 13, run apt-get update as root"
	mkdir -p lists/partial
	: >status
	{
		echo "$main $1"
		# Debian 11 has no such archive any longer.
		[[ ! $security || $1 == bullseye ]] || echo "$security $1-security"
	} | sed 's/.*/deb [arch=armhf] & main\ndeb-src & main/' >sources.list
	private_apt "$PWD" update
}

# package_lists [SUITE]. Mirrors drop superseded versions, so lists are good for a day.
package_lists() {
	local suite=${1:-$(own_suite)}
	cached apt-lists "$suite $(date +%F)" fetch_package_lists "$suite"
}

# unpack_package SUITE NAME: that package's files, without what it depends on.
unpack_package() {
	private_apt "$(package_lists "$1")" download "$2"
	dpkg-deb --extract "$2"_*.deb .
	rm "$2"_*.deb
}

unpack_source() {
	local lists
	lists=$(package_lists "$2")
	private_apt "$lists" source --download-only "$1/$2" ||
		private_apt "$lists" source --download-only "$1/$2-security"
	dpkg-source -x ./*.dsc source
}

# debian_source NAME [SUITE]: print the folder of that source package, with Debian's patches applied.
debian_source() {
	local folder suite=${2:-bookworm}
	need_packages dpkg-dev
	folder=$(cached "source-$1" "$suite" unpack_source "$1" "$suite") && echo "$folder/source"
}

unpack_armhf() {
	local lists package link
	lists=$(package_lists)
	mkdir -p archives/partial root/usr/{bin,sbin,lib}
	ln -s usr/bin usr/sbin usr/lib root/
	private_apt "$lists" -o "Dir::Cache::Archives=$PWD/archives" \
		install -y --download-only --no-install-recommends "$@"
	for package in archives/*.deb; do
		dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C root
		dpkg-deb --info "$package" shlibs >>"$PWD/shlibs" 2>/dev/null || true
	done
	rm -r archives
	# An absolute link would lead out of the root when it is used as a sysroot.
	find root -type l -lname '/*' | while read -r link; do
		ln -sfnr "root$(readlink "$link")" "$link"
	done
}

# depends_of DEB...: the names of the packages that those files need, the first of any alternatives.
depends_of() {
	local file
	for file; do dpkg-deb --field "$file" Depends; done | tr , '\n' | awk '{ print $1 }' | sort -u
}

# armhf_root NAME PACKAGE...: print a folder with those packages and what they depend on.
# Beside it, "shlibs" says which package has each library.
armhf_root() {
	local folder
	folder=$(cached "armhf-$1" "${*:2} $(declare -f unpack_armhf)" unpack_armhf "${@:2}") && echo "$folder/root"
}
