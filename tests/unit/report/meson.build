unit_tests += ['report/json.c', 'report/text.c']
