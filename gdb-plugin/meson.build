# The build tree gets a copy, so that the loader there finds this build's library.
fs = import('fs')
plugin_folder = get_option('datadir') / 'obhead'

fs.copyfile('obhead-gdb.py', install: true, install_dir: plugin_folder)
subdir('obhead')
