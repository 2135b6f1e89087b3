project(
  'ptxrt',
  'c',
  version: '1.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release', 'b_ndebug=if-release'],
)

fs = import('fs')
cc = meson.get_compiler('c')
windows = host_machine.system() == 'windows'
add_project_arguments(
  '-D_GNU_SOURCE',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wvla',
  language: 'c',
)
if windows
  add_project_arguments('-D_WIN32_WINNT=0x0A00', '-D_FILE_OFFSET_BITS=64', language: 'c')
  # MinGW's own run-time libraries are on no user's machine.
  add_project_link_arguments('-static', language: 'c')
endif

# A parent project or a wheel gets the library and the command, and the rest only if it asks.
features = {}
foreach name : ['tests', 'samples', 'csharp', 'fortran', 'python']
  unwanted = meson.is_subproject() or (get_option('wheel') and name != 'python')
  features += {name: get_option(name).disable_auto_if(unwanted)}
endforeach

subdir('toolkit')
cmocka = dependency('cmocka', required: features['tests'])
build_tests = features['tests'].require(
  nvcc.found() and cmocka.found(),
  error_message: 'the tests need nvcc',
).allowed()
build_samples = features['samples'].require(
  nvcc.found(),
  error_message: 'the samples need nvcc',
).allowed()
install_sdk = not get_option('wheel')

# Pass these to every test(). No test touches the user's own cache.
test_options = {
  'workdir': meson.project_build_root(),
  'env': {
    'PTXRT_CACHE_DIR': meson.project_build_root() / 'test-cache',
    # No test needs pytest's plug-ins or NumPy's threads, and both slow each start.
    'PYTEST_DISABLE_PLUGIN_AUTOLOAD': '1',
    'OPENBLAS_NUM_THREADS': '1',
  },
  'timeout': 300,
}

public_include = include_directories('include')

subdir('src')
if build_tests or build_samples
  subdir('ptx')
endif
subdir('tools')
subdir('bindings')
if build_samples
  subdir('samples')
endif
if build_tests
  subdir('tests')
endif
if install_sdk
  subdir('packaging')
endif

summary({'CUDA': cuda_root, 'tests': build_tests, 'samples': build_samples}, bool_yn: true)
