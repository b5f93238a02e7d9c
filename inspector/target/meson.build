sources += files(
  'binary.c',
  'capture.c',
  'copy.c',
  'core.c',
  'core_notes.c',
  'debug_file.c',
  'debuginfod.c',
  'decompress.c',
  'elf_format.c',
  'exports.c',
  'files.c',
  'host.c',
  'link_map.c',
  'memory.c',
  'module.c',
  'module_file.c',
  'module_match.c',
  'module_rebuild.c',
  'named_file.c',
  'output_file.c',
  'page_cache.c',
  'pause.c',
  'process.c',
  'refusal.c',
  'regions.c',
  'scratch.c',
  'shared_library.c',
  'snapshot.c',
  'snapshot_notes.c',
  'source_lines.c',
  'symbols.c',
  'target.c',
  'threads.c',
  'unwind.c',
  'worker.c',
)
libraries += [dependency('libelf'), dependency('zlib'), dependency('threads'), dependency('dl')]

# These are loaded when they are needed, so only their headers are used here.
foreach name : ['libarchive', 'libdebuginfod', 'libdw']
  libraries += dependency(name).partial_dependency(compile_args: true, includes: true)
endforeach
