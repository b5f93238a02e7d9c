sources += files('modules.c')
