base_sources = files('address_map.c', 'arena.c', 'error.c', 'escape.c', 'nearest.c', 'text.c', 'vector.c')
unistring = cc.find_library('unistring', has_headers: 'unistr.h')
sources += base_sources + files('demangle.c')
libraries += [unistring, cc.find_library('iberty', has_headers: 'libiberty/demangle.h')]
