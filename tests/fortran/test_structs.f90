! Derived types, and kernels whose types come from their source.
program test_structs
  use, intrinsic :: iso_c_binding
  use checks
  implicit none
  type, bind(c) :: natural
    real(c_float) :: pos(3) = 0, vel(4) = 0
  end type
  type, bind(c) :: body
    real(c_float) :: pos(3) = 1, pad = 0, vel(4) = 2
  end type
  type, bind(c) :: step
    integer(c_int) :: n
    real(c_float) :: dt
  end type
  type :: owner ! as large as a step, and as a pointer
    real, allocatable :: dt
  end type
  type :: nested
    type(owner) :: inner(4)
  end type
  type :: borrower
    real, pointer :: values(:) => null()
  end type
  type(ptxrt_module) :: typed
  type(ptxrt_kernel) :: drift
  type(ptxrt_buffer) :: buffer
  type(ptxrt_launch_options) :: one

  call set_up()
  one = ptxrt_blocks(1, 1)
  call allocatable_parts_are_refused()
  call arrays_must_be_whole()
  call numbers_as_bytes_fit_anything()
  call typed%load(device, 'ptx/structs.cu', stat=stat, errmsg=errmsg)
  if (skipped('source needs NVRTC', stat == ptxrt_error_unavailable)) stop
  call drift%find(typed, 'drift')
  call right_types_arrive()
  call wrong_sizes_are_refused()
  call variables_are_checked()
  call names_are_known()
  call types_come_from_the_source_that_is_named()

contains

  subroutine double(array)
    type(ptxrt_buffer), intent(in) :: array
    type(ptxrt_kernel) :: scale
    scale = kernel('scale<float>')
    call scale%launch(one, array, 2.0, 1, stat=stat, errmsg=errmsg)
    call scale%release()
  end subroutine

  subroutine allocatable_parts_are_refused()
    type(owner), target :: owners(2, 2)
    type(nested) :: deep
    type(ptxrt_kernel) :: plain
    plain = kernel('plain')
    call plain%launch(one, owners(1, 1), 1, stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'argument 0: the derived type has allocatable parts')
    call plain%launch_list(one, [ptxrt_arg(ptxrt_null), ptxrt_arg(deep)], stat, errmsg)
    call expect_failure(ptxrt_error_invalid, 'argument 1: the derived type has allocatable parts')
    call double(ptxrt_array(c_loc(owners), owners))
    call expect_failure(ptxrt_error_invalid, 'allocatable parts')
    call expect('no type', ptxrt_struct_type(deep, stat, errmsg) == -1)
    call expect_failure(ptxrt_error_invalid, 'allocatable parts')
  end subroutine

  subroutine double_dummy(bodies)
    type(body), target :: bodies(:)
    call double(ptxrt_array(c_loc(bodies), bodies))
  end subroutine

  subroutine arrays_must_be_whole()
    type(body), target :: bodies(4), single
    type(body), allocatable, target :: none(:)
    call double_dummy(bodies(2:3))
    call double(ptxrt_array(c_loc(single), single))
    call expect('a part, and a scalar', all(bodies%pos(1) == [1, 2, 1, 1]) .and. single%pos(1) == 2)
    call double_dummy(bodies(1:4:2))
    call expect_failure(ptxrt_error_invalid, 'not contiguous')
    call double(ptxrt_array(c_loc(bodies), bodies%pos(1)))
    call expect_failure(ptxrt_error_invalid, 'not contiguous')
    call double(ptxrt_array(c_loc(single), bodies))
    call expect_failure(ptxrt_error_invalid, 'takes x itself')
    call double(ptxrt_array(c_loc(single), c_sizeof(single)))
    call expect_failure(ptxrt_error_invalid, 'takes x itself')
    allocate (none(0))
    call buffer%create_bytes(device, none)
    call expect('an empty array', buffer%size() == 0)
  end subroutine

  subroutine numbers_as_bytes_fit_anything()
    type(ptxrt_kernel) :: split
    real(c_double) :: parts(2)
    call buffer%create_bytes(device, [0, 0, 0, 0])
    split = kernel('split')
    call split%launch(one, buffer, (3d0, 4d0))
    call buffer%download(parts)
    call expect('integers as bytes', all(parts == [3, 4]))
  end subroutine

  subroutine right_types_arrive()
    type(body), target :: bodies(2)
    real :: numbers(16)
    call drift%launch(ptxrt_blocks(1, 2), ptxrt_array(c_loc(bodies), bodies), step(3, 0.5))
    call buffer%create_bytes(device, bodies)
    call drift%launch(one, buffer%slice(2, 2), step(1, 1))
    call buffer%download_bytes(bodies)
    call expect('structs', all(bodies%pos(1) == [4, 6]))
    call buffer%allocate(device, ptxrt_struct_type(bodies), 2)
    call buffer%fill(1.0)
    call drift%launch(one, buffer, step(2, 1))
    call buffer%download(numbers)
    call expect('a buffer of structs', buffer%size() == 2 .and. numbers(1) == 3)
    call buffer%create_bytes(device, numbers)
    call drift%launch(one, buffer, step(2, 1))
  end subroutine

  subroutine wrong_sizes_are_refused()
    type(natural), target :: bodies(8)
    type(borrower) :: borrowers(2)
    type(ptxrt_kernel) :: twice
    real(c_double), target :: doubles(2)
    call drift%launch(one, ptxrt_array(c_loc(bodies), bodies), step(1, 1), stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'each has 28 bytes in place of 32')
    call buffer%create_bytes(device, bodies)
    call drift%launch(one, buffer, step(1, 1), stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'each has 28 bytes in place of 32')
    call buffer%create_bytes(device, [step(1, 1)])
    call drift%launch(one, buffer, step(1, 1), stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'each has 8 bytes in place of 32')
    call buffer%create_bytes(device, borrowers)
    call drift%launch(one, buffer, step(1, 1), stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'allocatable or pointer component')
    call drift%launch(one, ptxrt_null, borrowers(1), stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'allocatable or pointer component')
    doubles = [1, 2]
    call twice%find(typed, 'twice')
    call twice%launch(ptxrt_blocks(1, 2), ptxrt_array(doubles), stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'argument 0 (a) is an array of f64')
  end subroutine

  subroutine variables_are_checked()
    type, bind(c) :: count
      integer(c_int) :: n
    end type
    type(ptxrt_buffer) :: part
    type(step) :: back
    call buffer%find(typed, 'settings', ptxrt_struct_type(count(1)), stat, errmsg)
    call expect_failure(ptxrt_error_invalid, 'each has 4 bytes in place of 8')
    call buffer%find(typed, 'settings')
    call buffer%upload_bytes([count(1), count(2)], stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'each has 4 bytes in place of 8')
    call buffer%upload_bytes(step(3, 0.5))
    part = buffer%slice(1, 4)
    call part%upload_bytes(count(7))
    call buffer%find(typed, 'settings', ptxrt_struct_type(back))
    call buffer%download_bytes(back)
    call expect('a variable, and a field of it', buffer%size() == 1 .and. back%n == 7 .and. back%dt == 0.5)
  end subroutine

  subroutine names_are_known()
    type(ptxrt_kernel_info) :: info
    type(ptxrt_variable_info), allocatable :: variables(:)
    info = drift%info()
    call typed%variables(variables)
    call expect('names', info%params(2)%name == 'step' .and. variables(1)%type_name == 'Step')
  end subroutine

  subroutine types_come_from_the_source_that_is_named()
    type(natural), target :: bodies(1)
    call typed%load(device, 'ptx/structs.ptx', ptxrt_load_options(types_from='ptx/structs.cu'))
    call drift%find(typed, 'drift')
    call drift%launch(one, ptxrt_array(c_loc(bodies), bodies), step(1, 1), stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'each has 28 bytes in place of 32')
  end subroutine
end program
