runtime_kernels = [
  custom_target(input: 'types.cu', output: 'types.ptx', command: nvcc_ptx_command),
  custom_target(input: 'split.cu', output: 'split.ptx', command: nvcc_ptx_command),
  custom_target(input: 'kernels.cu', output: 'kernels.ptx', command: nvcc_ptx_command),
  custom_target(
    input: 'kernels.cu',
    output: 'kernels.fatbin',
    command: nvcc_command + ['-fatbin', '-arch=sm_90'],
  ),
  custom_target(
    input: 'gpu_kernels.cu',
    output: 'gpu_kernels.ptx',
    command: nvcc_command + ['-ptx', '-arch=compute_90'],
  ),
  custom_target(
    input: 'fixtures/references.ptx',
    output: 'references.cubin',
    command: [nvcc, '-cubin', '-arch=sm_90', '@INPUT@', '-o', '@OUTPUT@'],
  ),
]
foreach name : ['clusters.cubin', 'clusters.ptx', 'references.ptx', 'tile.cubin']
  runtime_kernels += fs.copyfile('fixtures' / name)
endforeach
runtime_test_dep = declare_dependency(
  sources: files('helpers.c'),
  include_directories: include_directories('.'),
  dependencies: test_dep,
)

foreach name : [
  'arguments',
  'arrays',
  'buffers',
  'cuda_rules',
  'element_types',
  'gpu_features',
  'interop',
  'lifetimes',
  'misuse',
  'shapes',
  'split',
  'streams',
  'threads',
]
  test(
    name,
    executable(name, name + '.c', dependencies: runtime_test_dep),
    depends: runtime_kernels,
    suite: 'runtime',
    kwargs: test_options,
  )
endforeach
