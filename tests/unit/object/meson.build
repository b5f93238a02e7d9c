unit_tests += ['object/line_table.c']
