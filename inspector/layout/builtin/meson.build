sources += files('builtin.c')

# A target of its own, because no compiler reports an included binary as a dependency.
sources += custom_target(
  input: ['embed.S', 'layouts.bin'],
  output: 'layouts.o',
  command: [cc.cmd_array(), '-c', '@INPUT0@', '-DLAYOUTS="@INPUT1@"', '-o', '@OUTPUT@'],
)
layout_generator_sources = files('generate.c')
