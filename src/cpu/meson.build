cpu_sources = files(
  'buffers.c',
  'check/races.c',
  'check/report.c',
  'device.c',
  'interpret/async_copy.c',
  'interpret/atomics.c',
  'interpret/barriers.c',
  'interpret/bulk_copy.c',
  'interpret/calls.c',
  'interpret/clusters.c',
  'interpret/exchange.c',
  'interpret/flow.c',
  'interpret/gang.c',
  'interpret/instructions.c',
  'interpret/load_store.c',
  'interpret/mbarrier.c',
  'interpret/move.c',
  'interpret/runs.c',
  'interpret/special.c',
  'interpret/stack.c',
  'interpret/system.c',
  'interpret/tensor_map.c',
  'interpret/tiles.c',
  'interpret/values/bits.c',
  'interpret/values/compare.c',
  'interpret/values/convert.c',
  'interpret/values/float.c',
  'interpret/values/fragment.c',
  'interpret/values/functions.c',
  'interpret/values/integer.c',
  'interpret/values/mma.c',
  'interpret/values/ops.c',
  'interpret/values/product.c',
  'interpret/values/soft_float.c',
  'interpret/values/stochastic.c',
  'interpret/values/tiles.c',
  'interpret/values/video.c',
  'interpret/values/wgmma.c',
  'interpret/warp.c',
  'lower/decoder.c',
  'lower/emit.c',
  'lower/homes.c',
  'lower/indexing.c',
  'lower/initializer.c',
  'lower/invariants.c',
  'lower/kernel.c',
  'lower/modifiers.c',
  'lower/operands.c',
  'lower/order.c',
  'lower/places.c',
  'lower/program.c',
  'lower/routine.c',
  'lower/rows.c',
  'machine/access.c',
  'machine/block.c',
  'machine/cluster.c',
  'machine/frames.c',
  'machine/memory.c',
  'machine/workers.c',
  'programs.c',
  'queue/gaps.c',
  'queue/queue.c',
  'queue/streams.c',
  'queue/work.c',
)

# Lanes must vectorise, and every float operation must round as the PTX says.
cpu_args = ['-ffp-contract=off', '-fno-strict-aliasing', '-fno-trapping-math', '-fno-math-errno']
cpu_args += cc.get_supported_arguments('-mcx16') # for atomics of 128 bits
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
  cpu_sources,
  c_args: cpu_args,
  include_directories: internal_include,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
