# The caps are POSIX resource limits.
if not windows
  roomy_cubin = custom_target(
    input: 'roomy.cu',
    output: 'roomy.cubin',
    command: nvcc_command + ['-cubin', '-arch=sm_90'],
    build_by_default: true,
  )
  # A sanitizer reserves terabytes, and slows everything down.
  limits_env = {'PTXRT_SANITIZED': get_option('b_sanitize') in ['none', ''] ? '' : '1'}
  foreach name : ['files', 'command', 'compiling', 'cpu_device', 'growth', 'inert']
    test(
      'limits_' + name,
      test_python,
      args: [pytest_args, files('test_@0@.py'.format(name))],
      depends: [ptxrt_command, ptxrt_shared, command_fixtures, roomy_cubin],
      suite: 'limits',
      priority: name == 'growth' ? 1 : 0, # the longest start first
      kwargs: test_options + {'env': test_options['env'] + limits_env, 'timeout': 900},
    )
  endforeach
endif
