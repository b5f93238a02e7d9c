cmocka = dependency('cmocka', required: false, disabler: true)

# A folder a layer; each names its test programs.
unit_tests = []
subdir('base')
subdir('target')
subdir('layout')
subdir('object')
subdir('report')

foreach source : unit_tests
  name = source.replace('.c', '').replace('/', '-')
  program = executable(name, source, dependencies: [internals_dep, cmocka])
  test(name, program, suite: 'unit', protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'})
endforeach
