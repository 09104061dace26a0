SUMMARY = "Disassembly library"
DESCRIPTION = "Capstone, with the decoders that Carom's host commands use."
HOMEPAGE = "https://www.capstone-engine.org/"
SECTION = "libs"
LICENSE = "BSD-3-Clause & NCSA"
LIC_FILES_CHKSUM = "file://LICENSE.TXT;md5=1cfbff4f40612b0144e498a47c91499c \
                    file://LICENSE_LLVM.TXT;md5=71df953c321b5b31ae94316a7fb6a7f3 \
                    "

# The release that Carom is tested with, as Debian keeps it.
SRC_URI = "${DEBIAN_MIRROR}/main/c/capstone/capstone_${PV}.orig.tar.gz"
SRC_URI[sha256sum] = "7c81d798022f81e7507f1a60d6817f63aa76e489aa4e7055255f21a22f5e526a"

# By its Makefile: CMake 4 refuses this release's CMakeLists.txt.
EXTRA_OEMAKE = "PREFIX=${prefix} LIBDIRARCH=${baselib} CAPSTONE_ARCHS='arm aarch64 x86' \
                CAPSTONE_STATIC=no CAPSTONE_BUILD_CORE_ONLY=yes"

do_install() {
	oe_runmake DESTDIR=${D} install
}

BBCLASSEXTEND = "native"
