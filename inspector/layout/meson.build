sources += files(
  'cache.c',
  'catalog.c',
  'dwarf/c_type.c',
  'dwarf/debug_file.c',
  'dwarf/dwarf_catalog.c',
  'dwarf/name_filter.c',
  'dwarf/search.c',
  'dwarf/sections.c',
  'dwarf/struct_reader.c',
  'dwarf/units.c',
  'interpreter.c',
  'layout.c',
  'member_path.c',
  'packed.c',
  'table.c',
)

libdwarf = dependency('libdwarf', required: false, include_type: 'system')
if not libdwarf.found()
  # The dated releases, such as Debian 12's, have no pkg-config file.
  libdwarf = declare_dependency(
    dependencies: cc.find_library('dwarf', has_headers: 'libdwarf/libdwarf.h'),
    compile_args: ['-isystem', '/usr/include/libdwarf'],
  )
endif
libraries += [libdwarf, dependency('libelf'), dependency('libdeflate')]
