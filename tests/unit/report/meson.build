unit_tests += ['report/json.c', 'report/long_text.c', 'report/redact.c', 'report/templates.c', 'report/text.c']
