unit_tests += ['report/json.c', 'report/long_text.c', 'report/text.c']
