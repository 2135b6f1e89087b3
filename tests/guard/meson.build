guard_corpus = []
foreach stem : ['bugs', 'correct']
  foreach suffix, flag : {'': '-lineinfo', '_debug': '-G'}
    guard_corpus += custom_target(
      input: stem + '.cu',
      output: stem + suffix + '.ptx',
      depend_files: 'corpus.cuh',
      command: nvcc_command + ['-ptx', '-arch=compute_80', flag],
    )
  endforeach
  guard_corpus += fs.copyfile(stem + '_by_hand.ptx')
endforeach

foreach stem, arch : {'behaviour': '80', 'clusters': '90', 'loops': '80'}
  guard_corpus += custom_target(
    input: stem + '.cu',
    output: stem + '.ptx',
    depend_files: 'corpus.cuh',
    command: nvcc_command + ['-ptx', '-arch=compute_' + arch, '-lineinfo'],
  )
endforeach

guard_fixtures = []
foreach stem : ['caller', 'callee']
  guard_fixtures += custom_target(
    input: stem + '.cu',
    output: stem + '.ptx',
    command: nvcc_ptx_command + ['-rdc=true', '-lineinfo'],
  )
endforeach
foreach output, flags : {
  'alone.cubin': ['-cubin', '-arch=sm_90'],
  'both.fatbin': ['-fatbin', '-arch=compute_80', '-code=sm_89,sm_90,compute_80'],
}
  guard_fixtures += custom_target(input: 'caller.cu', output: output, command: nvcc_command + flags)
endforeach

rig_dep = declare_dependency(
  link_with: static_library('rig', 'rig.c', dependencies: [stand_in_dep, running_driver_dep]),
  dependencies: [stand_in_dep, running_driver_dep],
)

guard_programs = {}
foreach name : ['cancel', 'modules', 'no_alarms', 'random_loops', 'recovery', 'reports', 'splits']
  guard_programs += {name: executable(name, name + '.c', dependencies: rig_dep)}
  test(
    'guard ' + name,
    guard_programs[name],
    depends: [guard_corpus, guard_fixtures],
    suite: 'guard',
    kwargs: test_options,
  )
endforeach

ptxas = find_program(cuda_root / 'bin' / 'ptxas', 'ptxas', native: true, required: false)
if ptxas.found() and not windows
  test(
    'guard assemble',
    test_python,
    args: [
      files('assemble.py'),
      ptxas.full_path(),
      executable('rewrite', 'rewrite.c', dependencies: running_driver_dep),
      guard_programs['splits'],
      guard_corpus,
      real_modules,
    ],
    depends: guard_fixtures,
    suite: ['guard', 'toolkit'],
    kwargs: test_options,
  )
endif
