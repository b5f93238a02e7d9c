# For tests/e2e/test_out_of_memory.py.
executable('starve', 'starve.c', dependencies: internals_dep, export_dynamic: true)
