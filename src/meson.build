internal_include = [public_include, include_directories('.')]

# The packages carry these inside the library.
bundled = get_option('prefer_static')
packaged_dependencies = [dependency('libzstd'), dependency('liblz4'), dependency('libxxhash')]
system_link_args = ['-pthread'] + (windows ? ['-lntdll'] : ['-lm', '-ldl'])
library_dependencies = packaged_dependencies + declare_dependency(link_args: system_link_args)

# Each layer adds its files, or a static library when it needs compiler flags of its own.
library_sources = []
library_parts = []
foreach layer : ['base', 'ptx', 'names', 'signature', 'image', 'report', 'compile', 'cuda', 'cpu', 'runtime']
  subdir(layer)
endforeach

ptxrt_static = static_library(
  'ptxrt',
  library_sources,
  c_args: ['-DPRT_VERSION="@0@"'.format(meson.project_version())]
  + (get_option('wheel') ? ['-DPRT_IN_WHEEL'] : []),
  include_directories: internal_include,
  dependencies: library_dependencies + [cuda_headers],
  link_whole: library_parts,
  gnu_symbol_visibility: 'hidden',
  pic: true,
  install: install_sdk and not bundled,
)

# The map also hides what static dependencies bring in, and limits a DLL's exports.
exports = meson.current_source_dir() / 'ptxrt.map'
ptxrt_shared = shared_library(
  'ptxrt',
  link_whole: ptxrt_static,
  dependencies: library_dependencies,
  link_args: '-Wl,--version-script=' + exports,
  link_depends: exports,
  kwargs: windows ? {'name_prefix': ''} : {'version': meson.project_version()},
  install: install_sdk,
)

ptxrt_dep = declare_dependency(include_directories: public_include, link_with: ptxrt_shared)
ptxrt_static_dep = declare_dependency(
  include_directories: public_include,
  link_with: ptxrt_static,
  dependencies: library_dependencies,
)
meson.override_dependency('ptxrt', get_option('default_library') == 'static' ? ptxrt_static_dep : ptxrt_dep)

# For tests that reach behind the public header.
ptxrt_internal_dep = declare_dependency(
  include_directories: internal_include,
  dependencies: [ptxrt_static_dep, cuda_headers],
)
