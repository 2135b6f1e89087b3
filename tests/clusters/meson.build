if not is_variable('python_package')
  subdir_done()
endif

cluster_kernels = custom_target(
  input: 'libraries.cu',
  output: 'libraries.ptx',
  command: nvcc_command + ['-ptx', '-arch=compute_90'],
  build_by_default: true,
)

test(
  'clusters',
  python,
  args: pytest_arguments + [meson.current_source_dir()],
  suite: 'cpu',
  kwargs: python_test_options + {'depends': python_package + [cluster_kernels]},
)
