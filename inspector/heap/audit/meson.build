sources += files(
  'audit.c',
  'casework.c',
  'collector.c',
  'foreign.c',
  'hands.c',
  'leaks.c',
  'neighbours.c',
  'pools.c',
  'remains.c',
  'sizes.c',
  'sweep.c',
  'types.c',
)
