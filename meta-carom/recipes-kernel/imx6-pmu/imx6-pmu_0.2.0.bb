SUMMARY = "Hardware sampling on all cores of an i.MX6, for an unpatched kernel"
DESCRIPTION = "A kernel module that brings the PMU's shared interrupt to the core that overflowed."
SECTION = "kernel"
LICENSE = "GPL-2.0-only"
LIC_FILES_CHKSUM = "file://${COMMON_LICENSE_DIR}/GPL-2.0-only;md5=801f80980d171dd6425610833a22dbe6"

IMX6_PMU_SOURCES = "Kbuild Makefile attach.c old_kernels.h arm_pmu_forecast.c arm_pmu_route.c arm_pmu_route.h"

# The driver's folder comes first, as the module's has only links to its files.
FILESEXTRAPATHS:prepend := "${CAROM_TOP}/kpatch/driver:${CAROM_TOP}/kpatch/module:"
SRC_URI = "${@' '.join('file://%s;subdir=${BP}' % name for name in d.getVar('IMX6_PMU_SOURCES').split())}"

COMPATIBLE_HOST = "arm-.*linux"
# It does not compile for a kernel without SMP and hardware events.
EXCLUDE_FROM_WORLD = "1"

inherit module

KERNEL_MODULE_AUTOLOAD += "imx6_pmu"
