! Buffers, textures and copies.

! A buffer of ptxrt_bytes counts in bytes, and so does a number that is no type, which C refuses.
integer(c_int64_t) function element_size(type)
  integer(c_int32_t), intent(in) :: type
  element_size = max(1, c_type_size(type))
end function

function type_name(type)
  integer(c_int32_t), intent(in) :: type
  character(5) :: type_name
  character(:), allocatable :: name
  call read_text(c_type_name(type), name)
  type_name = name
end function

! True, after failing, if `count` elements cannot be a buffer's size.
logical function bad_count(type, count, stat, errmsg)
  integer(c_int32_t), intent(in) :: type
  integer(c_int64_t), intent(in) :: count
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  bad_count = count > huge(count) / element_size(type)
  bad_count = bad_count .or. count < 0
  if (bad_count) call fail('a buffer''s count must be an integer that is neither negative nor ' // &
                           'huge, and an array must not be of assumed size', stat, errmsg)
end function

subroutine adopt(self, type)
  class(ptxrt_buffer), intent(inout) :: self
  integer(c_int32_t), intent(in) :: type
  self%type = type
  if (self%is_open()) self%bytes = c_buffer_size(self%pointer)
end subroutine

!> Allocates `count` undefined elements of a type such as ptxrt_f32. `count` is of any integer kind.
subroutine buffer_allocate(self, device, type, count, memory, stat, errmsg)
  class(ptxrt_buffer), intent(out) :: self
  type(ptxrt_device), intent(in) :: device
  integer, intent(in) :: type
  class(*), intent(in) :: count
  integer, intent(in), optional :: memory
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  if (bad_count(type, whole(count), stat, errmsg)) return
  status = c_buffer_create(device%pointer, or_default(memory, ptxrt_memory_device), type, &
                           whole(count) * element_size(type), self%pointer, error)
  call check(status, error, stat, errmsg)
  call adopt(self, type)
end subroutine

!> Makes a buffer over another library's device memory or, with ptxrt_memory_pinned, over host
!> memory. That memory must outlive the buffer and its work.
subroutine buffer_wrap(self, device, type, address, count, memory, stat, errmsg)
  class(ptxrt_buffer), intent(out) :: self
  type(ptxrt_device), intent(in) :: device
  integer, intent(in) :: type
  type(c_ptr), intent(in) :: address
  class(*), intent(in) :: count
  integer, intent(in), optional :: memory
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  if (bad_count(type, whole(count), stat, errmsg)) return
  status = c_buffer_wrap(device%pointer, or_default(memory, ptxrt_memory_device), type, &
                         transfer(address, 0_c_int64_t), whole(count) * element_size(type), &
                         self%pointer, error)
  call check(status, error, stat, errmsg)
  call adopt(self, type)
end subroutine

!> Finds a __device__ or __constant__ variable, as a buffer of bytes, which fit any array.
subroutine buffer_find(self, module, name, stat, errmsg)
  class(ptxrt_buffer), intent(out) :: self
  type(ptxrt_module), intent(in) :: module
  character(*), intent(in) :: name
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  status = c_module_get_variable(module%pointer, c_string(name), self%pointer, error)
  call check(status, error, stat, errmsg)
  call adopt(self, ptxrt_bytes)
end subroutine

!> The number of elements.
integer(c_int64_t) function buffer_size(self)
  class(ptxrt_buffer), intent(in) :: self
  buffer_size = self%bytes / element_size(self%type)
end function

!> An alias of elements `first` to `last`, counted from 1. It needs no release.
type(ptxrt_buffer) function buffer_slice(self, first, last, stat, errmsg) result(part)
  class(ptxrt_buffer), intent(in) :: self
  class(*), intent(in) :: first, last
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  integer(c_int64_t) :: count
  count = self%size()
  if (whole(first) < 1 .or. whole(last) > count .or. whole(last) < whole(first) - 1) then
    call fail('elements ' // trim(decimal(whole(first))) // ' to ' // trim(decimal(whole(last))) &
              // ' are not inside a buffer of ' // trim(decimal(count)), stat, errmsg)
    return
  end if
  if (present(stat)) stat = ptxrt_ok
  part%pointer = self%pointer
  part%borrowed = .true.
  part%type = self%type
  part%offset = self%offset + (whole(first) - 1) * element_size(self%type)
  part%bytes = (whole(last) - whole(first) + 1) * element_size(self%type)
end function

!> The address that kernels and other libraries use.
type(c_ptr) function buffer_address(self) result(address)
  class(ptxrt_buffer), intent(in) :: self
  address = c_null_ptr
  if (self%is_open()) address = transfer(c_buffer_address(self%pointer) + self%offset, address)
end function

!> Where the host reaches pinned or managed memory, for c_f_pointer. Null for device memory.
type(c_ptr) function buffer_host(self) result(host)
  class(ptxrt_buffer), intent(in) :: self
  host = c_null_ptr
  if (self%is_open()) host = c_buffer_host(self%pointer)
  if (c_associated(host)) host = transfer(transfer(host, 0_c_int64_t) + self%offset, host)
end function

type(host_array) function host_of(array, type) result(host)
  type(*), intent(in), target :: array(..)
  integer(c_int32_t), intent(in) :: type
  host = host_array(c_null_ptr, type, size(array, kind=c_int64_t))
  if (host%count > 0) host%address = c_loc(array)
end function

! Fortran has no unsigned integers, so its signed ones must fit them.
pure integer(c_int32_t) function signed(type)
  integer(c_int32_t), intent(in) :: type
  signed = type
  if (any(type == [ptxrt_u8, ptxrt_u16, ptxrt_u32, ptxrt_u64])) signed = type - 1
  if (any(type == [ptxrt_f16, ptxrt_bf16])) signed = ptxrt_i16
end function

! True, after failing, unless `count` elements of `type` are exactly what the buffer holds.
logical function misfit(self, noun, type, count, stat, errmsg)
  class(ptxrt_buffer), intent(in) :: self
  character(*), intent(in) :: noun
  integer(c_int32_t), intent(in) :: type
  integer(c_int64_t), intent(in) :: count
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  misfit = .true.
  if (closed(self, 'buffer', stat, errmsg)) return
  if (bad_count(type, count, stat, errmsg)) return
  misfit = count * element_size(type) /= self%bytes
  if (all([type, self%type] /= ptxrt_bytes)) misfit = misfit .or. signed(type) /= signed(self%type)
  if (misfit) call fail('the ' // noun // ' has ' // trim(decimal(count)) // ' ' // &
                        trim(type_name(type)) // ', but the buffer has ' // &
                        trim(decimal(self%size())) // ' ' // trim(type_name(self%type)), &
                        stat, errmsg)
end function

subroutine upload_host(self, host, stream, stat, errmsg)
  class(ptxrt_buffer), intent(in) :: self
  type(host_array), intent(in) :: host
  type(ptxrt_stream), intent(in), optional :: stream
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: queue, error
  integer(c_int32_t) :: status
  if (misfit(self, 'array', host%type, host%count, stat, errmsg)) return
  if (closed_stream(stream, queue, stat, errmsg)) return
  status = c_buffer_upload(self%pointer, self%offset, host%address, self%bytes, queue, error)
  call check(status, error, stat, errmsg)
end subroutine

subroutine download_host(self, host, stream, stat, errmsg)
  class(ptxrt_buffer), intent(in) :: self
  type(host_array), intent(in) :: host
  type(ptxrt_stream), intent(in), optional :: stream
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: queue, error
  integer(c_int32_t) :: status
  if (misfit(self, 'array', host%type, host%count, stat, errmsg)) return
  if (closed_stream(stream, queue, stat, errmsg)) return
  status = c_buffer_download(self%pointer, self%offset, host%address, self%bytes, queue, error)
  call check(status, error, stat, errmsg)
end subroutine

!> Copies an array of any other type, such as a bind(c) one. `bytes` is c_sizeof(array).
subroutine buffer_upload_bytes(self, array, bytes, stream, stat, errmsg)
  class(ptxrt_buffer), intent(in) :: self
  type(*), intent(in), target :: array(*)
  class(*), intent(in) :: bytes
  type(ptxrt_stream), intent(in), optional :: stream
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  call upload_host(self, host_array(c_loc(array), ptxrt_bytes, whole(bytes)), stream, stat, errmsg)
end subroutine

subroutine buffer_download_bytes(self, array, bytes, stream, stat, errmsg)
  class(ptxrt_buffer), intent(in) :: self
  type(*), intent(inout), target :: array(*)
  class(*), intent(in) :: bytes
  type(ptxrt_stream), intent(in), optional :: stream
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  call download_host(self, host_array(c_loc(array), ptxrt_bytes, whole(bytes)), stream, &
                     stat, errmsg)
end subroutine

!> Queues a copy from a buffer of the same type and size. With a pinned buffer on one side, this is
!> the asynchronous upload or download.
subroutine buffer_copy(self, from, stream, stat, errmsg)
  class(ptxrt_buffer), intent(in) :: self
  type(ptxrt_buffer), intent(in) :: from
  type(ptxrt_stream), intent(in), optional :: stream
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: queue, error
  integer(c_int32_t) :: status
  if (closed(from, 'source', stat, errmsg)) return
  if (misfit(self, 'source', from%type, from%size(), stat, errmsg)) return
  if (closed_stream(stream, queue, stat, errmsg)) return
  status = c_buffer_copy(self%pointer, self%offset, from%pointer, from%offset, self%bytes, &
                         queue, error)
  call check(status, error, stat, errmsg)
end subroutine

!> Queues a fill with a number of the buffer's type. Any number fills a buffer of bytes.
subroutine buffer_fill(self, value, stream, stat, errmsg)
  class(ptxrt_buffer), intent(in) :: self
  class(*), intent(in), target :: value
  type(ptxrt_stream), intent(in), optional :: stream
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(ptxrt_arg) :: arg
  type(c_arg), target :: number
  type(c_ptr) :: queue, error
  integer(c_int32_t) :: status
  integer(c_int32_t) :: bytes
  arg = arg_of(value)
  number = arg%c
  if (number%type == ptxrt_bytes .or. (self%type /= ptxrt_bytes .and. &
                                       signed(self%type) /= signed(number%type))) then
    call fail('a buffer of ' // trim(type_name(self%type)) // ' must be filled with a number ' // &
              'of that type, not ' // trim(type_name(number%type)), stat, errmsg)
    return
  end if
  bytes = c_type_size(number%type)
  if (number%kind == ptxrt_arg_scalar) number%pointer = c_loc(number%value)
  if (closed_stream(stream, queue, stat, errmsg)) return
  status = c_buffer_fill(self%pointer, self%offset, self%bytes, number%pointer, bytes, &
                         queue, error)
  call check(status, error, stat, errmsg)
end subroutine

!> Makes a TMA tensor map, to be passed by value. `shape` and the tile `box` count elements.
!> `strides` counts bytes, from the second dimension on. Needs sm_90.
subroutine buffer_tensor_map(self, shape, box, map, strides, swizzle, stat, errmsg)
  class(ptxrt_buffer), intent(in) :: self
  integer, intent(in) :: shape(:), box(:)
  type(ptxrt_tensor), intent(out) :: map
  integer(c_int64_t), intent(in), optional :: strides(:)
  integer, intent(in), optional :: swizzle
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_tensor_options) :: c
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  logical :: fits
  fits = size(shape) <= size(c%shape) .and. size(box) == size(shape)
  if (present(strides)) fits = fits .and. size(strides) == size(shape) - 1
  if (.not. fits) then
    call fail('a tensor has up to 5 dimensions, as many box extents, and one stride fewer', &
              stat, errmsg)
    return
  end if
  c = c_tensor_options(size=int(c_sizeof(c), c_int32_t), rank=size(shape), offset=self%offset, &
                       swizzle=or_default(swizzle, 0))
  c%shape(:c%rank) = shape
  c%box(:c%rank) = box
  if (present(strides)) c%strides(:c%rank - 1) = strides
  status = c_tensor_map(self%pointer, c, map%words, error)
  call check(status, error, stat, errmsg)
end subroutine

!> Makes a texture of 1 to 3 extents, over a whole `buffer` or else with an array of its own.
!> `flags` is a sum of ptxrt_texture_ constants, and `address` a ptxrt_address_ for each dimension.
subroutine texture_create(self, device, type, extent, channels, flags, address, buffer, pitch, &
                          stat, errmsg)
  class(ptxrt_texture), intent(out) :: self
  type(ptxrt_device), intent(in) :: device
  integer, intent(in) :: type, extent(:)
  integer, intent(in), optional :: channels, flags, address(size(extent)), pitch
  type(ptxrt_buffer), intent(in), optional :: buffer
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_texture_options) :: c
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  logical :: fits
  fits = size(extent) <= 3
  if (present(buffer)) fits = fits .and. buffer%is_open() .and. buffer%offset == 0
  if (.not. fits) then
    call fail('a texture has up to 3 dimensions, and reads an open buffer from its start', &
              stat, errmsg)
    return
  end if
  c = c_texture_options(size=int(c_sizeof(c), c_int32_t), flags=or_default(flags, 0), type=type, &
                        channels=or_default(channels, 1), pitch=or_default(pitch, 0))
  c%extent(:size(extent)) = extent
  if (present(address)) c%address(:size(extent)) = address
  if (present(buffer)) c%buffer = buffer%pointer
  status = c_texture_create(device%pointer, c, self%pointer, error)
  call check(status, error, stat, errmsg)
end subroutine

!> One end of a box copy: a buffer, a texture, or c_loc of a host array. `start` is the box's first
!> element, counted from 1. `shape` is the array's first two extents; the default is the box's.
type(ptxrt_region) function region_of(where, start, shape) result(region)
  class(ptxrt_handle), intent(in) :: where
  integer, intent(in), optional :: start(3), shape(2)
  region = host_region_of(c_null_ptr, start, shape)
  select type (where)
  class is (ptxrt_buffer)
    region%c%buffer = where%pointer
    region%offset = where%offset
  class is (ptxrt_texture)
    region%c%texture = where%pointer
  end select
end function

type(ptxrt_region) function host_region_of(where, start, shape) result(region)
  type(c_ptr), intent(in) :: where
  integer, intent(in), optional :: start(3), shape(2)
  region%c%size = int(c_sizeof(region%c), c_int32_t)
  region%c%host = where
  if (present(start)) then
    region%c%x = start(1) - 1
    region%c%y = start(2) - 1
    region%c%z = start(3) - 1
  end if
  if (present(shape)) then
    region%c%pitch = shape(1)
    region%c%rows = shape(2)
  end if
end function

pure type(c_region) function in_bytes(region, bytes) result(c)
  type(ptxrt_region), intent(in) :: region
  integer, intent(in) :: bytes
  c = region%c
  c%x = c%x * bytes
  c%pitch = c%pitch * bytes
end function

!> Queues a copy of a box of `extent` elements, each of `bytes` bytes. Host memory is done with on
!> return.
subroutine ptxrt_copy_box(to, from, extent, bytes, stream, stat, errmsg)
  type(ptxrt_region), intent(in) :: to, from
  integer, intent(in) :: extent(3), bytes
  type(ptxrt_stream), intent(in), optional :: stream
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: queue, error
  integer(c_int32_t) :: status
  integer(c_int64_t) :: box(3)
  if (to%offset /= 0 .or. from%offset /= 0) then
    call fail('a box is placed in a whole buffer by `start`, not by a slice', stat, errmsg)
    return
  end if
  if (closed_stream(stream, queue, stat, errmsg)) return
  box = extent
  status = c_copy_box(in_bytes(to, bytes), in_bytes(from, bytes), box(1) * bytes, box(2), box(3), &
                      queue, error)
  call check(status, error, stat, errmsg)
end subroutine
