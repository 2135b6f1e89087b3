if not is_variable('python_package')
  subdir_done()
endif

python_kernels = [kernel_ptx['add']] + runtime_kernels
foreach name : ['kernels', 'textures']
  python_kernels += custom_target(
    input: name + '.cu',
    output: name + '.ptx',
    command: nvcc_ptx_command,
    build_by_default: true,
  )
endforeach

test(
  'python',
  python,
  args: pytest_arguments + [meson.current_source_dir()],
  kwargs: python_test_options + {'depends': python_package + python_kernels + [ptxrt_command]},
)
