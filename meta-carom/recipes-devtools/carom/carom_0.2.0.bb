SUMMARY = "Always-on sampling profiler for ARM Linux boards"
DESCRIPTION = "Carom samples a whole system with call stacks, keeps the history in a store \
of bounded size, and turns it into reports and profiles for the compiler."
SECTION = "devel"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://LICENSE;md5=bafbc8441fece17fc1296633e4c2c094"

# Named one by one, so that build folders and .git are neither copied nor hashed.
CAROM_SOURCES = "LICENSE Makefile.am CHANGELOG.md CONTRIBUTING.md README.md SECURITY.md analysis boards configure.ac daemon docs lib report"

FILESEXTRAPATHS:prepend := "${CAROM_TOP}:"
SRC_URI = "${@' '.join('file://%s;subdir=${BP}' % name for name in d.getVar('CAROM_SOURCES').split())} \
           file://caromd.init;subdir=${BP} \
           "

COMPATIBLE_HOST = "(arm|aarch64|x86_64)-.*linux"

DEPENDS = "binutils elfutils jansson libmd libpfm4 ncurses xz zlib zstd"
DEPENDS += "${@bb.utils.contains('LAYERSERIES_CORENAMES', 'kirkstone', 'carom-inih', 'libinih', d)}"

inherit autotools bash-completion pkgconfig systemd update-rc.d useradd

PACKAGECONFIG ??= "${@bb.utils.filter('DISTRO_FEATURES', 'systemd', d)}"
PACKAGECONFIG:class-native ??= "capstone curl protobuf-c"
# carom loads capstone, and libpfm4 on x86, when it first needs them, which packaging cannot see.
RDEPENDS:${PN}:append:class-target = " libpfm4"
RDEPENDS:${PN}-daemon:class-target = "libpfm4"
# Likewise loaded, but only for lines from debug files on the board.
RSUGGESTS:${PN}:class-target = "libdw"
PACKAGECONFIG[capstone] = "--with-capstone,--without-capstone,capstone,capstone"
PACKAGECONFIG[curl] = "--with-curl,--without-curl,curl"
PACKAGECONFIG[debuginfod] = "--with-debuginfod,--without-debuginfod"
PACKAGECONFIG[protobuf-c] = "--with-protobuf-c,--without-protobuf-c,protobuf-c protobuf-c-native"
PACKAGECONFIG[systemd] = "--with-systemd,--without-systemd,systemd"

EXTRA_OECONF = "--with-systemdsystemunitdir=${systemd_system_unitdir}"

do_install:append:class-target() {
	install -D -m 0644 ${S}/daemon/caromd.conf ${D}${sysconfdir}/carom/caromd.conf
	# The systemd class removes this where the distribution has no SysVinit.
	install -d ${D}${sysconfdir}/init.d
	sed "s|@bindir@|${bindir}|g; s|@sysconfdir@|${sysconfdir}|g" ${S}/caromd.init >${D}${sysconfdir}/init.d/caromd
	chmod 0755 ${D}${sysconfdir}/init.d/caromd
}

# A board that only records needs neither the carom command nor its libraries.
PACKAGES =+ "${PN}-daemon"
SUMMARY:${PN}-daemon = "Carom's recording service"
FILES:${PN}-daemon = "${bindir}/caromd ${sysconfdir}/carom ${sysconfdir}/init.d \
                      ${systemd_system_unitdir}/caromd*.service ${nonarch_libdir}/sysusers.d"
CONFFILES:${PN}-daemon = "${sysconfdir}/carom/caromd.conf"
RRECOMMENDS:${PN}:class-target = "${PN}-daemon"

# With the options curl and protobuf-c. Nothing else links those libraries.
PACKAGES =+ "${PN}-push"
SUMMARY:${PN}-push = "Sends Carom's history to Grafana Pyroscope"
FILES:${PN}-push = "${bindir}/carom-push ${bindir}/carom-export ${systemd_system_unitdir}/carom-push.*"
RDEPENDS:${PN}-push:class-target = "${PN}"

SYSTEMD_PACKAGES = "${PN}-daemon"
SYSTEMD_SERVICE:${PN}-daemon = "${@bb.utils.contains('PACKAGECONFIG', 'systemd', 'caromd.service', '', d)}"

INITSCRIPT_PACKAGES = "${PN}-daemon"
INITSCRIPT_NAME = "caromd"
# After syslog, which takes its messages.
INITSCRIPT_PARAMS = "defaults 30 10"

# As in daemon/carom.sysusers, which comes too late for a read-only root and never with SysVinit.
USERADD_PACKAGES = "${PN}-daemon"
USERADD_PARAM:${PN}-daemon = "--system --user-group --no-create-home --home-dir /var/lib/carom \
                              --shell ${base_sbindir}/nologin carom"

BBCLASSEXTEND = "native"
