if not meson.is_cross_build()
  test(
    'docs',
    test_python,
    args: [pytest_args, files('test_docs.py')],
    suite: 'docs',
    kwargs: test_options,
  )
endif
