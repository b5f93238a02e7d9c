# Only a build that is set up with clang.ini can link these; `./dev fuzz` makes one.
shared = static_library(
  'fuzz',
  ['debugger.c', 'fuzz.c', 'reads.c'],
  dependencies: internals_dep,
  build_by_default: false,
)
fuzzers = []
foreach name : ['core', 'layout', 'line_table', 'memory', 'path']
  fuzzers += executable(
    name,
    name + '.c',
    dependencies: internals_dep,
    link_whole: shared,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endforeach
alias_target('fuzzers', fuzzers)
