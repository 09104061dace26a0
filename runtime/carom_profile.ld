/*
 * SPDX-License-Identifier: MIT
 *
 * INCLUDE this inside SECTIONS, having named two memory regions, which may be the same:
 *
 *     REGION_ALIAS("PROFILE_RAM", RAM);
 *     REGION_ALIAS("PROFILE_LOAD", FLASH);
 *
 * If they differ, then before any instrumented code runs, copy from __carom_profile_load to
 * the range from __carom_profile_start to __carom_profile_end. That range is the one to dump.
 */

/* It lies among the counters so that a dump says which build it is of. */
.note.gnu.build-id : ALIGN(16) {
	__carom_profile_start = .;
	KEEP(*(.note.gnu.build-id))
	. = ALIGN(16);
} > PROFILE_RAM AT > PROFILE_LOAD

/* Equal alignment gives equal gaps in both regions, so that one copy is enough. */
__carom_prf_pool : ALIGN(16) { KEEP(*(__carom_prf_pool)) } > PROFILE_RAM AT > PROFILE_LOAD
__llvm_prf_data : ALIGN(16) { KEEP(*(__llvm_prf_data)) } > PROFILE_RAM AT > PROFILE_LOAD
__llvm_prf_cnts : ALIGN(16) { KEEP(*(__llvm_prf_cnts)) } > PROFILE_RAM AT > PROFILE_LOAD
__llvm_prf_bits : ALIGN(16) { KEEP(*(__llvm_prf_bits)) } > PROFILE_RAM AT > PROFILE_LOAD
__llvm_prf_vals : ALIGN(16) { KEEP(*(__llvm_prf_vals)) } > PROFILE_RAM AT > PROFILE_LOAD
__llvm_prf_vnds : ALIGN(16) {
	__start___llvm_prf_vnds = .;
	KEEP(*(__llvm_prf_vnds))
	__stop___llvm_prf_vnds = .;
	__carom_profile_end = .;
} > PROFILE_RAM AT > PROFILE_LOAD

__carom_profile_load = LOADADDR(__llvm_prf_vnds) - (ADDR(__llvm_prf_vnds) - __carom_profile_start);

/* Carom reads these from the ELF file. */
__llvm_prf_names : { KEEP(*(__llvm_prf_names)) } > PROFILE_LOAD
