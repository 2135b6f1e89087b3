# CUDA source, compiled through the command.
foreach name : ['headers', 'encodings', 'like_nvcc', 'toolkits', 'variables']
  test(
    'source_' + name,
    test_python,
    args: [pytest_args, files('test_@0@.py'.format(name))],
    depends: ptxrt_command,
    suite: 'source',
    kwargs: command_test_options,
  )
endforeach
