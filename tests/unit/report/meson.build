unit_tests += ['report/json.c', 'report/long_text.c', 'report/templates.c', 'report/text.c']
