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
  if (arg%kind < ptxrt_arg_array .or. arg%kind > ptxrt_arg_read_only .or. .not. is_whole(bytes)) &
    arg%kind = bad_array
  arg%array = address
  arg%bytes = whole(bytes)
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
