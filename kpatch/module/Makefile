# SPDX-License-Identifier: GPL-2.0-only
# make KERNEL_SRC=DIR [ARCH=arm CROSS_COMPILE=PREFIX]: DIR is where the board's kernel was built,
# or its headers package.
KERNEL_SRC ?= /lib/modules/$(shell uname -r)/build

modules modules_install clean:
	$(MAKE) -C $(KERNEL_SRC) M=$(CURDIR) $@

.PHONY: modules modules_install clean
