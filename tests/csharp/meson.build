if not dotnet.found() or meson.is_cross_build()
  subdir_done()
endif

csharp_options = test_options + {
  'env': test_options['env'] + {
    'PTXRT_BUILD': meson.project_build_root(),
    'PTXRT_CC': meson.get_compiler('c').cmd_array()[-1],
    'PTXRT_DOTNET': dotnet.full_path(),
    'PYTHONPATH': ':'.join(
      meson.current_source_dir(),
      meson.project_source_root() / 'bindings/declarations',
    ),
  },
  'timeout': 900,
}
test(
  'csharp',
  test_python,
  args: [pytest_args, meson.current_source_dir()],
  depends: [ptxrt_shared, ptxrt_command, binding_kernels],
  suite: 'csharp',
  priority: 1,
  kwargs: csharp_options,
)
