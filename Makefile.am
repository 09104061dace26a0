AM_CPPFLAGS = -I$(srcdir)/lib -I$(srcdir)/analysis -I$(srcdir)/report -I$(srcdir)/daemon \
	$(DEPENDENCY_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread $(WARNING_CFLAGS) -ffunction-sections -fdata-sections
# musl gives a thread 128 KiB of stack unless the program asks for more.
AM_LDFLAGS = -Wl,--as-needed -Wl,--gc-sections -Wl,-z,stack-size=1048576

bin_PROGRAMS = carom caromd
noinst_LIBRARIES = libcarom.a libanalysis.a libreport.a libdaemon.a

# What both programs share. A folder includes only those listed before it.
libcarom_a_SOURCES = \
	lib/base/buffer.c lib/base/buffer.h \
	lib/base/byte_source.c lib/base/byte_source.h \
	lib/base/clock.c lib/base/clock.h lib/base/compat.h \
	lib/base/digest.h \
	lib/base/compat.h \
	lib/base/error.c lib/base/error.h \
	lib/base/file.c lib/base/file.h \
	lib/base/ini_file.c lib/base/ini_file.h \
	lib/base/intern.c lib/base/intern.h \
	lib/base/late.c lib/base/late.h \
	lib/base/partial_copy.c lib/base/partial_copy.h \
	lib/base/quantity.c lib/base/quantity.h \
	lib/base/reader.c lib/base/reader.h \
	lib/base/serial.c lib/base/serial.h \
	lib/base/text.c lib/base/text.h \
	lib/base/util.h \
	lib/base/vec.c lib/base/vec.h \
	lib/elf/compressed.c lib/elf/compressed.h \
	lib/elf/debug_paths.c lib/elf/debug_paths.h \
	lib/elf/dynamic_symbols.c lib/elf/dynamic_symbols.h \
	lib/elf/elf_file.c lib/elf/elf_file.h \
	lib/elf/identity.c \
	lib/elf/symbol_table.c lib/elf/symbol_table.h \
	lib/profile/call_order.c lib/profile/call_order.h \
	lib/profile/counts.c lib/profile/counts.h \
	lib/profile/os_release.c lib/profile/os_release.h \
	lib/profile/fold.c lib/profile/fold.h \
	lib/profile/merge.c lib/profile/merge.h \
	lib/profile/profile.c lib/profile/profile.h \
	lib/profile/row_cost.c lib/profile/row_cost.h \
	lib/profile/span.c lib/profile/span.h \
	lib/profile/thin.c lib/profile/thin.h \
	lib/profile/waits.c lib/profile/waits.h \
	lib/profile/trace.c lib/profile/trace.h \
	lib/profile/vitals.c lib/profile/vitals.h \
	lib/store/catalog.c lib/store/catalog.h \
	lib/store/counter_record.c lib/store/counter_record.h \
	lib/store/counter_rollup.c lib/store/counter_rollup.h \
	lib/store/disk_share.c lib/store/disk_share.h \
	lib/store/folder.c lib/store/folder.h \
	lib/store/head.c lib/store/head.h \
	lib/store/landmarks.c lib/store/landmarks.h \
	lib/store/lexicon.c lib/store/lexicon.h \
	lib/store/overlap.c lib/store/overlap.h \
	lib/store/pack.c lib/store/pack.h \
	lib/store/parallel_read.c \
	lib/store/profile_codec.h \
	lib/store/profile_decode.c \
	lib/store/profile_decode_1.c \
	lib/store/profile_encode.c \
	lib/store/record.c lib/store/record.h \
	lib/store/retention.c lib/store/retention.h \
	lib/store/rollup.c lib/store/rollup.h \
	lib/store/segment.c lib/store/segment.h \
	lib/store/snapshot_files.c lib/store/snapshot_files.h \
	lib/store/store_reader.c lib/store/store_reader.h \
	lib/store/vitals_codec.c lib/store/vitals_codec.h \
	lib/store/trace_codec.c lib/store/trace_codec.h \
	lib/store/window.c lib/store/window.h \
	lib/store/writer.c lib/store/writer.h \
	lib/board/cpus.c lib/board/cpus.h \
	lib/board/description.c lib/board/description.h \
	lib/board/wiring.c lib/board/wiring.h \
	lib/unwind/arm.c \
	lib/unwind/arm_calls.c lib/unwind/arm_calls.h \
	lib/unwind/arm_decode.c lib/unwind/arm_decode.h \
	lib/unwind/arm_flow.c lib/unwind/arm_flow.h \
	lib/unwind/arm_mode.c lib/unwind/arm_mode.h \
	lib/unwind/arm_prologue.c lib/unwind/arm_prologue.h \
	lib/unwind/arm_scan.c lib/unwind/arm_scan.h \
	lib/unwind/arm_shortcut.c lib/unwind/arm_shortcut.h \
	lib/unwind/arm_skim.c lib/unwind/arm_skim.h \
	lib/unwind/cfi.h \
	lib/unwind/debug_frame.c lib/unwind/debug_frame.h \
	lib/unwind/exidx.c lib/unwind/exidx.h \
	lib/unwind/go_rule.c lib/unwind/go_rule.h \
	lib/unwind/go_table.c lib/unwind/go_table.h \
	lib/unwind/image.c lib/unwind/image.h \
	lib/unwind/machine.h \
	lib/unwind/pages.c lib/unwind/pages.h \
	lib/unwind/registers.c lib/unwind/registers.h \
	lib/unwind/rule.h \
	lib/unwind/rule_cache.c lib/unwind/rule_cache.h \
	lib/unwind/stack_search.c \
	lib/unwind/step.c \
	lib/unwind/table.c lib/unwind/table.h \
	lib/unwind/table_build.c lib/unwind/table_build.h \
	lib/unwind/table_make.c lib/unwind/table_make.h \
	lib/unwind/thumb_decode.c \
	lib/unwind/trail.c lib/unwind/trail.h \
	lib/unwind/unwind.c lib/unwind/unwind.h \
	lib/unwind/walk.h \
	lib/perf/events.c lib/perf/events.h \
	lib/perf/kernel.c lib/perf/kernel.h \
	lib/perf/perf.c lib/perf/perf.h \
	lib/perf/pfm_events.c lib/perf/pfm_events.h \
	lib/perf/records.c lib/perf/records.h \
	lib/perf/ring.c lib/perf/ring.h \
	lib/tasks/file_access.c lib/tasks/file_access.h \
	lib/tasks/file_helper.c lib/tasks/file_helper.h \
	lib/tasks/file_server.c lib/tasks/file_server.h \
	lib/tasks/images.c lib/tasks/images.h \
	lib/tasks/jit_map.c lib/tasks/jit_map.h \
	lib/tasks/kallsyms.c lib/tasks/kallsyms.h \
	lib/tasks/kernel_symbols.c lib/tasks/kernel_symbols.h \
	lib/tasks/kernel_part.c lib/tasks/kernel_part.h \
	lib/tasks/name_reading.c lib/tasks/name_reading.h \
	lib/tasks/live_file.c lib/tasks/live_file.h \
	lib/tasks/live_images.c lib/tasks/live_images.h \
	lib/tasks/live_tasks.c lib/tasks/live_tasks.h \
	lib/tasks/moved_code.c lib/tasks/moved_code.h \
	lib/tasks/named_tasks.c lib/tasks/named_tasks.h \
	lib/tasks/packed_names.c lib/tasks/packed_names.h \
	lib/tasks/proc_files.c lib/tasks/proc_files.h \
	lib/tasks/proc_maps.c lib/tasks/proc_maps.h \
	lib/tasks/proc_scan.c lib/tasks/proc_scan.h \
	lib/tasks/process.c lib/tasks/process.h \
	lib/tasks/shares.c lib/tasks/shares.h \
	lib/tasks/tasks.c lib/tasks/tasks.h \
	lib/vitals/census.c lib/vitals/census.h \
	lib/vitals/memory.c lib/vitals/memory.h \
	lib/vitals/monitor.c lib/vitals/monitor.h \
	lib/vitals/sensors.c lib/vitals/sensors.h \
	lib/vitals/traffic.c lib/vitals/traffic.h \
	lib/sampler/advice.c \
	lib/sampler/core_clock.c lib/sampler/core_clock.h \
	lib/sampler/cpu_sampler.c lib/sampler/cpu_sampler.h \
	lib/sampler/doze.c lib/sampler/doze.h \
	lib/sampler/pace.c lib/sampler/pace.h \
	lib/sampler/state.h \
	lib/sampler/plan.c lib/sampler/plan.h \
	lib/sampler/request.c lib/sampler/request.h \
	lib/sampler/sampler.c lib/sampler/sampler.h \
	lib/sampler/selftest.c lib/sampler/selftest.h \
	lib/sampler/spare.c lib/sampler/spare.h \
	lib/sampler/watchdog.c lib/sampler/watchdog.h \
	lib/counters/core.c lib/counters/core.h \
	lib/counters/difference.c lib/counters/difference.h \
	lib/counters/dump.c lib/counters/dump.h \
	lib/counters/freestanding.c lib/counters/freestanding.h \
	lib/counters/gcc_read.c lib/counters/gcc_read.h \
	lib/counters/ledger.c lib/counters/ledger.h \
	lib/counters/live.c lib/counters/live.h \
	lib/counters/llvm_layout.c lib/counters/llvm_layout.h \
	lib/counters/llvm_locate.c \
	lib/counters/llvm_read.c lib/counters/llvm_read.h \
	lib/counters/memory.c lib/counters/memory.h \
	lib/counters/read.c lib/counters/read.h \
	lib/counters/reading.c lib/counters/reading.h \
	lib/counters/shape.c lib/counters/shape.h \
	lib/counters/snapshot.c lib/counters/snapshot.h \
	lib/recorder/builder.c lib/recorder/builder.h \
	lib/recorder/id_cache.c lib/recorder/id_cache.h \
	lib/recorder/kernel_stack.c lib/recorder/kernel_stack.h \
	lib/recorder/recorder.c lib/recorder/recorder.h \
	lib/recorder/used_images.c lib/recorder/used_images.h \
	lib/recorder/user_stack.c lib/recorder/user_stack.h \
	lib/recorder/sighting.c lib/recorder/sighting.h \
	lib/recorder/wait_book.c lib/recorder/wait_book.h \
	lib/recorder/wait_guess.c lib/recorder/wait_guess.h \
	lib/recorder/wait_looks.c lib/recorder/wait_looks.h \
	lib/recorder/wait_watch.c lib/recorder/wait_watch.h \
	lib/waits/look.c lib/waits/look.h \
	lib/waits/switch_events.c lib/waits/switch_events.h \
	lib/waits/switches.c lib/waits/switches.h \
	lib/waits/wake_event.c lib/waits/wake_event.h \
	lib/control/client.c lib/control/client.h \
	lib/control/protocol.c lib/control/protocol.h
libcarom_libs = libcarom.a $(CORE_LIBS) $(PFM_LIBS)
if CFI_UNWINDER
libcarom_a_SOURCES += lib/unwind/aarch64.c lib/unwind/cfi.c lib/unwind/x86_64.c
libcarom_libs += $(DW_LIBS)
endif

libanalysis_a_SOURCES = \
	analysis/symbols/arm_hints.c analysis/symbols/arm_hints.h \
	analysis/symbols/binary.c analysis/symbols/binary.h \
	analysis/symbols/debug_info.c analysis/symbols/debug_info.h \
	analysis/symbols/debuginfod.c analysis/symbols/debuginfod.h \
	analysis/symbols/demangle.c analysis/symbols/demangle.h \
	analysis/symbols/finder.c analysis/symbols/finder.h \
	analysis/symbols/go_symbols.c analysis/symbols/go_symbols.h \
	analysis/symbols/libdw.c analysis/symbols/libdw.h \
	analysis/symbols/line_table.c analysis/symbols/line_table.h \
	analysis/symbols/plt.c analysis/symbols/plt.h \
	analysis/symbols/starts.c analysis/symbols/starts.h \
	analysis/symbols/starts_arm.c \
	analysis/symbols/starts_eh_frame.c \
	analysis/symbols/symbolizer.c analysis/symbols/symbolizer.h \
	analysis/wall/causes.c analysis/wall/causes.h \
	analysis/wall/choice.c analysis/wall/choice.h \
	analysis/wall/idle_threads.c analysis/wall/idle_threads.h \
	analysis/wall/own_code.c analysis/wall/own_code.h \
	analysis/code/code.c analysis/code/code.h \
	analysis/code/decoder.h \
	analysis/code/graph.c analysis/code/graph.h \
	analysis/pgo/afdo.c \
	analysis/pgo/calls.c \
	analysis/pgo/compare.c analysis/pgo/compare.h \
	analysis/pgo/compiler.c analysis/pgo/compiler.h \
	analysis/pgo/cost.c analysis/pgo/cost.h \
	analysis/pgo/counts.c analysis/pgo/counts.h \
	analysis/pgo/infer.c \
	analysis/pgo/kernel.c analysis/pgo/kernel.h \
	analysis/pgo/line_profile.c analysis/pgo/line_profile.h \
	analysis/pgo/llvm_text.c \
	analysis/pgo/model.h \
	analysis/pgo/network.c analysis/pgo/network.h \
	analysis/pgo/order.c analysis/pgo/order.h \
	analysis/pgo/placement.c analysis/pgo/placement.h \
	analysis/pgo/profdata.c analysis/pgo/profdata.h \
	analysis/pgo/samples.c analysis/pgo/samples.h \
	analysis/pgo/shadows.c analysis/pgo/shadows.h \
	analysis/pgo/sources.c analysis/pgo/sources.h \
	analysis/pgo/sparse.c analysis/pgo/sparse.h \
	analysis/pgo/staleness.c analysis/pgo/staleness.h \
	analysis/pgo/summary.c analysis/pgo/summary.h \
	analysis/pgo/tail_calls.c analysis/pgo/tail_calls.h \
	analysis/pgo/writers.h \
	analysis/pgo/written_lines.c analysis/pgo/written_lines.h \
	analysis/perfdata/attributes.c analysis/perfdata/attributes.h \
	analysis/perfdata/convert.c analysis/perfdata/convert.h \
	analysis/perfdata/deferred.c analysis/perfdata/deferred.h \
	analysis/perfdata/files.c analysis/perfdata/files.h \
	analysis/perfdata/header.c analysis/perfdata/header.h \
	analysis/perfdata/intervals.c analysis/perfdata/intervals.h \
	analysis/perfdata/kernel.c analysis/perfdata/kernel.h \
	analysis/perfdata/order.c analysis/perfdata/order.h \
	analysis/perfdata/stream.c analysis/perfdata/stream.h \
	analysis/counter_files/calls.c analysis/counter_files/calls.h \
	analysis/counter_files/from_core.c \
	analysis/counter_files/from_dump.c analysis/counter_files/from_dump.h \
	analysis/counter_files/from_process.c \
	analysis/counter_files/from_profile.c \
	analysis/counter_files/from_store.c \
	analysis/counter_files/gcno.c analysis/counter_files/gcno.h \
	analysis/counter_files/harvest.c analysis/counter_files/harvest.h \
	analysis/counter_files/names.c analysis/counter_files/names.h \
	analysis/counter_files/output.h \
	analysis/counter_files/output_gcda.c \
	analysis/counter_files/output_profraw.c \
	analysis/counter_files/output_store.c \
	analysis/counter_files/output_text.c \
	analysis/counter_files/text_flags.h \
	analysis/counter_files/units.c analysis/counter_files/units.h \
	analysis/counter_files/warnings.c analysis/counter_files/warnings.h \
	analysis/gcda/evidence.c analysis/gcda/evidence.h \
	analysis/gcda/facts.c analysis/gcda/facts.h \
	analysis/gcda/flow.c analysis/gcda/flow.h \
	analysis/gcda/gcda_counters.c analysis/gcda/gcda_counters.h \
	analysis/gcda/gimple.c analysis/gcda/gimple.h \
	analysis/gcda/linear.c analysis/gcda/linear.h \
	analysis/gcda/notes.c analysis/gcda/notes.h \
	analysis/gcda/owners.c analysis/gcda/owners.h \
	analysis/gcda/pass_dump.c analysis/gcda/pass_dump.h \
	analysis/gcda/read_notes.c \
	analysis/gcda/whole_counts.c analysis/gcda/whole_counts.h
if CAPSTONE
libanalysis_a_SOURCES += analysis/code/decoder.c analysis/code/describe.h \
	analysis/code/describe_aarch64.c analysis/code/describe_arm.c analysis/code/describe_x86_64.c
else
libanalysis_a_SOURCES += analysis/code/no_decoder.c
endif

libreport_a_SOURCES = \
	report/cli/choices.c report/cli/choices.h \
	report/cli/cli.c report/cli/cli.h \
	report/cli/companion.c report/cli/companion.h \
	report/cli/destination.c report/cli/destination.h \
	report/cli/digest.c report/cli/digest.h \
	report/cli/input.c report/cli/input.h \
	report/cli/output.c report/cli/output.h \
	report/cli/period.c report/cli/period.h \
	report/cli/progress.c report/cli/progress.h \
	report/cli/scan.c report/cli/scan.h \
	report/cli/time_events.c report/cli/time_events.h \
	report/cli/service.c report/cli/service.h \
	report/cli/snapshot_choice.c report/cli/snapshot_choice.h \
	report/cli/when.c report/cli/when.h \
	report/view/breakdown.c report/view/breakdown.h \
	report/view/call_tree.c report/view/call_tree.h \
	report/view/callers.c \
	report/view/cause_formats.c report/view/cause_formats.h \
	report/view/csv.c \
	report/view/cuts.c \
	report/view/folded.c \
	report/view/formats.h \
	report/view/grouping.c report/view/grouping.h \
	report/view/growth.c report/view/growth.h \
	report/view/join.c report/view/join.h \
	report/view/join_formats.c \
	report/view/json.c \
	report/view/json_output.c report/view/json_output.h \
	report/view/measure.c report/view/measure.h \
	report/view/noise.c report/view/noise.h \
	report/view/notes.c report/view/notes.h \
	report/view/quality.c report/view/quality.h \
	report/view/ratios.c report/view/ratios.h \
	report/view/shell_words.c report/view/shell_words.h \
	report/view/table.c report/view/table.h \
	report/view/text.c \
	report/view/threads.c report/view/threads.h \
	report/view/vitals_output.c report/view/vitals_output.h \
	report/view/vitals_summary.c report/view/vitals_summary.h \
	report/annotate/annotate.c \
	report/annotate/annotation.c report/annotate/annotation.h \
	report/annotate/code_listing.c \
	report/annotate/literals.c report/annotate/literals.h \
	report/annotate/options.c report/annotate/options.h \
	report/annotate/print.c report/annotate/print.h \
	report/annotate/rows.c report/annotate/rows.h \
	report/annotate/source_files.c report/annotate/source_files.h \
	report/annotate/source_listing.c \
	report/diff/common_detail.c report/diff/common_detail.h \
	report/diff/comparison.c report/diff/comparison.h \
	report/diff/diff.c \
	report/diff/limit.c report/diff/limit.h \
	report/diff/print.c \
	report/diff/ranking.c report/diff/ranking.h \
	report/diff/ranking_print.c \
	report/doctor/accuracy.c \
	report/doctor/black_box.c \
	report/doctor/doctor.c \
	report/doctor/findings.h \
	report/doctor/print.c \
	report/flame/flame.c \
	report/flame/graph.c report/flame/graph.h \
	report/flame/html.c \
	report/flame/lanes.c report/flame/lanes.h \
	report/flame/slice_parts.c report/flame/slice_parts.h \
	report/flame/svg.c \
	report/flame/timeline.c report/flame/timeline.h \
	report/flame/vital_strips.c report/flame/vital_strips.h \
	report/fleet/copy.c report/fleet/copy.h \
	report/fleet/merge.c \
	report/fleet/pack.c \
	report/record/child.c report/record/child.h \
	report/record/record.c \
	report/stat/choose.c \
	report/stacks/gather.c report/stacks/gather.h \
	report/stacks/stacks.c \
	report/stat/print.c report/stat/print.h \
	report/stat/stat.c \
	report/stat/tally.c report/stat/tally.h \
	report/timeline/bar.h \
	report/timeline/chart.c report/timeline/chart.h \
	report/timeline/json.c \
	report/timeline/landmark_list.c report/timeline/landmark_list.h \
	report/timeline/load_period.c report/timeline/load_period.h \
	report/timeline/overview.c report/timeline/overview.h \
	report/timeline/print.c report/timeline/print.h \
	report/timeline/signs.c report/timeline/signs.h \
	report/timeline/timeline.c \
	report/top/annotated_page.c report/top/annotated_page.h \
	report/top/draw.c report/top/draw.h \
	report/top/health.c report/top/health.h \
	report/top/keys.c report/top/keys.h \
	report/top/listing.c report/top/listing.h \
	report/top/source.c report/top/source.h \
	report/top/terminal.c report/top/terminal.h \
	report/top/top.c \
	report/top/view.c report/top/view.h \
	report/counters.c \
	report/events.c \
	report/import.c \
	report/mark.c \
	report/feedback/check.c \
	report/feedback/convert.c \
	report/feedback/flags.c \
	report/feedback/pgo.c \
	report/feedback/request.c report/feedback/request.h \
	report/report.c \
	report/snapshot.c \
	report/status.c \
	report/unwind_table.c
libreport_libs = libreport.a libanalysis.a $(libcarom_libs) $(REPORT_LIBS) -liberty -lm
carom_SOURCES = report/main.c
carom_LDADD = $(libreport_libs)
carom_DEPENDENCIES = libreport.a libanalysis.a libcarom.a

libdaemon_a_SOURCES = \
	daemon/harvest/books.c daemon/harvest/books.h \
	daemon/harvest/harvester.c daemon/harvest/harvester.h \
	daemon/harvest/host.h \
	daemon/blackbox/failed_units.c daemon/blackbox/failed_units.h \
	daemon/blackbox/guard.c daemon/blackbox/guard.h \
	daemon/blackbox/pstore.c daemon/blackbox/pstore.h \
	daemon/blackbox/reel.c daemon/blackbox/reel.h \
	daemon/blackbox/reel_format.h \
	daemon/blackbox/reel_play.c \
	daemon/blackbox/saving.c daemon/blackbox/saving.h \
	daemon/blackbox/settings.h \
	daemon/blackbox/surge.c daemon/blackbox/surge.h \
	daemon/blackbox/triggers.c daemon/blackbox/triggers.h \
	daemon/archive.c daemon/archive.h \
	daemon/archiver.c daemon/archiver.h \
	daemon/black_box.c daemon/black_box.h \
	daemon/budget.c daemon/budget.h \
	daemon/config.c daemon/config.h \
	daemon/config_snapshots.c daemon/config_snapshots.h \
	daemon/daemon.h \
	daemon/folders.c daemon/folders.h \
	daemon/history.c daemon/history.h \
	daemon/loop.c \
	daemon/parts.c \
	daemon/privileges.c daemon/privileges.h \
	daemon/reload.c \
	daemon/requests.c \
	daemon/server.c daemon/server.h \
	daemon/supervisor.c daemon/supervisor.h
libdaemon_libs = libdaemon.a $(libcarom_libs)
caromd_SOURCES = daemon/main.c
caromd_LDADD = $(libdaemon_libs)
caromd_DEPENDENCIES = libdaemon.a libcarom.a

if CMOCKA
check_PROGRAMS = \
	tests/unit/test_black_box \
	tests/unit/test_board \
	tests/unit/test_budget \
	tests/unit/test_counter_layouts \
	tests/unit/test_counter_ledger \
	tests/unit/test_elf_file \
	tests/unit/test_noise \
	tests/unit/test_packed_names \
	tests/unit/test_pgo_network \
	tests/unit/test_pgo_profiles \
	tests/unit/test_profile_laws \
	tests/unit/test_recorder \
	tests/unit/test_reload \
	tests/unit/test_retention \
	tests/unit/test_sampler \
	tests/unit/test_shares \
	tests/unit/test_store \
	tests/unit/test_store_limits \
	tests/unit/test_tasks \
	tests/unit/test_thin \
	tests/unit/test_doze \
	tests/unit/test_typed_values \
	tests/unit/test_unwind_64 \
	tests/unit/test_unwind_arm \
	tests/unit/test_unwind_self \
	tests/unit/test_unwind_tables \
	tests/unit/test_vitals
TESTS = $(check_PROGRAMS)
unit-programs: $(check_PROGRAMS)
endif

LDADD = libreplay.a libdaemon.a $(libreport_libs) $(CMOCKA_LIBS)

# Linked with -fsanitize=fuzzer they fuzz; else libreplay.a gives them a main() that reads files.
fuzzers = \
	tests/fuzz/fuzz_arm_code \
	tests/fuzz/fuzz_control \
	tests/fuzz/fuzz_core \
	tests/fuzz/fuzz_counters \
	tests/fuzz/fuzz_debug_frame \
	tests/fuzz/fuzz_dump \
	tests/fuzz/fuzz_elf \
	tests/fuzz/fuzz_exidx \
	tests/fuzz/fuzz_instrumented \
	tests/fuzz/fuzz_perf_data \
	tests/fuzz/fuzz_perf_records \
	tests/fuzz/fuzz_profdata \
	tests/fuzz/fuzz_pstore \
	tests/fuzz/fuzz_notes \
	tests/fuzz/fuzz_written_lines \
	tests/fuzz/fuzz_store \
	tests/fuzz/fuzz_symbols \
	tests/fuzz/fuzz_table \
	tests/fuzz/fuzz_text_files \
	tests/fuzz/fuzz_times
EXTRA_PROGRAMS = $(fuzzers)
EXTRA_LIBRARIES = libreplay.a
libreplay_a_SOURCES = tests/fuzz/replay.c
fuzzers: $(fuzzers)
.PHONY: fuzzers unit-programs

EXTRA_PROGRAMS += tests/bench/history
tests_bench_history_LDADD = $(libdaemon_libs)

EXTRA_PROGRAMS += tests/cli/programs/check_starts
tests_cli_programs_check_starts_LDADD = libanalysis.a $(libcarom_libs)
tests_cli_programs_check_starts_DEPENDENCIES = libanalysis.a libcarom.a

EXTRA_PROGRAMS += tests/cli/programs/make_store
tests_cli_programs_make_store_LDADD = $(libcarom_libs)
tests_cli_programs_make_store_DEPENDENCIES = libcarom.a

# Every description in boards/ is built in, as one C string.
BUILT_SOURCES = boards.inc
boards.inc: $(srcdir)/boards $(srcdir)/boards/*.ini
	$(AM_V_GEN)sed 's/\r$$//; s/^#.*//; s/[\\"]/\\&/g; s/.*/"&\\n"/' $(srcdir)/boards/*.ini >$@.tmp && \
		{ cmp -s $@.tmp $@ && rm $@.tmp || mv $@.tmp $@; }

# The flame graph's page becomes three C strings. page.js starts the other scripts, and so is last.
flame_scripts = report/flame/page/address.js \
	report/flame/page/flames.js \
	report/flame/page/lanes.js \
	report/flame/page/model.js \
	report/flame/page/noise.js \
	report/flame/page/search.js \
	report/flame/page/table.js \
	report/flame/page/text.js \
	report/flame/page/timeline.js \
	report/flame/page/tip.js \
	report/flame/page/vitals.js \
	report/flame/page/zoom.js \
	report/flame/page/page.js
flame_page = report/flame/page/body.html report/flame/page/style.css $(flame_scripts)
BUILT_SOURCES += flame_page.inc
flame_page.inc: $(flame_page)
	$(AM_V_GEN)embed() { echo "static const char $$1[] =" && shift && \
		(cd $(srcdir) && sed 's/\r$$//; s/[\\"?]/\\&/g; s/.*/"&\\n"/' "$$@") && echo ';'; } && \
	{ embed body_html report/flame/page/body.html && embed style_css report/flame/page/style.css && \
		embed scripts_js $(flame_scripts); } >$@.tmp && mv $@.tmp $@

fill_in = sed 's|@bindir[@]|$(bindir)|; s|@docdir[@]|$(docdir)|'
caromd.service: daemon/caromd.service.in Makefile
	$(AM_V_GEN)$(fill_in) $(srcdir)/daemon/caromd.service.in >$@
carom.conf: daemon/carom.sysusers
	$(AM_V_GEN)cp $(srcdir)/daemon/carom.sysusers $@

if SYSTEMD
systemdsystemunit_DATA = caromd.service daemon/caromd-store.service
sysusers_DATA = carom.conf
endif
# caromd.conf is an example there, so that installing never overwrites a machine's own settings.
nobase_dist_doc_DATA = CHANGELOG.md CONTRIBUTING.md README.md SECURITY.md \
	daemon/caromd.conf daemon/caromd-realtime.conf \
	docs/architecture.md docs/black-box.md docs/call-stacks.md docs/comparing.md \
	docs/compiler-profiles.md docs/counters.md docs/emulated-board.md docs/firmware.md \
	docs/flame-graphs.md docs/flame.png docs/fleets.md docs/from-perf.md docs/gcda.md \
	docs/getting-started.md docs/history.md docs/kernel-profiles.md docs/names.md docs/performance.md \
	docs/pgo-results.md docs/reports.md docs/sampling.md docs/service.md docs/static.md \
	docs/store-format.md docs/toolchains.md docs/top.md docs/top.png docs/troubleshooting.md \
	docs/vital-signs.md docs/waits.md docs/workaround.md docs/yocto.md

dist_man_MANS = docs/man/caromd.8 docs/man/caromd.conf.5
nodist_man_MANS = carom.1
carom.1: docs/man/carom.1.in options.roff Makefile
	$(AM_V_GEN)$(fill_in) $(srcdir)/docs/man/carom.1.in | sed '/The options are put here/r options.roff' >$@
if NATIVE
options.roff: docs/man/commands.sh $(bin_PROGRAMS)
	$(AM_V_GEN)$(srcdir)/docs/man/commands.sh ./carom >$@.tmp && mv $@.tmp $@
else
# The program cannot be run for them, and the page points to --help.
options.roff:
	$(AM_V_GEN): >$@
endif

completiondir = $(datadir)/bash-completion/completions
completion_DATA = completions/carom completions/caromd
$(completion_DATA): report/completion.bash
	$(AM_V_GEN)$(MKDIR_P) completions && cp -f $(srcdir)/report/completion.bash $@

# Commands with libraries that a small board goes without. See report/cli/companion.h.
if PROTOBUF_C
noinst_LIBRARIES += libpprof.a
libpprof_a_SOURCES = report/export/pprof.c report/export/pprof.h
nodist_libpprof_a_SOURCES = pprof.pb-c.c pprof.pb-c.h
BUILT_SOURCES += pprof.pb-c.h
pprof.pb-c.h: report/export/pprof.proto
	$(AM_V_GEN)$(PROTOC_C) --proto_path=$(srcdir)/report/export --c_out=. pprof.proto
pprof.pb-c.c: pprof.pb-c.h ;

bin_PROGRAMS += carom-export
carom_export_SOURCES = report/export/export.c report/export/firefox.c report/export/firefox.h
carom_export_LDADD = libpprof.a $(libreport_libs) $(PROTOBUF_C_LIBS)
carom_export_DEPENDENCIES = libpprof.a libreport.a libanalysis.a libcarom.a

if CURL
bin_PROGRAMS += carom-push
carom_push_SOURCES = \
	report/fleet/position.c report/fleet/position.h \
	report/fleet/push.c \
	report/fleet/pyroscope.c report/fleet/pyroscope.h \
	report/fleet/sender.c report/fleet/sender.h
carom_push_LDADD = $(carom_export_LDADD) $(CURL_LIBS)
carom_push_DEPENDENCIES = $(carom_export_DEPENDENCIES)
if SYSTEMD
systemdsystemunit_DATA += carom-push.service report/fleet/carom-push.timer
endif
endif
endif
carom-push.service: report/fleet/carom-push.service.in Makefile
	$(AM_V_GEN)$(fill_in) $(srcdir)/report/fleet/carom-push.service.in >$@

CLEANFILES = $(EXTRA_PROGRAMS) $(EXTRA_LIBRARIES) $(completion_DATA) boards.inc carom.1 carom.conf \
	carom-push.service caromd.service flame_page.inc options.roff pprof.pb-c.c pprof.pb-c.h
EXTRA_DIST = $(flame_page) daemon/carom.sysusers daemon/caromd.service.in \
	daemon/caromd-store.service report/completion.bash \
	report/export/pprof.proto report/fleet/carom-push.service.in report/fleet/carom-push.timer \
	.ci .clang-format .clang-tidy .eslintrc.yml .shellcheckrc LICENSE \
	boards buildroot debian dev docs kpatch meta-carom runtime tests tools
