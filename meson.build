project(
  'obhead',
  'c',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: [
    'c_std=c11',
    'warning_level=2',
    'buildtype=debugoptimized',
    'pkgconfig.relocatable=true',
  ],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DOBHEAD_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wmissing-prototypes',
    '-Wformat-security',
    '-Wvla',
    '-mpopcnt',
  ),
  meson.get_external_property('coverage_args', []),  # for the fuzzers
  language: 'c',
)

summary = 'look inside a CPython process or core dump without running code in it'

# What is installed finds the rest by relative paths, so that the whole prefix may be moved.
prefix = get_option('prefix')
plugin_folder = prefix / get_option('datadir') / 'obhead'
relative_path = [find_program('realpath'), '--canonicalize-missing', '--no-symlinks', '--relative-to']

subdir('inspector')
subdir('gdb-plugin')
subdir('tests')
