# Start a custom_target's command with this, and add -ptx, -cubin or -fatbin and a target.
once = [find_program('../tools/scripts/once.py'), '@OUTPUT@']
nvcc_command = once + [nvcc, '-std=c++17', '@INPUT@', '-o', '@OUTPUT@']
nvcc_ptx_command = nvcc_command + ['-ptx', '-arch=compute_75']

# Maps each name to the target that builds NAME.ptx from NAME.cu.
kernel_ptx = {}
binding_names = ['bindings', 'clashes', 'structs', 'wa']
foreach name : ['add', 'complex_volume', 'conjugate_gradient', 'heat', 'hello', 'multiply'] + binding_names
  kernel_ptx += {
    name: custom_target(
      input: name + '.cu',
      output: name + '.ptx',
      command: nvcc_ptx_command,
      build_by_default: true,
    ),
  }
endforeach

kernel_ptx += {'softmax_triton': fs.copyfile('softmax_triton.ptx')}

# What the C# and Fortran tests load.
binding_kernels = []
foreach name : ['add'] + binding_names
  binding_kernels += kernel_ptx[name]
endforeach
binding_kernels += fs.copyfile('structs.cu')
