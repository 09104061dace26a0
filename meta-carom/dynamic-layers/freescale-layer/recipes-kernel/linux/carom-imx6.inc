# These recipes serve every i.MX. Leave the kernels of the others as they are.
CAROM_KERNEL_PATCH ?= "${@'1' if 'mx6-generic-bsp' in d.getVar('MACHINEOVERRIDES').split(':') else '0'}"

inherit carom-kernel
