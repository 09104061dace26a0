# Yocto's rule is that adding a layer changes no recipe's result, so the patch must be asked for.
CAROM_KERNEL_PATCH ?= "0"

inherit carom-kernel
