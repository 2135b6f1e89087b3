! Calls what `ptxrt bind` generates. test_fortran.py compiles it, and checks the output.
program use_wrappers
  use, intrinsic :: iso_c_binding
  use ptxrt
  use add_kernels
  use clashes_kernels
  use bindings_kernels
  implicit none
  type, bind(c) :: huge_struct
    integer(c_int) :: values(100)
  end type
  type(ptxrt_device) :: device
  type(add_kernels_t) :: adder
  type(clashes_kernels_t) :: clashes
  type(bindings_kernels_t) :: embedded
  type(ptxrt_buffer) :: numbers, output
  type(ptxrt_launch_options) :: one
  integer :: values(3), stat, i
  real(c_double) :: reals(8)
  character(1000) :: errmsg

  call device%open()
  one = ptxrt_blocks(1, 1)
  call adder%load(device, 'add.ptx')
  call numbers%create(device, [1, 2, 3])
  call adder%add(ptxrt_threads(3), numbers, numbers, numbers, 3)
  call adder%release()
  call adder%release()
  call adder%add(one, numbers, numbers, numbers, 1, stat, errmsg)
  print '(a)', trim(errmsg)

  call embedded%load(device)
  call embedded%is_null(one, numbers, ptxrt_null)
  !$omp parallel do num_threads(4)
  do i = 1, 4
    call embedded%plain(one, numbers%slice(2, 2), 7)
  end do
  call embedded%many(one, numbers%slice(3, 3), huge_struct(1000), 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, &
                     1, 1, 1, 2)
  call numbers%download(values)
  print '(*(i0, :, 1x))', values
  call output%allocate(device, ptxrt_f64, 8)
  call embedded%scalars(one, output, -1_c_int8_t, -2_c_int16_t, -3, -4_c_int64_t, 0.5, 1.5d0, .true., 9)
  call embedded%split(one, output, (3d0, 4d0))
  call embedded%scale_double(ptxrt_threads(8), output, 2d0, 8)
  call output%download(reals)
  print '(*(i0, :, 1x))', nint(reals)

  call clashes%load(device)
  call adder%load(device, 'wa.ptx', stat=stat, errmsg=errmsg)
  print '(a)', trim(errmsg)
end program
