include $(sort $(wildcard $(BR2_EXTERNAL_CAROM_PATH)/package/*/*.mk))
