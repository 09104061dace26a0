# meta-oe allows only powerpc64 and aarch64. Without ARCH the makefile takes the build host's,
# and an ARM library then lacks the ARM event tables.
COMPATIBLE_HOST .= "|arm|x86_64"
EXTRA_OEMAKE:append:arm = " ARCH=arm"
EXTRA_OEMAKE:append:x86-64 = " ARCH=x86_64"

# For carom-native.
BBCLASSEXTEND += "native"
