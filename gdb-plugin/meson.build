# The build tree gets a copy, so that the loader there finds this build's library.
fs = import('fs')

fs.copyfile('obhead-gdb.py', install: true, install_dir: plugin_folder)

soname = 'libobhead.so.' + meson.project_version().split('.')[0]
library_from_plugin = run_command(
  relative_path,
  plugin_folder,
  prefix / get_option('libdir') / soname,
  check: true,
)
install_symlink(soname, install_dir: plugin_folder, pointing_to: library_from_plugin.stdout().strip())

subdir('obhead')
