# For a 32-bit ARM image: adds an unwind table for each of its programs and libraries, made from
# their debug files. Other machines unwind by .eh_frame, which stripping keeps.

# Where the recorder looks, whatever the distribution's libdir is.
CAROM_UNWIND_FOLDER = "/usr/lib/carom/unwind"

# Puts the debug files in ${IMAGE_ROOTFS}-dbg, beside the image's root.
IMAGE_GEN_DEBUGFS:arm = "1"
DEPENDS:append:arm = " carom-native"
# Kirkstone splits this at semicolons, and later releases track its words.
ROOTFS_POSTPROCESS_COMMAND:append:arm = " ; carom_unwind_tables ;"

carom_unwind_tables() {
	tables="${IMAGE_ROOTFS}${CAROM_UNWIND_FOLDER}"
	install -d "$tables"
	find "${IMAGE_ROOTFS}-dbg" -type f \( -path '*/.debug/*' -o -name '*.debug' \) \
		! -name '*.ko' ! -name '*.ko.debug' -printf '/%P\n' |
		while IFS= read -r debug_file; do
			program=$(printf '%s\n' "$debug_file" |
				sed 's|/\.debug/|/|; s|^/usr/lib/debug\(/.*\)\.debug$|\1|')
			# A -dbg package also covers those of its recipe's packages that the image lacks.
			[ -f "${IMAGE_ROOTFS}$program" ] || continue
			problem=$(carom unwind-table "${IMAGE_ROOTFS}-dbg$debug_file" -o "$tables" 2>&1) ||
				bbnote "No unwind table for $program, whose code will be scanned instead: $problem"
		done
	if [ -z "$(ls "$tables")" ]; then
		bbwarn "No unwind table could be made. Build with -g and without INHIBIT_PACKAGE_DEBUG_SPLIT; log.do_rootfs has the details."
	fi
}
