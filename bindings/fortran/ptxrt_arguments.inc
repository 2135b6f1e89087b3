! The arguments of kernels.

!> A number given by its type and bits, for the types that Fortran lacks, such as ptxrt_f16.
!> `bits` is an integer of any kind.
pure type(ptxrt_arg) function ptxrt_scalar(type, bits) result(arg)
  integer, intent(in) :: type
  class(*), intent(in) :: bits
  call record(arg%c, merge(ptxrt_arg_scalar, no_argument, is_whole(bits)), type, whole(bits), &
              c_null_ptr)
end function

!> A device address, which is not checked.
pure type(ptxrt_arg) function ptxrt_address(address) result(arg)
  type(c_ptr), intent(in) :: address
  call record(arg%c, ptxrt_arg_address, ptxrt_bytes, transfer(address, 0_c_int64_t), c_null_ptr)
end function

!> The texture as a cudaSurfaceObject_t.
pure type(ptxrt_arg) function texture_surface(self) result(arg)
  class(ptxrt_texture), intent(in) :: self
  call record(arg%c, ptxrt_arg_surface, ptxrt_bytes, 0_c_int64_t, self%pointer)
end function

! Subroutines fill records in place. Copying a function's result that was just written field by
! field stalls the processor, by about 1% of a launch in all.
pure subroutine record(arg, kind, type, value, pointer)
  type(c_arg), intent(out) :: arg
  integer(c_int32_t), value :: kind, type
  integer(c_int64_t), value :: value
  type(c_ptr), value :: pointer
  arg%kind = kind
  arg%type = type
  arg%value = value
  arg%pointer = pointer
end subroutine

pure subroutine record_narrow(arg, type, bits, width)
  type(c_arg), intent(out) :: arg
  integer(c_int32_t), value :: type, bits, width
  call record(arg, ptxrt_arg_scalar, type, ibits(int(bits, c_int64_t), 0, width), c_null_ptr)
end subroutine

! `select type` does not take c_ptr, which would pass for a struct of a pointer's size.
pure logical function same_type(a, b)
  class(*), intent(in) :: a, b
  same_type = same_type_as(a, b)
end function

subroutine record_any(arg, value)
  type(c_arg), intent(out) :: arg
  class(*), intent(in), target :: value
  select type (value)
  type is (ptxrt_buffer)
    if (value%kind == ptxrt_arg_buffer) then
      call record(arg, ptxrt_arg_buffer, value%type, value%offset, value%pointer)
    else
      call record(arg, value%kind, value%type, value%bytes, value%array)
    end if
  type is (integer(c_int8_t))
    call record_narrow(arg, ptxrt_i8, int(value, c_int32_t), 8)
  type is (integer(c_int16_t))
    call record_narrow(arg, ptxrt_i16, int(value, c_int32_t), 16)
  type is (integer(c_int32_t))
    call record_narrow(arg, ptxrt_i32, value, 32)
  type is (integer(c_int64_t))
    call record(arg, ptxrt_arg_scalar, ptxrt_i64, value, c_null_ptr)
  type is (real(c_float))
    call record_narrow(arg, ptxrt_f32, transfer(value, 0_c_int32_t), 32)
  type is (real(c_double))
    call record(arg, ptxrt_arg_scalar, ptxrt_f64, transfer(value, 0_c_int64_t), c_null_ptr)
  type is (logical(c_bool))
    call record_narrow(arg, ptxrt_bool, merge(1, 0, value), 8)
  type is (logical)
    call record_narrow(arg, ptxrt_bool, merge(1, 0, value), 8)
  type is (complex(c_float_complex))
    call record(arg, ptxrt_arg_struct, ptxrt_c64, 8_c_int64_t, c_loc(value))
  type is (complex(c_double_complex))
    call record(arg, ptxrt_arg_struct, ptxrt_c128, 16_c_int64_t, c_loc(value))
  type is (ptxrt_arg)
    call unwrap(arg, value)
  type is (ptxrt_texture)
    call record(arg, ptxrt_arg_texture, ptxrt_bytes, 0_c_int64_t, value%pointer)
  class is (ptxrt_handle)
    call record(arg, no_argument, ptxrt_bytes, 0_c_int64_t, c_null_ptr)
  type is (character(*))
    call record(arg, no_argument, ptxrt_bytes, 0_c_int64_t, c_null_ptr)
  class default
    call record(arg, ptxrt_arg_struct, ptxrt_bytes, storage_size(value, c_int64_t) / 8, &
                 address_of(value))
    if (same_type(value, c_null_ptr)) arg%kind = bare_pointer
    if (owns_memory(value)) arg%kind = owning_struct
  end select
end subroutine

!> An argument for launch_list or set_args. It holds a copy of a number, or of a struct of up to 256
!> bytes, and an alias of a handle.
type(ptxrt_arg) function arg_of(value) result(arg)
  class(*), intent(in), target :: value
  integer(c_int8_t), pointer :: bytes(:)
  call record_any(arg%c, value)
  if (arg%c%kind /= ptxrt_arg_struct) return
  arg%c%kind = merge(copied_struct, too_large, arg%c%value <= max_copied)
  if (arg%c%kind == too_large) return
  call c_f_pointer(arg%c%pointer, bytes, [arg%c%value])
  arg%copy(:size(bytes)) = bytes
end function

!> The same with no copy and no limit. A struct or a complex number is read at the launch, so it
!> must be a variable with the target attribute.
type(ptxrt_arg) function ptxrt_reference(value) result(arg)
  class(*), intent(in), target :: value
  call record_any(arg%c, value)
end function

! The record for C, which may point into `arg`.
subroutine unwrap(c, arg)
  type(c_arg), intent(out) :: c
  type(ptxrt_arg), intent(in), target :: arg
  c = arg%c
  if (c%kind /= copied_struct) return
  c%kind = ptxrt_arg_struct
  c%pointer = c_loc(arg%copy)
end subroutine

subroutine unwrap_all(records, args)
  type(c_arg), intent(out) :: records(:)
  type(ptxrt_arg), intent(in), target :: args(:)
  integer :: i
  do i = 1, size(args)
    call unwrap(records(i), args(i))
  end do
end subroutine

! True, after failing, if one of them was made of something that no kernel takes.
logical function bad_args(records, stat, errmsg)
  type(c_arg), intent(in) :: records(:)
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  bad_args = any(records%kind <= no_argument)
  if (bad_args) call refuse_arg(records, stat, errmsg)
end function

subroutine refuse_arg(records, stat, errmsg)
  type(c_arg), intent(in) :: records(:)
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  character(:), allocatable :: why
  integer :: at
  at = findloc(records%kind <= no_argument, .true., 1)
  select case (records(at)%kind)
  case (too_large)
    why = 'ptxrt_arg copies up to ' // trim(decimal(int(max_copied, c_int64_t))) // ' bytes: ' // &
          'pass a larger struct with ptxrt_reference'
  case (absent_array)
    why = 'the array is not allocated, or its pointer is not associated'
  case (strided_array)
    why = 'the section is not contiguous: copy it to an array or a buffer'
  case (component_array)
    why = 'a component of an array, such as a%part, is not contiguous: copy it to an array ' // &
          'or a buffer'
  case (bad_array_kind)
    why = 'ptxrt_array takes as its kind ptxrt_arg_output or ptxrt_arg_read_only'
  case (other_array)
    why = 'after c_loc(x), ptxrt_array takes x itself'
  case (owning_struct)
    why = owner_refusal
  case (bare_pointer)
    why = 'a c_ptr may point to host memory, which a kernel cannot read: pass a buffer, or ' // &
          'ptxrt_address(pointer) for a device address'
  case default
    why = 'a kernel takes numbers, buffers, textures and derived types, but was given a ' // &
          'string, another handle, or bits that are not an integer'
  end select
  call fail('argument ' // trim(decimal(int(at - 1, c_int64_t))) // ': ' // why, stat, errmsg)
end subroutine

type(c_ptr) function list_of(records)
  type(c_arg), intent(in), contiguous, target :: records(:)
  list_of = c_null_ptr
  if (size(records) > 0) list_of = c_loc(records)
end function
