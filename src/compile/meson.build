library_sources += files(
  'assembler.c',
  'cache.c',
  'fatbin_writer.c',
  'includes.c',
  'link.c',
  'nvjitlink.c',
  'source.c',
  'std_headers.c',
  'toolkit.c',
)
