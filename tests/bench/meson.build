driver_kernels = custom_target(
  input: 'driver_kernels.cu',
  output: 'driver_kernels.ptx',
  command: nvcc_ptx_command,
  build_by_default: true,
)
foreach name : ['busy', 'copies', 'driver']
  program = executable(name, name + '.c', 'beside.c', dependencies: ptxrt_internal_dep)
  benchmark(name, program, args: driver_kernels, kwargs: test_options)
endforeach

if not windows and not meson.is_cross_build()
  c_baseline = shared_library(
    'c_baseline',
    'c_baseline.c',
    dependencies: [ptxrt_dep, cuda_headers, cc.find_library('dl', required: false)],
  )
  if is_variable('python_package')
    benchmark(
      'python',
      python,
      args: [files('python.py'), c_baseline, kernel_ptx['add']],
      kwargs: python_test_options,
    )
  endif
  if dotnet.found()
    benchmark(
      'csharp',
      find_program('csharp/run.py'),
      args: files('csharp/Bench.csproj'),
      depends: [c_baseline, kernel_ptx['add']],
      kwargs: csharp_options,
    )
    benchmark(
      'csharp-kernels',
      find_program('csharp/run.py'),
      args: files('csharp_kernels/KernelBench.csproj'),
      depends: [c_baseline, kernel_ptx['add'], ptxrt_command],
      kwargs: csharp_options,
    )
    benchmark(
      'no-kernels',
      find_program('csharp/no_kernels.py'),
      depends: [ptxrt_shared, ptxrt_command],
      kwargs: csharp_options,
    )
    benchmark(
      'unchanged-build',
      find_program('csharp/unchanged_build.py'),
      depends: ptxrt_command,
      kwargs: csharp_options,
    )
  endif
  if build_fortran
    benchmark(
      'fortran',
      executable(
        'bench_fortran',
        'bench_fortran.f90',
        link_with: c_baseline,
        dependencies: ptxrt_fortran_dep,
      ),
      depends: kernel_ptx['add'],
      kwargs: test_options,
    )
  endif
endif

benchmark('indexing', executable('indexing', 'indexing.c', dependencies: ptxrt_internal_dep))
benchmark('listing', toolkit_libraries, args: [ptxrt_command, cuda_root, '--time'], timeout: 600)

# These take long to compile, so they are built only when the benchmarks run.
if not windows
  bench_ptx = {}
  foreach name, count : {'many': '200', 'small': '1'}
    source = custom_target(
      output: name + '_kernels.cu',
      command: [find_program('../../ptx/many_kernels.py'), count],
      capture: true,
      build_by_default: false,
    )
    bench_ptx += {name: source}
  endforeach
  bench_ptx += {'templates': files('../../ptx/cub_kernels.cu')}
  benchmark(
    'guard',
    executable(
      'guard',
      'guard.c',
      'beside.c',
      c_args: '-DTOOLKIT_BIN="@0@"'.format(cuda_root / 'bin'),
      dependencies: ptxrt_internal_dep,
    ),
    args: custom_target(
      input: 'guard_kernels.cu',
      output: 'guard_kernels.ptx',
      depend_files: 'ordinary.cu',
      command: nvcc_ptx_command,
      build_by_default: false,
    ),
    kwargs: test_options,
  )
  load_bench = executable('load', 'load.c', dependencies: ptxrt_internal_dep)
  source_bench = executable('source', 'source.c', dependencies: ptxrt_internal_dep)
  foreach name, source : bench_ptx
    benchmark('source-' + name, source_bench, args: source, kwargs: test_options + {'timeout': 900})
    ptx = custom_target(
      input: source,
      output: name + '.ptx',
      command: nvcc_ptx_command,
      build_by_default: false,
    )
    benchmark('load-' + name, load_bench, args: [name, ptx], kwargs: test_options)
    if name == 'many'
      slicing_bench = executable('slicing', 'slicing.c', dependencies: ptxrt_internal_dep)
      benchmark('slicing', slicing_bench, args: ptx, kwargs: test_options)
    endif
  endforeach
endif

cpu_device = executable(
  'cpu_device',
  'cpu_device.c',
  c_args: ['-fno-tree-vectorize', '-ffp-contract=off'],
  override_options: ['optimization=2'],
  dependencies: ptxrt_internal_dep,
)
cpu_kernels = custom_target(
  input: 'cpu_kernels.cu',
  output: 'cpu_kernels.ptx',
  command: nvcc_ptx_command,
  build_by_default: true,
)
benchmark('cpu-device', cpu_device, args: cpu_kernels, kwargs: test_options)
benchmark('cpu-check', cpu_device, args: ['--check', cpu_kernels], kwargs: test_options)

# `tools/dev bench` installs PoCL.
opencl = dependency('OpenCL', method: 'pkg-config', required: false)
if opencl.found() and not windows
  benchmark(
    'pocl',
    executable('pocl', 'pocl.c', dependencies: [ptxrt_internal_dep, opencl]),
    args: [
      custom_target(
        input: 'ordinary.cu',
        output: 'ordinary.ptx',
        command: nvcc_ptx_command,
        build_by_default: false,
      ),
      files('ordinary.cl'),
    ],
    kwargs: test_options,
  )
endif

if build_samples and not meson.is_cross_build()
  benchmark('demo', find_program('demo.py'), args: c_sample_programs[0], kwargs: test_options)
endif
