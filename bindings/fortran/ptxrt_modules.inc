! Reading, loading and compiling code, and finding what it holds.

subroutine describe_param(signature, index, info)
  type(c_ptr), intent(in) :: signature
  integer, intent(in) :: index
  type(ptxrt_param_info), intent(out) :: info
  info%size = int(c_signature_param_get(signature, index, ptxrt_param_size))
  info%alignment = int(c_signature_param_get(signature, index, ptxrt_param_alignment))
  info%kinds = int(c_signature_param_get(signature, index, ptxrt_param_kinds))
  info%type = int(c_signature_param_get(signature, index, ptxrt_param_type))
  info%is_const = c_signature_param_get(signature, index, ptxrt_param_const) == 1
  call read_text(c_signature_param_type_name(signature, index), info%type_name)
  call read_text(c_signature_param_name(signature, index), info%name)
end subroutine

impure elemental subroutine describe_kernel(signature, info)
  type(c_ptr), intent(in) :: signature
  type(ptxrt_kernel_info), intent(out) :: info
  integer :: i
  call read_text(c_signature_symbol(signature), info%symbol)
  call read_text(c_signature_name(signature), info%name)
  call read_text(c_signature_declaration(signature), info%declaration)
  info%property = [(c_signature_get(signature, i), i = 1, size(info%property))]
  allocate (info%params(info%property(ptxrt_kernel_param_count)))
  do i = 1, size(info%params)
    call describe_param(signature, i - 1, info%params(i))
  end do
end subroutine

impure elemental subroutine describe_variable(variable, info)
  type(c_ptr), intent(in) :: variable
  type(ptxrt_variable_info), intent(out) :: info
  call read_text(c_variable_symbol(variable), info%symbol)
  call read_text(c_variable_name(variable), info%name)
  info%space = c_variable_space(variable)
  info%size = c_variable_size(variable)
  info%type = c_variable_type(variable)
  call read_text(c_variable_type_name(variable), info%type_name)
end subroutine

! The items of a list that a C call gave, or none if that call failed.
function items_of(status, list, count) result(items)
  integer(c_int32_t), intent(in) :: status, count
  type(c_ptr), intent(in) :: list
  type(c_ptr), allocatable :: items(:)
  type(c_ptr), pointer :: found(:)
  allocate (items(merge(count, 0, status == ptxrt_ok)))
  if (size(items) == 0) return
  call c_f_pointer(list, found, [count])
  items(:) = found
end function

subroutine describe_kernels(items, kernels)
  type(c_ptr), intent(in) :: items(:)
  type(ptxrt_kernel_info), allocatable, intent(out) :: kernels(:)
  allocate (kernels(size(items)))
  call describe_kernel(items, kernels)
end subroutine

subroutine describe_variables(items, variables)
  type(c_ptr), intent(in) :: items(:)
  type(ptxrt_variable_info), allocatable, intent(out) :: variables(:)
  allocate (variables(size(items)))
  call describe_variable(items, variables)
end subroutine

!> Reads PTX, a cubin, a fatbin, CUDA source or a host binary.
subroutine code_open(self, path, stat, errmsg)
  class(ptxrt_code), intent(out) :: self
  character(*), intent(in) :: path
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  status = c_code_open(c_string(path), self%pointer, error)
  call check(status, error, stat, errmsg)
end subroutine

!> The same from a copy of `bytes`, trailing blanks included. Messages call it `name`.
subroutine code_open_memory(self, bytes, name, stat, errmsg)
  class(ptxrt_code), intent(out) :: self
  character(*), intent(in), target :: bytes
  character(*), intent(in), optional :: name
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  character(:, c_char), allocatable :: text
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  text = c_string('<memory>')
  if (present(name)) text = c_string(name)
  status = c_code_open_memory(address_of(bytes), len(bytes, c_int64_t), text, self%pointer, error)
  call check(status, error, stat, errmsg)
end subroutine

!> Decompresses, checks and describes every image.
subroutine code_images(self, images, stat, errmsg)
  class(ptxrt_code), intent(in) :: self
  type(ptxrt_image_info), allocatable, intent(out) :: images(:)
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: image, list, error
  integer(c_int32_t) :: status, count, i
  if (closed(self, 'code', stat, errmsg)) return
  allocate (images(c_code_image_count(self%pointer)))
  status = ptxrt_ok
  do i = 1, size(images)
    image = c_code_image(self%pointer, i - 1)
    images(i)%kind = c_image_kind(image)
    call read_text(c_image_arch(image), images(i)%arch)
    if (status == ptxrt_ok) status = c_image_kernels(image, list, count, error)
    call describe_kernels(items_of(status, list, count), images(i)%kernels)
    if (status == ptxrt_ok) status = c_image_variables(image, list, count, error)
    call describe_variables(items_of(status, list, count), images(i)%variables)
  end do
  call check(status, error, stat, errmsg)
end subroutine

subroutine make_load_options(options, strings, c)
  type(ptxrt_load_options), intent(in), optional :: options
  type(load_strings), intent(out), target :: strings
  type(c_load_options), intent(out) :: c
  c%struct_size = int(c_sizeof(c), c_int32_t)
  if (.not. present(options)) return
  c%flags = options%flags
  c%optimization = max(options%optimization, 0)
  if (options%optimization == 0) c%optimization = ptxrt_optimize_none
  c%max_registers = options%max_registers
  if (allocated(options%name)) then
    strings%name = c_string(options%name)
    c%name = c_loc(strings%name)
  end if
  if (allocated(options%compiler_options)) then
    strings%compiler_options = c_string(options%compiler_options)
    c%compiler_options = c_loc(strings%compiler_options)
  end if
  if (allocated(options%instances)) then
    strings%instances = c_string(options%instances)
    c%instances = c_loc(strings%instances)
  end if
  if (allocated(options%types_from)) then
    strings%types_from = c_string(options%types_from)
    c%types_from = c_loc(strings%types_from)
  end if
end subroutine

!> Loads a file of PTX, a cubin, a fatbin, CUDA source or a host binary.
subroutine module_load(self, device, path, options, stat, errmsg)
  class(ptxrt_module), intent(out) :: self
  type(ptxrt_device), intent(in) :: device
  character(*), intent(in) :: path
  type(ptxrt_load_options), intent(in), optional :: options
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(load_strings), target :: strings
  type(c_load_options) :: c
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  call make_load_options(options, strings, c)
  status = c_module_load(device%pointer, c_string(path), c, self%pointer, error)
  call check(status, error, stat, errmsg)
end subroutine

!> Loads PTX or CUDA source from a string.
subroutine module_load_text(self, device, text, options, stat, errmsg)
  class(ptxrt_module), intent(out) :: self
  type(ptxrt_device), intent(in) :: device
  character(*), intent(in), target :: text
  type(ptxrt_load_options), intent(in), optional :: options
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  call self%load_memory(device, address_of(text), len_trim(text, c_int64_t), options, stat, errmsg)
end subroutine

!> Loads a copy of all of `bytes`, such as what ptxrt_compile gives.
subroutine module_load_string(self, device, bytes, options, stat, errmsg)
  class(ptxrt_module), intent(out) :: self
  type(ptxrt_device), intent(in) :: device
  character(*), intent(in), target :: bytes
  type(ptxrt_load_options), intent(in), optional :: options
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  call self%load_memory(device, address_of(bytes), len(bytes, c_int64_t), options, stat, errmsg)
end subroutine

!> Loads a copy of the `size` bytes at `data`.
subroutine module_load_pointer(self, device, data, size, options, stat, errmsg)
  class(ptxrt_module), intent(out) :: self
  type(ptxrt_device), intent(in) :: device
  type(c_ptr), intent(in) :: data
  integer(c_int64_t), intent(in) :: size
  type(ptxrt_load_options), intent(in), optional :: options
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(load_strings), target :: strings
  type(c_load_options) :: c
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  call make_load_options(options, strings, c)
  status = c_module_load_memory(device%pointer, data, size, c, self%pointer, error)
  call check(status, error, stat, errmsg)
end subroutine

!> Makes one module of several inputs, and resolves the references between them.
subroutine module_link(self, device, inputs, options, stat, errmsg)
  class(ptxrt_module), intent(out) :: self
  type(ptxrt_device), intent(in) :: device
  type(ptxrt_code), intent(in) :: inputs(:)
  type(ptxrt_load_options), intent(in), optional :: options
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(load_strings), target :: strings
  type(c_load_options) :: c
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  call make_load_options(options, strings, c)
  status = c_module_link(device%pointer, [inputs%pointer], size(inputs), c, self%pointer, error)
  call check(status, error, stat, errmsg)
end subroutine

!> Compiles and links ahead of time into a ptxrt_output_. `archs` is 'sm_90', or for a fatbin a list
!> with commas.
subroutine ptxrt_compile(inputs, archs, output, bytes, options, stat, errmsg, log)
  type(ptxrt_code), intent(in) :: inputs(:)
  character(:), allocatable, intent(out), optional :: log !< warnings and notes
  character(*), intent(in) :: archs
  integer, intent(in) :: output
  character(:), allocatable, intent(out) :: bytes
  type(c_ptr) :: blob
  type(ptxrt_load_options), intent(in), optional :: options
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(load_strings), target :: strings
  type(c_load_options) :: c
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  call make_load_options(options, strings, c)
  status = c_compile([inputs%pointer], size(inputs), c_string(archs), output, c, c_null_ptr, &
                     blob, error)
  call check(status, error, stat, errmsg)
  if (present(log)) call read_text(c_blob_log(blob), log)
  call take_blob(blob, bytes)
end subroutine

!> The headers that CUDA source may include, apart from the toolkit's, one to a line.
subroutine code_headers(self, paths, options, stat, errmsg)
  class(ptxrt_code), intent(in) :: self
  character(:), allocatable, intent(out) :: paths
  type(ptxrt_load_options), intent(in), optional :: options
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(load_strings), target :: strings
  type(c_load_options) :: c
  type(c_ptr) :: blob, error
  integer(c_int32_t) :: status
  call make_load_options(options, strings, c)
  status = c_code_headers(self%pointer, c, blob, error)
  call check(status, error, stat, errmsg)
  call take_blob(blob, paths)
end subroutine

!> Reads the module's files again. Its kernels and variables move to the new code, and a variable
!> that the host wrote keeps its contents. On failure nothing changes.
subroutine module_reload(self, stat, errmsg)
  class(ptxrt_module), intent(in) :: self
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  status = c_module_reload(self%pointer, error)
  call check(status, error, stat, errmsg)
end subroutine

!> Binds a texture or surface reference, for later launches. With no texture it unbinds it.
subroutine module_set_texture(self, name, texture, stat, errmsg)
  class(ptxrt_module), intent(in) :: self
  character(*), intent(in) :: name
  type(ptxrt_texture), intent(in), optional :: texture
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: given, error
  integer(c_int32_t) :: status
  given = c_null_ptr
  if (present(texture)) then
    if (closed(texture, 'texture', stat, errmsg)) return
    given = texture%pointer
  end if
  status = c_module_set_texture(self%pointer, c_string(name), given, error)
  call check(status, error, stat, errmsg)
end subroutine

!> Describes each kernel, with its parameters.
subroutine module_kernels(self, kernels, stat, errmsg)
  class(ptxrt_module), intent(in) :: self
  type(ptxrt_kernel_info), allocatable, intent(out) :: kernels(:)
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: list, error
  integer(c_int32_t) :: status, count
  status = c_module_kernels(self%pointer, list, count, error)
  call describe_kernels(items_of(status, list, count), kernels)
  call check(status, error, stat, errmsg)
end subroutine

!> Describes each variable and texture reference.
subroutine module_variables(self, variables, stat, errmsg)
  class(ptxrt_module), intent(in) :: self
  type(ptxrt_variable_info), allocatable, intent(out) :: variables(:)
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: list, error
  integer(c_int32_t) :: status, count
  status = c_module_variables(self%pointer, list, count, error)
  call describe_variables(items_of(status, list, count), variables)
  call check(status, error, stat, errmsg)
end subroutine

!> The compilers' warnings and the library's own notes so far.
function module_log(self, stat, errmsg) result(text)
  class(ptxrt_module), intent(in) :: self
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  character(:), allocatable :: text
  type(c_ptr) :: blob, error
  integer(c_int32_t) :: status
  status = c_module_log(self%pointer, blob, error)
  call check(status, error, stat, errmsg)
  call take_blob(blob, text)
end function

!> Finds a kernel by its symbol or its source name: 'wa', 'ns::scale<float>' or 'f(int*)'.
subroutine kernel_find(self, module, name, stat, errmsg)
  class(ptxrt_kernel), intent(out) :: self
  type(ptxrt_module), intent(in) :: module
  character(*), intent(in) :: name
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  status = c_module_get_kernel(module%pointer, c_string(name), self%pointer, error)
  call check(status, error, stat, errmsg)
end subroutine

!> What a generated wrapper calls: fails if a kernel is gone, or its parameters do not fit `layout`.
!> Without `kernel` it compiles nothing.
subroutine module_expect(self, symbol, layout, kernel, stat, errmsg)
  class(ptxrt_module), intent(in) :: self
  character(*), intent(in) :: symbol, layout
  type(ptxrt_kernel), intent(out), optional :: kernel
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  if (closed(self, 'module', stat, errmsg)) return
  if (present(kernel)) then
    status = c_module_expect_kernel(self%pointer, c_string(symbol), c_string(layout), &
                                    kernel%pointer, error)
  else
    status = c_module_expect_kernel(self%pointer, c_string(symbol), c_string(layout), error=error)
  end if
  call check(status, error, stat, errmsg)
end subroutine

!> A ptxrt_kernel_ property as the file gives it, or -1 where the file does not tell.
elemental integer(c_int64_t) function kernel_info_get(self, key) result(value)
  class(ptxrt_kernel_info), intent(in) :: self
  integer, intent(in) :: key
  value = -1
  if (key >= 1 .and. key <= size(self%property)) value = self%property(key)
end function

function kernel_info(self) result(info)
  class(ptxrt_kernel), intent(in) :: self
  type(ptxrt_kernel_info) :: info
  if (.not. closed(self, 'kernel')) call describe_kernel(c_kernel_signature(self%pointer), info)
end function

!> A ptxrt_kernel_ property as compiled, or -1 where the device has no such thing.
integer(c_int64_t) function kernel_get(self, key) result(value)
  class(ptxrt_kernel), intent(in) :: self
  integer, intent(in) :: key
  value = -1
  if (.not. closed(self, 'kernel')) value = c_kernel_get(self%pointer, key)
end function

subroutine kernel_set(self, key, value, stat, errmsg)
  class(ptxrt_kernel), intent(in) :: self
  integer, intent(in) :: key, value
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  status = c_kernel_set(self%pointer, key, int(value, c_int64_t), error)
  call check(status, error, stat, errmsg)
end subroutine

!> How many blocks of that many threads can be resident on each of the device's processors.
integer function kernel_occupancy(self, block, shared, stat, errmsg) result(blocks)
  class(ptxrt_kernel), intent(in) :: self
  integer, intent(in) :: block
  integer, intent(in), optional :: shared
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  status = c_kernel_occupancy(self%pointer, block, or_default(shared, 0), blocks, error)
  call check(status, error, stat, errmsg)
end function
