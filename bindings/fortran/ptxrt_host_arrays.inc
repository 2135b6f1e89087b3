! Host arrays as arguments.
!
! A launch reads and writes the array after ptxrt_array has returned, which is sound only for a
! target. A pointer dummy makes the compiler insist on one, and rules out expressions and constants.

!> Memory of any type, such as an array of a bind(c) type. `bytes` is an integer of any kind.
type(ptxrt_buffer) function array_at(address, bytes, kind) result(arg)
  type(c_ptr), value :: address ! with intent(in), gfortran assumes that the memory stays unchanged
  class(*), intent(in) :: bytes
  integer, intent(in), optional :: kind
  arg%kind = or_default(kind, ptxrt_arg_array)
  if (arg%kind < ptxrt_arg_array .or. arg%kind > ptxrt_arg_read_only) arg%kind = bad_array_kind
  if (.not. is_whole(bytes)) arg%kind = bad_array_size
  arg%array = address
  arg%bytes = whole(bytes)
end function

! ptxrt_arg_array, or why the array is refused. gfortran 12's is_contiguous denies `m(1:2, 2:2)`,
! and passes `a%part`, whose address it may get wrong. Only its own descriptor tells the two apart.
integer(c_int32_t) function gfortran_layout(array, width) result(kind)
  type(*), intent(in) :: array(..)
  integer(c_int64_t), intent(in) :: width
  procedure(gfortran_read_descriptor), pointer :: read_descriptor
  type(gfortran_descriptor) :: found
  integer(c_int64_t) :: stride, extent
  integer :: i
  call c_f_procpointer(c_funloc(c_read_descriptor), read_descriptor)
  call read_descriptor(found, array, c_sizeof(stride) * (5 + 3 * rank(array)))
  kind = merge(ptxrt_arg_array, component_array, found%span == width)
  stride = 1
  do i = 1, rank(array)
    extent = found%dims(3, i) - found%dims(2, i) + 1
    if (extent > 1 .and. found%dims(1, i) /= stride) kind = strided_array
    stride = stride * extent
  end do
end function

type(ptxrt_buffer) function array_i8(array, kind) result(arg)
  integer(c_int8_t), pointer, intent(in) :: array(..)
  integer, parameter :: element = ptxrt_i8
  include 'ptxrt_host_array.inc'
end function

type(ptxrt_buffer) function array_i16(array, kind) result(arg)
  integer(c_int16_t), pointer, intent(in) :: array(..)
  integer, parameter :: element = ptxrt_i16
  include 'ptxrt_host_array.inc'
end function

type(ptxrt_buffer) function array_i32(array, kind) result(arg)
  integer(c_int32_t), pointer, intent(in) :: array(..)
  integer, parameter :: element = ptxrt_i32
  include 'ptxrt_host_array.inc'
end function

type(ptxrt_buffer) function array_i64(array, kind) result(arg)
  integer(c_int64_t), pointer, intent(in) :: array(..)
  integer, parameter :: element = ptxrt_i64
  include 'ptxrt_host_array.inc'
end function

type(ptxrt_buffer) function array_f32(array, kind) result(arg)
  real(c_float), pointer, intent(in) :: array(..)
  integer, parameter :: element = ptxrt_f32
  include 'ptxrt_host_array.inc'
end function

type(ptxrt_buffer) function array_f64(array, kind) result(arg)
  real(c_double), pointer, intent(in) :: array(..)
  integer, parameter :: element = ptxrt_f64
  include 'ptxrt_host_array.inc'
end function

type(ptxrt_buffer) function array_c64(array, kind) result(arg)
  complex(c_float_complex), pointer, intent(in) :: array(..)
  integer, parameter :: element = ptxrt_c64
  include 'ptxrt_host_array.inc'
end function

type(ptxrt_buffer) function array_c128(array, kind) result(arg)
  complex(c_double_complex), pointer, intent(in) :: array(..)
  integer, parameter :: element = ptxrt_c128
  include 'ptxrt_host_array.inc'
end function

type(ptxrt_buffer) function array_bool(array, kind) result(arg)
  logical(c_bool), pointer, intent(in) :: array(..)
  integer, parameter :: element = ptxrt_bool
  include 'ptxrt_host_array.inc'
end function
