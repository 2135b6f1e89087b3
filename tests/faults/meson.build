fault_dep = declare_dependency(
  link_with: static_library('subjects', 'subjects.c', dependencies: stand_in_dep),
  compile_args: '-DTEST_SANITIZERS="@0@"'.format(get_option('b_sanitize')),
  dependencies: stand_in_dep,
)

# Each test's other sources, libraries and link options, and what else it needs built.
fault_tests = {
  'random_copies': {},
  'random_launches': {},
  'random_modules': {'sources': 'module_maker.c', 'dependencies': running_driver_dep},
  'random_releases': {},
}
if not windows
  swept = {
    'sources': ['sweep.c', 'remembering_nvrtc.c'],
    'link_args': '-Wl,--wrap=pthread_create,--wrap=prt_library_symbol',
    'depends': module_fixtures,
  }
  own_process = {'sources': ['own_process.c', 'workload.c']}
  plugins = [
    shared_module('eager_plugin', 'eager_plugin.c', 'workload.c', dependencies: ptxrt_dep),
    shared_module('source_plugin', 'source_plugin.c', dependencies: ptxrt_dep),
    shared_module('plugin', 'plugin.c', 'workload.c', dependencies: ptxrt_dep),
    shared_module(
      'stand_in_plugin',
      'plugin.c',
      'workload.c',
      c_args: '-DWITH_STAND_IN',
      dependencies: stand_in_dep,
    ),
  ]
  fault_tests += {
    'exits': own_process,
    'forks': own_process,
    'sweep_code': swept,
    'sweep_work': swept,
    'unloading': own_process + {
      'depends': plugins,
      'env': {'GLIBC_TUNABLES': 'glibc.malloc.tcache_count=0:glibc.malloc.arena_max=1'},
    },
  }
endif

foreach name, extra : fault_tests
  test(
    name,
    executable(
      name,
      name + '.c',
      extra.get('sources', []),
      link_args: extra.get('link_args', []),
      dependencies: [fault_dep, extra.get('dependencies', [])],
    ),
    depends: [runtime_kernels, extra.get('depends', [])],
    suite: 'faults',
    priority: name.startswith('sweep') ? 1 : 0, # the longest start first
    kwargs: test_options + {'env': test_options['env'] + extra.get('env', {})},
  )
endforeach
