# The tests load the library into Python, so it must be built for this machine.
if meson.is_cross_build()
  subdir_done()
endif

foreach name, environment : {
  'instructions': {},
  'instructions_baseline': {'PTXRT_CPU_BASELINE': '1', 'PTXRT_DEVICE': 'cpu'},
}
  environment += test_options['env'] + {'PTXRT_LIBRARY': ptxrt_shared.full_path()}
  test(
    name,
    test_python,
    args: [pytest_args, files('test_instructions.py', 'test_later_chips.py')],
    depends: ptxrt_shared,
    suite: 'instructions',
    kwargs: test_options + {'env': environment},
  )
endforeach
