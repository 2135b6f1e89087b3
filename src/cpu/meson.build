subdir('ops')

cpu_sources = files(
  'access.c',
  'async_copy.c',
  'atomics.c',
  'barriers.c',
  'block.c',
  'calls.c',
  'decode.c',
  'device.c',
  'exchange.c',
  'flow.c',
  'gaps.c',
  'initializer.c',
  'instructions.c',
  'kernel.c',
  'load_store.c',
  'memory.c',
  'move.c',
  'number.c',
  'operands.c',
  'order.c',
  'parse.c',
  'position.c',
  'program.c',
  'queue.c',
  'races.c',
  'report.c',
  'rows.c',
  'scope.c',
  'special.c',
  'streams.c',
  'system.c',
  'warp.c',
  'work.c',
  'workers.c',
)

# Lanes must vectorise, and every float operation must round as the PTX says.
cpu_args = ['-ffp-contract=off', '-fno-strict-aliasing', '-fno-trapping-math', '-fno-math-errno']
if windows
  # GCC cannot align the stack for AVX there.
  cpu_args += cc.get_supported_arguments('-Wa,-muse-unaligned-vector-move')
  # Unoptimised, MinGW's GCC 12 stops with an internal error at a vector on the stack.
  if get_option('optimization') in ['0', 'plain']
    cpu_args += '-O1'
  endif
endif

library_parts += static_library(
  'cpu',
  cpu_sources + cpu_op_sources,
  c_args: cpu_args,
  include_directories: internal_include,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
