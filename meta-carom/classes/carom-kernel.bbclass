# For a kernel recipe: adds the series in kpatch/ that fits LINUX_VERSION, and kpatch/carom.cfg.

CAROM_KERNEL_PATCH ??= "1"
CAROM_BLACK_BOX ??= "0"
CAROM_KERNEL_SERIES ??= "${@'.'.join((d.getVar('LINUX_VERSION') or d.getVar('PV')).split('+')[0].split('.')[:2])}"

FILESEXTRAPATHS:prepend := "${CAROM_TOP}/kpatch:"

python () {
    if bb.utils.to_boolean(d.getVar('CAROM_BLACK_BOX')):
        d.appendVar('SRC_URI', ' file://carom-pstore.cfg')
    if not bb.utils.to_boolean(d.getVar('CAROM_KERNEL_PATCH')):
        return
    series = d.getVar('CAROM_KERNEL_SERIES')
    folder = d.expand('${CAROM_TOP}/kpatch/') + series
    # Parse again when the folder gains or loses a file.
    bb.parse.mark_dependency(d, folder)
    if not os.path.isdir(folder):
        # Not now: a kernel that is parsed but never built must not stop the build.
        d.appendVarFlag('do_fetch', 'prefuncs', ' carom_kernel_unsupported')
        return
    files = [series + '/' + name for name in sorted(os.listdir(folder)) if name.endswith('.patch')]
    d.appendVar('SRC_URI', ''.join(' file://' + name for name in files + ['carom.cfg']))
}

python carom_kernel_unsupported() {
    bb.fatal(d.expand('Carom has no kernel patch for Linux ${CAROM_KERNEL_SERIES}. '
                      'Set CAROM_KERNEL_SERIES to the nearest version in kpatch/, '
                      'or CAROM_KERNEL_PATCH = "0" to build without it.'))
}
