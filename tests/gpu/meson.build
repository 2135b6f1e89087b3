if not windows
  gpu_kernels = custom_target(input: 'kernels.cu', output: 'kernels.ptx', command: nvcc_ptx_command)
  test(
    'soak',
    executable('soak', 'soak.c', 'soak_work.c', dependencies: runtime_test_dep),
    args: get_option('b_sanitize') == 'none' ? [] : ['--instrumented'],
    depends: gpu_kernels,
    suite: 'gpu',
    kwargs: test_options,
  )

  foreach name : ['captures', 'graphs', 'large', 'ordering']
    test(
      'gpu ' + name,
      executable(name, name + '.c', dependencies: runtime_test_dep),
      depends: [gpu_kernels, runtime_kernels],
      suite: 'gpu',
      kwargs: test_options,
    )
  endforeach

  kernel_faults = executable('kernel_faults', 'kernel_faults.c', dependencies: stand_in_dep)
  foreach name, args : {'kernel faults': [], 'stand-in kernel faults': ['--stand-in']}
    test(name, kernel_faults, args: args, depends: gpu_kernels, suite: 'gpu', kwargs: test_options)
  endforeach
endif
