plugin_from_program = run_command(
  relative_path,
  prefix / get_option('bindir'),
  plugin_folder,
  check: true,
).stdout().strip()

# Linked to the static library, which starts sooner.
obhead = executable(
  'obhead',
  files('complete.c', 'gdb.c', 'main.c', 'terminal.c'),
  c_args: '-DPLUGIN_FOLDER="@0@"'.format(plugin_from_program),
  dependencies: internals_dep,
  install: true,
)

custom_target(
  output: 'obhead.1',
  command: executable(
    'write-manual',
    'manual.c',
    c_args: '-DOBHEAD_SUMMARY="@0@"'.format(summary),
    dependencies: internals_dep,
  ),
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
)

install_data(
  'completion/obhead.bash',
  rename: 'obhead',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)
install_data(
  'completion/obhead.zsh',
  rename: '_obhead',
  install_dir: get_option('datadir') / 'zsh/site-functions',
)

subdir('packaging')
