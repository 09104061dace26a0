################################################################################
#
# imx6-pmu
#
################################################################################

IMX6_PMU_SITE = $(BR2_EXTERNAL_CAROM_PATH)/../kpatch
IMX6_PMU_SITE_METHOD = local
IMX6_PMU_LICENSE = GPL-2.0
IMX6_PMU_MODULE_SUBDIRS = module

define IMX6_PMU_INSTALL_INIT_SYSTEMD
	mkdir -p $(TARGET_DIR)/etc/modules-load.d
	echo imx6_pmu >$(TARGET_DIR)/etc/modules-load.d/imx6_pmu.conf
endef

define IMX6_PMU_INSTALL_INIT_SYSV
	$(INSTALL) -D -m 0755 $(IMX6_PMU_PKGDIR)/S11imx6-pmu $(TARGET_DIR)/etc/init.d/S11imx6-pmu
endef

define IMX6_PMU_LINUX_CONFIG_FIXUPS
	$(call KCONFIG_ENABLE_OPT,CONFIG_PERF_EVENTS)
	$(call KCONFIG_ENABLE_OPT,CONFIG_ARM_PMU)
	$(call KCONFIG_ENABLE_OPT,CONFIG_HIGH_RES_TIMERS)
endef

$(eval $(kernel-module))
$(eval $(generic-package))
