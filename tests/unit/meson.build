cmocka = dependency('cmocka', required: false, disabler: true)
if is_disabler(cmocka)
  # The library builds without cmocka, but the tests must not pass by being absent.
  message = 'The unit tests need cmocka. Install it, and run `meson setup --reconfigure`.'
  test('cmocka-is-missing', find_program('sh'), args: ['-c', 'echo "$0"; exit 1', message])
endif

# A folder a layer; each names its test programs.
unit_tests = []
subdir('base')
subdir('target')
subdir('layout')
subdir('object')
subdir('heap')
subdir('report')

# Under ASan too, a refused allocation must come back as NULL. And its leak check crashes when it
# misjudges where a library that was loaded late keeps its thread-local variables.
settings = {
  'CMOCKA_MESSAGE_OUTPUT': 'TAP',
  'ASAN_OPTIONS': 'allocator_may_return_null=1:intercept_tls_get_addr=0',
}
foreach source : unit_tests
  name = source.replace('.c', '').replace('/', '-')
  program = executable(name, source, dependencies: [internals_dep, cmocka])
  test(name, program, suite: 'unit', protocol: 'tap', env: settings)
endforeach
