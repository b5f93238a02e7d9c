sources += files('page.c')

# A target of its own, because no compiler reports an included file as a dependency.
sources += custom_target(
  input: ['embed.S', 'page.css', 'page.js'],
  output: 'page_files.o',
  command: [
    cc.cmd_array(),
    ['-c', '@INPUT0@', '-DSTYLE_SHEET="@INPUT1@"', '-DSCRIPT="@INPUT2@"', '-o', '@OUTPUT@'],
  ],
)
