sources += files('builtin.c')

# Native, so that a fuzzer's build does not give it the flags that only a fuzzer can link with.
packer = executable(
  'pack-layouts',
  base_sources + files('../c_struct.c', '../catalog.c', '../packed.c', 'pack.c'),
  c_args: '-D_GNU_SOURCE',
  include_directories: includes,
  dependencies: [unistring, dependency('libdeflate')],
  native: true,
)
packed_layouts = custom_target(
  input: 'layouts.tsv',
  output: 'layouts.bin',
  command: packer,
  feed: true,
  capture: true,
)

# A target of its own, because no compiler reports an included binary as a dependency.
sources += custom_target(
  input: ['embed.S', packed_layouts],
  output: 'layouts.o',
  command: [cc.cmd_array(), '-c', '@INPUT0@', '-DLAYOUTS="@INPUT1@"', '-o', '@OUTPUT@'],
)
