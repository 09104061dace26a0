################################################################################
#
# carom
#
################################################################################

CAROM_SITE = $(BR2_EXTERNAL_CAROM_PATH)/..
CAROM_SITE_METHOD = local
CAROM_OVERRIDE_SRCDIR_RSYNC_EXCLUSIONS = \
	--exclude=/build \
	--exclude='/build-*' \
	--exclude=/autom4te.cache
CAROM_LICENSE = MIT
CAROM_LICENSE_FILES = LICENSE
CAROM_AUTORECONF = YES

# binutils is for libiberty.
CAROM_DEPENDENCIES = \
	host-pkgconf \
	binutils \
	elfutils \
	inih \
	jansson \
	libmd \
	libpfm4 \
	ncurses \
	xz \
	zlib \
	zstd

CAROM_CONF_OPTS = \
	--without-capstone \
	--without-curl \
	--without-debuginfod \
	--without-protobuf-c

ifeq ($(BR2_PACKAGE_SYSTEMD),y)
CAROM_DEPENDENCIES += systemd
CAROM_CONF_OPTS += --with-systemd
else
CAROM_CONF_OPTS += --without-systemd
endif

define CAROM_USERS
	carom -1 carom -1 * - - - Carom profiler
endef

define CAROM_INSTALL_SETTINGS
	$(INSTALL) -D -m 0644 $(@D)/daemon/caromd.conf $(TARGET_DIR)/etc/carom/caromd.conf
endef
CAROM_POST_INSTALL_TARGET_HOOKS += CAROM_INSTALL_SETTINGS

define CAROM_INSTALL_INIT_SYSV
	$(INSTALL) -D -m 0755 $(@D)/meta-carom/recipes-devtools/carom/files/caromd.init \
		$(TARGET_DIR)/etc/init.d/S30caromd
	$(SED) 's|@bindir@|/usr/bin|g; s|@sysconfdir@|/etc|g' $(TARGET_DIR)/etc/init.d/S30caromd
endef

define CAROM_LINUX_CONFIG_FIXUPS
	$(call KCONFIG_ENABLE_OPT,CONFIG_PERF_EVENTS)
	$(call KCONFIG_ENABLE_OPT,CONFIG_HIGH_RES_TIMERS)
	$(call KCONFIG_ENABLE_OPT,CONFIG_KALLSYMS)
	$(call KCONFIG_ENABLE_OPT,CONFIG_NET)
	$(call KCONFIG_ENABLE_OPT,CONFIG_UNIX)
endef

$(eval $(autotools-package))
