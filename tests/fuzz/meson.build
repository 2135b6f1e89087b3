if windows
  subdir_done()
endif

fuzz_targets = {
  'arguments': {'needs_command': true},
  'cache': {},
  'cpu': {'mutator': 'ptx_mutator.c'},
  'cubin': {'sources': 'reading.c'},
  'dwarf': {},
  'fatbin': {'sources': 'reading.c', 'mutator': 'fatbin_mutator.c'},
  'host': {'sources': 'reading.c'},
  'layout': {},
  'logs': {'needs_command': true},
  'names': {},
  'npy': {'mutator': 'npy_mutator.c', 'needs_command': true},
  'ptx': {'sources': ['reading.c', ptx_invariants], 'mutator': 'ptx_mutator.c'},
  'rewrite': {'sources': 'reading.c', 'mutator': 'ptx_mutator.c'},
  'source': {
    'sources': 'reading.c',
    'mutator': 'ptx_mutator.c',
    'link_args': '-Wl,--wrap=prt_file_exists,--wrap=prt_nvrtc_run',
  },
  'table': {'needs_command': true},
}
has_fuzzer = cc.has_link_argument('-fsanitize=fuzzer-no-link')
fuzz_fixtures = [cpu_fixtures, image_files, module_fixtures]
foreach output, input : {
  'bodies.ptx': '../command/stored_types/bodies.cu',
  'declarations.cubin': '../source/declarations.cu',
}
  fuzz_fixtures += custom_target(
    input: input,
    output: output,
    command: nvcc_command + ['-G', '-w', '-' + output.split('.')[1]],
  )
endforeach
command_library = static_library('command', objects: ptxrt_command.extract_all_objects(recursive: false))
foreach name, target : fuzz_targets
  sources = [name + '.c', target.get('sources', [])]
  options = {'dependencies': ptxrt_internal_dep}
  link_args = target.get('link_args', [])
  if target.get('needs_command', false)
    options = {
      'dependencies': [ptxrt_internal_dep, command_dependencies],
      'include_directories': include_directories('../../tools/ptxrt'),
      'link_with': command_library,
    }
    # The command brings a main() too. Ours is linked first, and wins.
    link_args = ['-Wl,--allow-multiple-definition']
  endif
  replayer = executable('replay_' + name, sources, 'replay.c', link_args: link_args, kwargs: options)
  test(
    'replay ' + name,
    test_python,
    args: ['-B', files('replay.py'), name, meson.project_build_root(), replayer],
    depends: fuzz_fixtures,
    suite: 'fuzz',
    kwargs: test_options,
  )
  if has_fuzzer
    executable(
      'fuzz_' + name,
      sources,
      target.get('mutator', []),
      link_args: ['-fsanitize=fuzzer', link_args],
      build_by_default: false,
      kwargs: options,
    )
  endif
endforeach
# Other compilers still compile the mutators, so that they keep up with the code.
static_library('mutators', 'fatbin_mutator.c', 'npy_mutator.c', 'ptx_mutator.c', dependencies: ptxrt_internal_dep)
alias_target('fuzz_fixtures', fuzz_fixtures)
