sources += files(
  'c_struct.c',
  'cache.c',
  'catalog.c',
  'check.c',
  'compare.c',
  'dwarf/c_type.c',
  'dwarf/dwarf_catalog.c',
  'dwarf/dwarf_file.c',
  'dwarf/libdwarf_handle.c',
  'dwarf/name_filter.c',
  'dwarf/search.c',
  'dwarf/sections.c',
  'dwarf/struct_reader.c',
  'dwarf/units.c',
  'fingerprint.c',
  'input.c',
  'installation.c',
  'interpreter.c',
  'layout.c',
  'linkage.c',
  'packed.c',
  'release.c',
  'relocation.c',
  'saved_read.c',
  'saved_write.c',
  'series.c',
  'table.c',
  'upgrade.c',
)
subdir('builtin')

libraries += [dependency('libelf'), dependency('libdeflate'), dependency('jansson')]

# It is loaded when it is needed, so only its headers are used here.
libdwarf = dependency('libdwarf', required: false, method: 'pkg-config', include_type: 'system')
if libdwarf.found()
  libraries += declare_dependency(
    dependencies: libdwarf.partial_dependency(compile_args: true, includes: true),
    compile_args: '-DLIBDWARF_FOLDER="@0@/"'.format(libdwarf.get_variable('libdir')),
  )
else
  # The dated releases, such as Debian 12's, have no pkg-config file.
  cc.has_header('libdwarf/libdwarf.h', required: true)
  libraries += declare_dependency(compile_args: '-isystem/usr/include/libdwarf')
endif
