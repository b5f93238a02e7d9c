foreach name : [
  '__init__.py',
  'commands.py',
  'expressions.py',
  'library.py',
  'objfiles.py',
  'output.py',
  'session.py',
]
  fs.copyfile(name, install: true, install_dir: plugin_folder / 'obhead')
endforeach
