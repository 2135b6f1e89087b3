# The same flags as in src/build.sh.
conformance_ptx = []
foreach name, arch : {'library_cub': '80', 'library_curand': '75', 'library_std': '75'}
  conformance_ptx += custom_target(
    input: 'src' / name + '.cu',
    output: name + '.ptx',
    depend_files: 'src/common.cuh',
    command: nvcc_command + ['-ptx', '-arch=compute_' + arch],
    build_by_default: true,
  )
endforeach

foreach name, options : {'conformance': [], 'conformance_checked': ['--check', '--device', 'cpu']}
  test(
    name,
    test_python,
    args: [files('run'), '--built-dir', meson.current_build_dir(), options],
    depends: [ptxrt_command, conformance_ptx],
    suite: 'conformance',
    kwargs: command_test_options,
  )
endforeach

if not windows
  with_running_driver = executable(
    'with_running_driver',
    'with_running_driver.c',
    objects: ptxrt_command.extract_all_objects(recursive: false),
    dependencies: [running_driver_dep, command_dependencies],
    link_args: command_link_args,
  )
  foreach name, options : {
    'guarded': [],
    'guarded_split': ['--split', '0.001'],
    'split': ['--split', '0.001', '--no-guard'],
  }
    test(
      'conformance_' + name,
      test_python,
      args: [
        files('run'),
        ['--built-dir', meson.current_build_dir()],
        ['--ptxrt', with_running_driver, '--device', 'gpu'],
        options,
      ],
      depends: conformance_ptx,
      suite: 'conformance',
      kwargs: test_options + {'env': test_options['env'] + {'RUNNING_DRIVER_BLOCKS': '1'}},
    )
  endforeach
endif
