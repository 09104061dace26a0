# For CAROM_MINIDEBUGINFO. In layer.conf these would change every recipe's signature, even when off.

DISTRO_FEATURES:append = " minidebuginfo"
# Kirkstone's switch for the same.
PACKAGE_MINIDEBUGINFO = "1"
