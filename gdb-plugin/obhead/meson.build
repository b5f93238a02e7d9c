foreach name : [
  '__init__.py',
  'commands.py',
  'errors.py',
  'expressions.py',
  'functions.py',
  'library.py',
  'objfiles.py',
  'output.py',
  'printers.py',
  'session.py',
  'watch.py',
]
  fs.copyfile(name, install: true, install_dir: plugin_folder / 'obhead')
endforeach
