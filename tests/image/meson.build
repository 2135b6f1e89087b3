# Each file is made from shapes.cu with these options.
image_variants = {
  'shapes.ptx': ['-ptx', '-arch=compute_90'],
  'debug.ptx': ['-ptx', '-arch=compute_90', '-G'],
  'shapes.cubin': ['-cubin', '-arch=sm_90'],
  'plain.fatbin': ['-fatbin', '-arch=sm_90', '-Xfatbin', '-compress=false'],
  'packed.fatbin': ['-fatbin', '-gencode=arch=compute_90a,code=[sm_90a,compute_90a]', '-Xfatbin', '-compress-all'],
  'lto.fatbin': ['-fatbin', '-gencode=arch=compute_90,code=lto_90', '-rdc=true'],
  'shapes.o': ['-c', '-arch=sm_90'],
  'shapes.so': ['-shared', '-Xcompiler', '-fPIC', '-arch=sm_90', '-cudart=none', '-cudadevrt=none'],
}
image_files = []
foreach name, options : image_variants
  image_files += custom_target(
    input: 'shapes.cu',
    output: name,
    command: nvcc_command + options,
    build_by_default: true,
  )
endforeach
image_files += custom_target(
  input: 'separate.cu',
  output: 'separate.o',
  command: nvcc_command + ['-c', '-rdc=true', '-arch=sm_75'],
  build_by_default: true,
)
foreach name : ['shapes.cubin', 'shapes.fatbin']
  image_files += fs.copyfile('cuda12' / name, 'cuda12_' + name)
endforeach
foreach name : ['concat_debug.fatbin', 'concat_lz4.fatbin', 'relocatable.fatbin', 'tile.fatbin']
  image_files += fs.copyfile('cuda13.5' / name, name)
endforeach

foreach name : ['ptx', 'demangle', 'names', 'binaries', 'damage', 'devices']
  program = executable('test_' + name, ['test_' + name + '.c', 'reading.c'], dependencies: test_dep)
  test('image_' + name, program, depends: image_files, kwargs: test_options)
endforeach

toolkit_libraries = find_program('toolkit_libraries.py')
if not meson.is_cross_build()
  test('image_toolkit_libraries', toolkit_libraries, args: [ptxrt_command, cuda_root], suite: 'toolkit', kwargs: test_options)
endif
