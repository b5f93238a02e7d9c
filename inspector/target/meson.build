sources += files(
  'binary.c',
  'debug_file.c',
  'debuginfod.c',
  'elf_format.c',
  'exports.c',
  'files.c',
  'shared_library.c',
)
libraries += [dependency('libelf'), dependency('zlib'), dependency('threads'), dependency('dl')]

# These are loaded when they are needed, so only their headers are used here.
foreach name : ['libarchive', 'libdebuginfod', 'libdw']
  libraries += dependency(name).partial_dependency(compile_args: true, includes: true)
endforeach
