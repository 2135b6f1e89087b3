test('base', executable('base', 'base.c', dependencies: test_dep), suite: 'base', kwargs: test_options)
