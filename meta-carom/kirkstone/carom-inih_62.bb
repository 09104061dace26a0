SUMMARY = "The INI file parser inih, as a static library for Carom"
DESCRIPTION = "In kirkstone, meta-oe's libinih is an old fork without ini_parse_stream(). \
This recipe has another name, so that it changes nothing for the users of that one."
HOMEPAGE = "https://github.com/benhoyt/inih"
SECTION = "libs"
LICENSE = "BSD-3-Clause"
LIC_FILES_CHKSUM = "file://LICENSE.txt;md5=a7a95d2af90376e85a05318794e6f202"

SRC_URI = "git://github.com/benhoyt/inih.git;protocol=https;branch=master"
SRCREV = "26254ee9de7681f8825433415443e7116ff24b98"
S = "${WORKDIR}/git"

inherit meson

EXTRA_OEMESON = "-Ddefault_library=static -Dwith_INIReader=false"
ALLOW_EMPTY:${PN} = "1"

BBCLASSEXTEND = "native"
