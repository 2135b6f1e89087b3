if not is_variable('python_package')
  subdir_done()
endif

test(
  'textures',
  python,
  args: pytest_arguments + [meson.current_source_dir()],
  suite: 'instructions',
  kwargs: python_test_options,
)
