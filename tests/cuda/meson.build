stand_in_dep = declare_dependency(
  include_directories: include_directories('.'),
  link_with: static_library(
    'stand_in',
    'stand_in.c',
    'stand_in_calls.c',
    'stand_in_memory.c',
    'stand_in_work.c',
    c_args: test_args,
    dependencies: ptxrt_internal_dep.partial_dependency(includes: true, compile_args: true),
  ),
  dependencies: runtime_test_dep,
)

running_driver_dep = declare_dependency(
  include_directories: include_directories('running'),
  link_with: static_library(
    'running_driver',
    'running/code.c',
    'running/driver.c',
    'running/launch.c',
    'running/memory.c',
    'running/queue.c',
    c_args: test_args,
    dependencies: ptxrt_internal_dep.partial_dependency(includes: true, compile_args: true),
  ),
  dependencies: ptxrt_internal_dep,
)

foreach name : ['busy', 'devices', 'memory', 'programs', 'releases', 'rules', 'textures']
  test(
    'stand-in ' + name,
    executable(name, name + '.c', dependencies: stand_in_dep),
    suite: 'cuda',
    kwargs: test_options,
  )
endforeach
test(
  'stand-in mapped',
  executable('mapped', '../runtime/mapped.c', dependencies: stand_in_dep),
  suite: 'cuda',
  kwargs: test_options,
)
