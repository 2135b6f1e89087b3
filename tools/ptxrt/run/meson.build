command_sources += files(
  'argument.c',
  'command.c',
  'job.c',
  'launch.c',
  'parameter.c',
  'prepare.c',
  'results.c',
  'slots.c',
  'struct.c',
  'supervise.c',
  'variable.c',
  'watch.c',
)
