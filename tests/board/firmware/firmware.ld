/* Two parts of the board's DDR stand in for flash and RAM. */
MEMORY {
	FLASH : ORIGIN = 0x10010000, LENGTH = 1M
	RAM : ORIGIN = 0x10800000, LENGTH = 1M
}
REGION_ALIAS("PROFILE_RAM", RAM);
REGION_ALIAS("PROFILE_LOAD", FLASH);
ENTRY(reset)

SECTIONS {
	.text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
	INCLUDE carom_profile.ld
	.bss : { *(.bss*) } > RAM
	stacks_end = ORIGIN(RAM) + LENGTH(RAM);
	/DISCARD/ : { *(.ARM.exidx*) }
}
