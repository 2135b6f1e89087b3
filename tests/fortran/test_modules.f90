program test_modules
  use, intrinsic :: iso_c_binding
  use checks
  implicit none
  type(ptxrt_module) :: loaded
  type(ptxrt_kernel) :: k

  call set_up()
  call strings_may_be_padded()
  call failures_are_reported()
  call modules_are_described()
  call variables_take_arrays()
  call source_is_compiled()
  call reloading_follows_a_header()
  call code_is_read_linked_and_compiled()

contains

  logical function lacks(component)
    integer, intent(in) :: component
    character(:), allocatable :: path
    integer :: version
    call ptxrt_probe(component, path, version, stat)
    lacks = stat == ptxrt_error_unavailable
  end function

  subroutine strings_may_be_padded()
    character(80) :: path = 'ptx/wa.ptx', name = 'wa'
    type(ptxrt_kernel_info) :: info
    call loaded%load(device, path)
    call k%find(loaded, name)
    info = k%info()
    call expect('padded strings', info%declaration == 'wa(int*, int*, int)')
    call expect('parameters', info%params(2)%type_name == 'int*' .and. info%params(3)%size == 4)
    call expect('properties', k%get(ptxrt_kernel_param_count) == 3)
  end subroutine

  subroutine failures_are_reported()
    character(8) :: short
    call loaded%load(device, 'no such file.ptx', stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_io, 'no such file.ptx')
    call k%find(loaded, 'wa', stat, errmsg)
    call expect_failure(ptxrt_error_invalid, 'module')
    call k%find(kernels, 'scale', stat, errmsg)
    call expect_failure(ptxrt_error_ambiguous, 'scale<double>')
    call k%find(kernels, 'scale', stat, short)
    call expect('a short errmsg', len_trim(short) > 0 .and. .not. k%is_open())
  end subroutine

  subroutine modules_are_described()
    type(ptxrt_kernel_info), allocatable :: list(:)
    type(ptxrt_variable_info), allocatable :: variables(:)
    character(:), allocatable :: path
    integer(c_int64_t) :: entries, bytes, limit
    integer :: i
    call kernels%kernels(list)
    call expect('kernels', count([(list(i)%name == 'scale<float>', i = 1, size(list))]) == 1)
    call kernels%variables(variables)
    call expect('variables', variables(1)%name == 'coefficients' .and. variables(1)%size == 16)
    call ptxrt_cache_info(path, entries, bytes, limit)
    call expect('the cache', len(path) > 0 .and. limit > 0)
    call expect('the version', verify(ptxrt_version(), '0123456789.') == 0)
    call expect('the device''s name', len(device%name()) > 0)
  end subroutine

  subroutine variables_take_arrays()
    type(ptxrt_buffer) :: coefficients, buffer
    integer :: values(4)
    call coefficients%find(kernels, 'coefficients')
    call coefficients%upload([5, 6, 7, 0])
    call coefficients%find(kernels, 'coefficients', ptxrt_i32)
    call coefficients%upload([5.0, 6.0, 7.0, 8.0], stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'the buffer has 4 i32')
    buffer = coefficients%slice(4, 4)
    call buffer%upload(8)
    call buffer%create(device, [2, 2, 2, 2])
    k = kernel('weigh')
    call k%launch(ptxrt_blocks(1, 4), buffer)
    call buffer%download(values)
    call expect('a variable', all(values == [10, 12, 14, 16]))
    call buffer%find(kernels, 'gain', ptxrt_i32, stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'cannot hold i32')
    call buffer%find(kernels, 'gain')
    call buffer%upload(2, stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'cannot hold i32')
    call buffer%fill(2, stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'cannot hold i32')
    call buffer%fill(0)
    call buffer%upload(2.0)
    call kernels%set_texture('gain', stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'not a texture')
  end subroutine

  subroutine source_is_compiled()
    character(100) :: source = 'template <int N> __global__ void put(int *p) { *p = N + A; }'
    type(ptxrt_load_options) :: options
    type(ptxrt_buffer) :: buffer
    integer :: value
    if (skipped('source: needs NVRTC', lacks(ptxrt_component_nvrtc))) return
    options%instances = 'put<1>'
    call loaded%load_text(device, source, options, stat, errmsg)
    call expect('the log is given once', index(errmsg, '"A"') == index(errmsg, '"A"', back=.true.))
    call expect_failure(ptxrt_error_compile, '"A" is undefined')
    options%compiler_options = '-DA=20'
    call loaded%load_text(device, source, options)
    call k%find(loaded, 'put<1>')
    call buffer%create(device, 0)
    call k%launch(ptxrt_blocks(1, 1), buffer)
    call buffer%download(value)
    call expect('source', value == 21)
  end subroutine

  subroutine write_file(path, text)
    character(*), intent(in) :: path, text
    integer :: unit
    open (newunit=unit, file=path, status='replace')
    write (unit, '(a)') text
    close (unit)
  end subroutine

  subroutine reloading_follows_a_header()
    type(ptxrt_code) :: code
    type(ptxrt_buffer) :: buffer
    character(:), allocatable :: paths
    integer :: value
    if (skipped('reloading: needs NVRTC', lacks(ptxrt_component_nvrtc))) return
    call write_file('fortran_put.cu', '#include "fortran_put.h"' // new_line('a') // &
                    '__global__ void put(int *p) { *p = N; }')
    call write_file('fortran_put.h', '#define N 1')
    call code%open('fortran_put.cu')
    call code%headers(paths)
    call expect('headers', index(paths, 'fortran_put.h') > 0)
    call loaded%load(device, 'fortran_put.cu')
    call k%find(loaded, 'put')
    call write_file('fortran_put.h', '#define N 2')
    call loaded%reload()
    call write_file('fortran_put.h', '#define N missing')
    call loaded%reload(stat, errmsg)
    call expect_failure(ptxrt_error_compile, 'missing')
    call buffer%create(device, 0)
    call k%launch(ptxrt_blocks(1, 1), buffer)
    call buffer%download(value)
    call expect('reloading', value == 2)
  end subroutine

  subroutine code_is_read_linked_and_compiled()
    type(ptxrt_code) :: inputs(2), cubin
    type(ptxrt_image_info), allocatable :: images(:)
    type(ptxrt_kernel_info), allocatable :: list(:)
    character(:), allocatable :: bytes
    call inputs(1)%open('ptx/add.ptx')
    call inputs(2)%open('ptx/wa.ptx')
    call inputs(1)%images(images)
    call expect('images', images(1)%arch == 'sm_75' .and. images(1)%kernels(1)%name == 'add')
    call loaded%link(device, inputs)
    call loaded%kernels(list)
    call expect('linking', size(list) == 3)
    if (skipped('compiling: needs nvJitLink', lacks(ptxrt_component_nvjitlink))) return
    call ptxrt_compile(inputs, 'sm_90', ptxrt_output_cubin, bytes)
    call cubin%open_memory(bytes, 'both.cubin')
    call cubin%images(images)
    call expect('compiling', images(1)%kind == ptxrt_image_cubin .and. size(images(1)%kernels) == 3)
  end subroutine
end program
