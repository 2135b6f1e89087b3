# Only a wheel installs the package: pip knows where it belongs, and how to remove it.
in_wheel = get_option('wheel')
package_folder = python.get_install_dir() / 'ptxrt'

python_package = []
foreach name : [
  '__init__.py',
  '_arrays.py',
  '_compile.py',
  '_core.pyi',
  '_declared.py',
  '_errors.py',
  '_layouts.py',
  '_records.py',
  'py.typed',
  'typing.py',
]
  python_package += fs.copyfile(name)
  if in_wheel
    python.install_sources(name, subdir: 'ptxrt')
  endif
endforeach

# A wheel holds no links, so its copy of the library has no version in its name.
python_library = not in_wheel ? ptxrt_shared : shared_library(
  'ptxrt',
  link_whole: ptxrt_static,
  dependencies: library_dependencies,
  link_args: '-Wl,--version-script=' + exports,
  install: true,
  install_dir: package_folder,
)

docstrings = custom_target(
  input: ['../docstrings.py', '_core.pyi'],
  output: 'docstrings.inc',
  command: [python, '@INPUT@'],
  capture: true,
)

python_package += shared_module(
  '_core',
  docstrings,
  files(
    '../src/allocate.c',
    '../src/arguments.c',
    '../src/array.c',
    '../src/buffer.c',
    '../src/code.c',
    '../src/core.c',
    '../src/device.c',
    '../src/dlpack.c',
    '../src/docstrings.c',
    '../src/export.c',
    '../src/graph.c',
    '../src/host_arrays.c',
    '../src/kernel.c',
    '../src/layouts.c',
    '../src/module.c',
    '../src/split.c',
    '../src/stream.c',
    '../src/texture.c',
    '../src/wait.c',
  ),
  name_prefix: '',
  name_suffix: 'abi3.so',
  # Python's tables of methods dictate the parameters.
  c_args: ['-DPy_LIMITED_API=0x030B0000', '-Wno-unused-parameter', '-fno-plt'],
  # Lets the launch path be inlined across files.
  override_options: cc.get_id() == 'gcc' ? ['b_lto=true'] : [],
  include_directories: public_include,
  dependencies: python_headers.partial_dependency(compile_args: true, includes: true).as_system(),
  link_with: python_library,
  gnu_symbol_visibility: 'hidden',
  install: in_wheel,
  install_dir: package_folder,
  install_rpath: '$ORIGIN',
)
