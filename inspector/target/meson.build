sources += files(
  'files.c',
  'host.c',
  'memory.c',
  'named_file.c',
  'output_file.c',
  'page_cache.c',
  'regions.c',
  'scratch.c',
  'shared_library.c',
  'target.c',
  'threads.c',
  'unwind.c',
  'worker.c',
  'core/core.c',
  'core/core_notes.c',
  'core/decompress.c',
  'core/link_map.c',
  'core/snapshot.c',
  'core/snapshot_notes.c',
  'modules/binary.c',
  'modules/debug_file.c',
  'modules/debuginfod.c',
  'modules/dwarf_image.c',
  'modules/elf_format.c',
  'modules/exports.c',
  'modules/module.c',
  'modules/module_file.c',
  'modules/module_match.c',
  'modules/module_rebuild.c',
  'modules/source_lines.c',
  'modules/symbols.c',
  'process/capture.c',
  'process/copy.c',
  'process/pause.c',
  'process/process.c',
  'process/refusal.c',
)
libraries += [dependency('libelf'), dependency('libdeflate'), dependency('threads'), dependency('dl')]

# These are loaded when they are needed, so only their headers are used here.
foreach name : ['libarchive', 'libdebuginfod', 'libdw']
  libraries += dependency(name).partial_dependency(compile_args: true, includes: true)
endforeach
