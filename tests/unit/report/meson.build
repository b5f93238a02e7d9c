unit_tests += ['report/json.c', 'report/no_locale.c', 'report/text.c']
