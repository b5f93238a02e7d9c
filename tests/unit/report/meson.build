unit_tests += ['report/json.c', 'report/long_text.c', 'report/no_locale.c', 'report/text.c']
