library_sources += files('access.c', 'fault.c', 'position.c')
