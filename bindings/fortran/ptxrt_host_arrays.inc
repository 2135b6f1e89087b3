! Host arrays as arguments.
!
! A launch reads and writes the array after ptxrt_array has returned, which is sound only for a
! target. A pointer dummy makes the compiler insist on one, and rules out expressions and constants.

type(ptxrt_buffer) function array_argument(host, kind) result(arg)
  type(host_array), intent(in) :: host
  integer, intent(in), optional :: kind
  arg%kind = or_default(kind, ptxrt_arg_array)
  if (arg%kind < ptxrt_arg_array .or. arg%kind > ptxrt_arg_read_only) arg%kind = bad_array_kind
  arg%array = host%address
  arg%type = host%type
  arg%bytes = host%count * host%width
end function

!> A scalar or an array of a derived type, as `ptxrt_array(c_loc(x), x)`. No pointer dummy takes every
!> type, so here it is c_loc that insists on a target.
type(ptxrt_buffer) function array_at(address, array, kind) result(arg)
  type(c_ptr), value :: address ! with intent(in), gfortran assumes that the memory stays unchanged
  class(*), intent(in), target :: array(..)
  integer, intent(in), optional :: kind
  type(host_array) :: host
  host = host_of(array, ptxrt_bytes)
  host%width = storage_size(array, c_int64_t) / 8
  host%type = type_of_size(host%width)
  arg = array_argument(host, kind)
  if (host%count == 0) return
  if (.not. c_associated(address, host%address)) arg%kind = other_array
  if (.not. is_packed(array, host%width)) arg%kind = strided_array
  if (elements_own_memory(array)) arg%kind = owning_struct
end function

subroutine gfortran_describe(array, found)
  type(*), intent(in) :: array(..)
  type(gfortran_descriptor), intent(out) :: found
  procedure(gfortran_read_descriptor), pointer :: read_descriptor
  call c_f_procpointer(c_funloc(c_read_descriptor), read_descriptor)
  call read_descriptor(found, array, c_sizeof(found%span) * (5 + 3 * rank(array)))
end subroutine

pure logical function has_unit_strides(found, rank)
  type(gfortran_descriptor), intent(in) :: found
  integer, intent(in) :: rank
  integer(c_int64_t) :: stride, extent
  integer :: i
  has_unit_strides = .true.
  stride = 1
  do i = 1, rank
    extent = found%dims(3, i) - found%dims(2, i) + 1
    if (extent > 1 .and. found%dims(1, i) /= stride) has_unit_strides = .false.
    stride = stride * extent
  end do
end function

! For what came as class(*). There gfortran 12 sets no span, and gives `a%part` the length of `a`.
logical function is_packed(array, width)
  type(*), intent(in) :: array(..)
  integer(c_int64_t), intent(in) :: width
  type(gfortran_descriptor) :: found
  is_packed = is_contiguous(array)
  if (.not. is_gfortran .or. rank(array) == 0) return
  call gfortran_describe(array, found)
  is_packed = found%elem_len == width .and. has_unit_strides(found, rank(array))
end function

! ptxrt_arg_array, or why the array is refused. gfortran 12's is_contiguous denies `m(1:2, 2:2)`,
! and passes `a%part`, whose address it may get wrong. Only its own descriptor tells the two apart.
integer(c_int32_t) function gfortran_layout(array, width) result(kind)
  type(*), intent(in) :: array(..)
  integer(c_int64_t), intent(in) :: width
  type(gfortran_descriptor) :: found
  call gfortran_describe(array, found)
  kind = merge(ptxrt_arg_array, component_array, found%span == width)
  if (.not. has_unit_strides(found, rank(array))) kind = strided_array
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
