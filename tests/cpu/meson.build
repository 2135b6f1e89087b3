cpu_fixtures = []
foreach output, recipe : {
  'features.ptx': ['features.cu', '-lineinfo'],
  'features_debug.ptx': ['features.cu', '-G'],
  'local_arrays.ptx': ['local_arrays.cu', '-G'],
  'bugs.ptx': ['bugs.cu', '-lineinfo'],
}
  cpu_fixtures += custom_target(
    input: recipe[0],
    output: output,
    command: nvcc_command + ['-ptx', '-arch=compute_80', recipe[1]],
    build_by_default: true,
  )
endforeach

cpu_helpers = static_library('cpu_helpers', 'helpers.c', dependencies: test_dep)
foreach name : ['device', 'faults', 'features', 'findings', 'host_memory', 'lost_work', 'pointer_params', 'ptx', 'races', 'reports', 'shortcuts', 'unset']
  # On two workers, the races that these kernels are meant to have would be the process's too.
  runs_alone = name == 'races' and get_option('b_sanitize') == 'thread'
  environment = test_options['env'] + (runs_alone ? {'PTXRT_CPU_THREADS': '1'} : {})
  test(
    'cpu ' + name,
    executable('test_' + name, 'test_' + name + '.c', link_with: cpu_helpers, dependencies: test_dep),
    depends: cpu_fixtures,
    suite: 'cpu',
    kwargs: test_options + {'env': environment},
  )
endforeach
