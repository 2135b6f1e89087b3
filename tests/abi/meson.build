# Each client runs as it was compiled at its release, and as it compiles today.
foreach release : ['1.0.0', '1.1.0']
  foreach header, folder : {'own': release, 'current': '../../include'}
    name = 'client_@0@_with_@1@_header'.format(release.underscorify(), header)
    test(
      name,
      executable(
        name,
        release / 'client.c',
        include_directories: include_directories(folder),
        link_with: ptxrt_shared,
      ),
      args: meson.current_source_dir() / release / 'kernels.fatbin',
      suite: 'abi',
      kwargs: test_options,
    )
  endforeach
endforeach
