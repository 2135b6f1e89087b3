! The structs and functions of ptxrt.h. Fortran has no unsigned integers, so signed ones stand in.

type, bind(c) :: c_load_options
  integer(c_int32_t) :: size = 0, flags = 0, optimization = 0, max_registers = 0
  type(c_ptr) :: name = c_null_ptr, compiler_options = c_null_ptr, instances = c_null_ptr
end type

type, bind(c) :: c_launch_options
  integer(c_int32_t) :: size = 0, flags = 0, grid(3) = 0, block(3) = 0, cluster(3) = 0, shared = 0
  integer(c_int64_t) :: threads = 0
  type(c_ptr) :: stream = c_null_ptr
end type

type, bind(c) :: c_region
  integer(c_int32_t) :: size = 0, flags = 0
  type(c_ptr) :: buffer = c_null_ptr, texture = c_null_ptr, host = c_null_ptr
  integer(c_int64_t) :: x = 0, y = 0, z = 0, pitch = 0, rows = 0
end type

type, bind(c) :: c_texture_options
  integer(c_int32_t) :: size = 0, flags = 0, type = 0, channels = 1, extent(3) = 0, address(3) = 0
  type(c_ptr) :: buffer = c_null_ptr
  integer(c_int64_t) :: pitch = 0
end type

type, bind(c) :: c_tensor_options
  integer(c_int32_t) :: size = 0, rank = 0
  integer(c_int64_t) :: offset = 0, shape(5) = 0, strides(4) = 0
  integer(c_int32_t) :: box(5) = 0, swizzle = 0
end type

type, bind(c) :: c_arg
  integer(c_int32_t) :: kind, type
  integer(c_int64_t) :: value
  type(c_ptr) :: pointer
end type

! The standard fixes these as the first members of every compiler's CFI_cdesc_t.
type, bind(c) :: c_descriptor_start
  type(c_ptr) :: base_addr
  integer(c_size_t) :: elem_len
end type

! What gfortran passes for an array without bind(c), since version 8.
type, bind(c) :: gfortran_descriptor
  integer(c_int64_t) :: base_addr, offset, elem_len, rank_and_type
  integer(c_int64_t) :: span ! the bytes in a stride of 1
  integer(c_int64_t) :: dims(3, 15) ! the stride and both bounds
end type

abstract interface
  subroutine gfortran_read_descriptor(descriptor, array, size)
    import
    type(gfortran_descriptor), intent(out) :: descriptor
    type(*), intent(in) :: array(..)
    integer(c_size_t), value :: size
  end subroutine
end interface

interface
  integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
    import
    type(c_ptr), value :: text
  end function
  ! An assumed-rank argument arrives as its descriptor, so this reads the descriptor's start.
  subroutine c_read_descriptor(start, array, size) bind(c, name='memcpy')
    import
    type(c_descriptor_start), intent(out) :: start
    type(*), intent(in) :: array(..)
    integer(c_size_t), value :: size
  end subroutine
  type(c_ptr) function c_retain(handle) bind(c, name='ptxrt_retain')
    import
    type(c_ptr), value :: handle
  end function
  subroutine c_release(handle) bind(c, name='ptxrt_release')
    import
    type(c_ptr), value :: handle
  end subroutine
  type(c_ptr) function c_error_message(error) bind(c, name='ptxrt_error_message')
    import
    type(c_ptr), value :: error
  end function
  type(c_ptr) function c_error_log(error) bind(c, name='ptxrt_error_log')
    import
    type(c_ptr), value :: error
  end function
  type(c_ptr) function c_blob_data(blob) bind(c, name='ptxrt_blob_data')
    import
    type(c_ptr), value :: blob
  end function
  integer(c_int64_t) function c_blob_size(blob) bind(c, name='ptxrt_blob_size')
    import
    type(c_ptr), value :: blob
  end function
  type(c_ptr) function c_blob_log(blob) bind(c, name='ptxrt_blob_log')
    import
    type(c_ptr), value :: blob
  end function
  type(c_ptr) function c_version() bind(c, name='ptxrt_version')
    import
  end function
  integer(c_int32_t) function c_probe(component, out_path, out_version, error) &
      bind(c, name='ptxrt_probe')
    import
    integer(c_int32_t), value :: component
    type(c_ptr), intent(out) :: out_path
    integer(c_int32_t), intent(out) :: out_version
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_cache_info(out_path, out_entries, out_size, out_limit, error) &
      bind(c, name='ptxrt_cache_info')
    import
    type(c_ptr), intent(out) :: out_path
    integer(c_int64_t), intent(out) :: out_entries, out_size, out_limit
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_cache_clear(error) bind(c, name='ptxrt_cache_clear')
    import
    type(c_ptr), intent(inout) :: error
  end function
  type(c_ptr) function c_type_name(type) bind(c, name='ptxrt_type_name')
    import
    integer(c_int32_t), value :: type
  end function
  integer(c_int32_t) function c_type_size(type) bind(c, name='ptxrt_type_size')
    import
    integer(c_int32_t), value :: type
  end function
  integer(c_int32_t) function c_code_open(path, out_code, error) bind(c, name='ptxrt_code_open')
    import
    character(kind=c_char), intent(in) :: path(*)
    type(c_ptr), intent(out) :: out_code
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_code_open_memory(data, size, name, out_code, error) &
      bind(c, name='ptxrt_code_open_memory')
    import
    type(c_ptr), value :: data
    integer(c_int64_t), value :: size
    character(kind=c_char), intent(in) :: name(*)
    type(c_ptr), intent(out) :: out_code
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_code_image_count(code) bind(c, name='ptxrt_code_image_count')
    import
    type(c_ptr), value :: code
  end function
  type(c_ptr) function c_code_image(code, index) bind(c, name='ptxrt_code_image')
    import
    type(c_ptr), value :: code
    integer(c_int32_t), value :: index
  end function
  integer(c_int32_t) function c_image_kind(image) bind(c, name='ptxrt_image_kind')
    import
    type(c_ptr), value :: image
  end function
  type(c_ptr) function c_image_arch(image) bind(c, name='ptxrt_image_arch')
    import
    type(c_ptr), value :: image
  end function
  integer(c_int32_t) function c_image_kernels(image, out_kernels, out_count, error) &
      bind(c, name='ptxrt_image_kernels')
    import
    type(c_ptr), value :: image
    type(c_ptr), intent(out) :: out_kernels
    integer(c_int32_t), intent(out) :: out_count
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_image_variables(image, out_variables, out_count, error) &
      bind(c, name='ptxrt_image_variables')
    import
    type(c_ptr), value :: image
    type(c_ptr), intent(out) :: out_variables
    integer(c_int32_t), intent(out) :: out_count
    type(c_ptr), intent(inout) :: error
  end function
  type(c_ptr) function c_signature_symbol(signature) bind(c, name='ptxrt_signature_symbol')
    import
    type(c_ptr), value :: signature
  end function
  type(c_ptr) function c_signature_name(signature) bind(c, name='ptxrt_signature_name')
    import
    type(c_ptr), value :: signature
  end function
  type(c_ptr) function c_signature_declaration(signature) &
      bind(c, name='ptxrt_signature_declaration')
    import
    type(c_ptr), value :: signature
  end function
  integer(c_int64_t) function c_signature_get(signature, key) bind(c, name='ptxrt_signature_get')
    import
    type(c_ptr), value :: signature
    integer(c_int32_t), value :: key
  end function
  integer(c_int64_t) function c_signature_param_get(signature, index, key) &
      bind(c, name='ptxrt_signature_param_get')
    import
    type(c_ptr), value :: signature
    integer(c_int32_t), value :: index, key
  end function
  type(c_ptr) function c_signature_param_type_name(signature, index) &
      bind(c, name='ptxrt_signature_param_type_name')
    import
    type(c_ptr), value :: signature
    integer(c_int32_t), value :: index
  end function
  type(c_ptr) function c_variable_symbol(variable) bind(c, name='ptxrt_variable_symbol')
    import
    type(c_ptr), value :: variable
  end function
  type(c_ptr) function c_variable_name(variable) bind(c, name='ptxrt_variable_name')
    import
    type(c_ptr), value :: variable
  end function
  integer(c_int32_t) function c_variable_space(variable) bind(c, name='ptxrt_variable_space')
    import
    type(c_ptr), value :: variable
  end function
  integer(c_int64_t) function c_variable_size(variable) bind(c, name='ptxrt_variable_size')
    import
    type(c_ptr), value :: variable
  end function
  integer(c_int32_t) function c_variable_type(variable) bind(c, name='ptxrt_variable_type')
    import
    type(c_ptr), value :: variable
  end function
  integer(c_int32_t) function c_gpu_count(out_count, error) bind(c, name='ptxrt_gpu_count')
    import
    integer(c_int32_t), intent(out) :: out_count
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_device_open(which, out_device, error) &
      bind(c, name='ptxrt_device_open')
    import
    character(kind=c_char), intent(in) :: which(*)
    type(c_ptr), intent(out) :: out_device
    type(c_ptr), intent(inout) :: error
  end function
  type(c_ptr) function c_device_name(device) bind(c, name='ptxrt_device_name')
    import
    type(c_ptr), value :: device
  end function
  integer(c_int32_t) function c_device_get(device, key, out_value, error) &
      bind(c, name='ptxrt_device_get')
    import
    type(c_ptr), value :: device
    integer(c_int32_t), value :: key
    integer(c_int64_t), intent(out) :: out_value
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_device_set(device, key, value, error) &
      bind(c, name='ptxrt_device_set')
    import
    type(c_ptr), value :: device
    integer(c_int32_t), value :: key
    integer(c_int64_t), value :: value
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_device_trim(device, error) bind(c, name='ptxrt_device_trim')
    import
    type(c_ptr), value :: device
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_device_wait(device, timeout_ms, error) &
      bind(c, name='ptxrt_device_wait')
    import
    type(c_ptr), value :: device
    integer(c_int64_t), value :: timeout_ms
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_device_cancel(device, error) bind(c, name='ptxrt_device_cancel')
    import
    type(c_ptr), value :: device
    type(c_ptr), intent(inout) :: error
  end function
  pure integer(c_int64_t) function c_native(handle) bind(c, name='ptxrt_native')
    import
    type(c_ptr), value :: handle
  end function
  integer(c_int32_t) function c_module_load(device, path, options, out_module, error) &
      bind(c, name='ptxrt_module_load')
    import
    type(c_ptr), value :: device
    character(kind=c_char), intent(in) :: path(*)
    type(c_load_options), intent(in) :: options
    type(c_ptr), intent(out) :: out_module
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_module_load_memory(device, data, size, options, out_module, error) &
      bind(c, name='ptxrt_module_load_memory')
    import
    type(c_ptr), value :: device, data
    integer(c_int64_t), value :: size
    type(c_load_options), intent(in) :: options
    type(c_ptr), intent(out) :: out_module
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_module_link(device, inputs, count, options, out_module, error) &
      bind(c, name='ptxrt_module_link')
    import
    type(c_ptr), value :: device
    type(c_ptr), intent(in) :: inputs(*)
    integer(c_int32_t), value :: count
    type(c_load_options), intent(in) :: options
    type(c_ptr), intent(out) :: out_module
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_module_reload(module, error) bind(c, name='ptxrt_module_reload')
    import
    type(c_ptr), value :: module
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_module_set_texture(module, name, texture, error) &
      bind(c, name='ptxrt_module_set_texture')
    import
    type(c_ptr), value :: module, texture
    character(kind=c_char), intent(in) :: name(*)
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_code_headers(code, options, out_paths, error) &
      bind(c, name='ptxrt_code_headers')
    import
    type(c_ptr), value :: code
    type(c_load_options), intent(in) :: options
    type(c_ptr), intent(out) :: out_paths
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_module_kernels(module, out_kernels, out_count, error) &
      bind(c, name='ptxrt_module_kernels')
    import
    type(c_ptr), value :: module
    type(c_ptr), intent(out) :: out_kernels
    integer(c_int32_t), intent(out) :: out_count
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_module_variables(module, out_variables, out_count, error) &
      bind(c, name='ptxrt_module_variables')
    import
    type(c_ptr), value :: module
    type(c_ptr), intent(out) :: out_variables
    integer(c_int32_t), intent(out) :: out_count
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_module_log(module, out_log, error) bind(c, name='ptxrt_module_log')
    import
    type(c_ptr), value :: module
    type(c_ptr), intent(out) :: out_log
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_module_get_kernel(module, name, out_kernel, error) &
      bind(c, name='ptxrt_module_get_kernel')
    import
    type(c_ptr), value :: module
    character(kind=c_char), intent(in) :: name(*)
    type(c_ptr), intent(out) :: out_kernel
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_module_get_variable(module, name, out_buffer, error) &
      bind(c, name='ptxrt_module_get_variable')
    import
    type(c_ptr), value :: module
    character(kind=c_char), intent(in) :: name(*)
    type(c_ptr), intent(out) :: out_buffer
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_compile( &
      inputs, count, archs, output, options, progress, out_code, error) &
      bind(c, name='ptxrt_compile')
    import
    type(c_ptr), intent(in) :: inputs(*)
    integer(c_int32_t), value :: count, output
    character(kind=c_char), intent(in) :: archs(*)
    type(c_load_options), intent(in) :: options
    type(c_ptr), value :: progress
    type(c_ptr), intent(out) :: out_code
    type(c_ptr), intent(inout) :: error
  end function
  type(c_ptr) function c_kernel_signature(kernel) bind(c, name='ptxrt_kernel_signature')
    import
    type(c_ptr), value :: kernel
  end function
  integer(c_int64_t) function c_kernel_get(kernel, key) bind(c, name='ptxrt_kernel_get')
    import
    type(c_ptr), value :: kernel
    integer(c_int32_t), value :: key
  end function
  integer(c_int32_t) function c_kernel_set(kernel, key, value, error) &
      bind(c, name='ptxrt_kernel_set')
    import
    type(c_ptr), value :: kernel
    integer(c_int32_t), value :: key
    integer(c_int64_t), value :: value
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_kernel_occupancy( &
      kernel, block_threads, dynamic_shared, out_blocks, error) &
      bind(c, name='ptxrt_kernel_occupancy')
    import
    type(c_ptr), value :: kernel
    integer(c_int32_t), value :: block_threads, dynamic_shared
    integer(c_int32_t), intent(out) :: out_blocks
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_module_expect_kernel(module, symbol, layout, out_kernel, error) &
      bind(c, name='ptxrt_module_expect_kernel')
    import
    type(c_ptr), value :: module
    character(kind=c_char), intent(in) :: symbol(*), layout(*)
    type(c_ptr), intent(out), optional :: out_kernel
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_buffer_create(device, memory, type, size, out_buffer, error) &
      bind(c, name='ptxrt_buffer_create')
    import
    type(c_ptr), value :: device
    integer(c_int32_t), value :: memory, type
    integer(c_int64_t), value :: size
    type(c_ptr), intent(out) :: out_buffer
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_buffer_wrap( &
      device, memory, type, address, size, out_buffer, error) bind(c, name='ptxrt_buffer_wrap')
    import
    type(c_ptr), value :: device
    integer(c_int32_t), value :: memory, type
    integer(c_int64_t), value :: address, size
    type(c_ptr), intent(out) :: out_buffer
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int64_t) function c_buffer_size(buffer) bind(c, name='ptxrt_buffer_size')
    import
    type(c_ptr), value :: buffer
  end function
  integer(c_int64_t) function c_buffer_address(buffer) bind(c, name='ptxrt_buffer_address')
    import
    type(c_ptr), value :: buffer
  end function
  integer(c_int32_t) function c_buffer_expect(buffer, type, error) &
      bind(c, name='ptxrt_buffer_expect')
    import
    type(c_ptr), value :: buffer
    integer(c_int32_t), value :: type
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_buffer_view(buffer, out_host, error) &
      bind(c, name='ptxrt_buffer_view')
    import
    type(c_ptr), value :: buffer
    type(c_ptr), intent(out) :: out_host
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_buffer_upload(buffer, offset, data, size, stream, error) &
      bind(c, name='ptxrt_buffer_upload')
    import
    type(c_ptr), value :: buffer, data, stream
    integer(c_int64_t), value :: offset, size
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_buffer_download(buffer, offset, data, size, stream, error) &
      bind(c, name='ptxrt_buffer_download')
    import
    type(c_ptr), value :: buffer, data, stream
    integer(c_int64_t), value :: offset, size
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_buffer_copy(to, to_offset, from, from_offset, size, stream, error) &
      bind(c, name='ptxrt_buffer_copy')
    import
    type(c_ptr), value :: to, from, stream
    integer(c_int64_t), value :: to_offset, from_offset, size
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_buffer_fill( &
      buffer, offset, size, pattern, pattern_size, stream, error) bind(c, name='ptxrt_buffer_fill')
    import
    type(c_ptr), value :: buffer, pattern, stream
    integer(c_int64_t), value :: offset, size
    integer(c_int32_t), value :: pattern_size
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_copy_box(to, from, width, height, depth, stream, error) &
      bind(c, name='ptxrt_copy_box')
    import
    type(c_region), intent(in) :: to, from
    integer(c_int64_t), value :: width, height, depth
    type(c_ptr), value :: stream
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_texture_create(device, options, out_texture, error) &
      bind(c, name='ptxrt_texture_create')
    import
    type(c_ptr), value :: device
    type(c_texture_options), intent(in) :: options
    type(c_ptr), intent(out) :: out_texture
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_tensor_map(buffer, options, out_map, error) &
      bind(c, name='ptxrt_tensor_map')
    import
    type(c_ptr), value :: buffer
    type(c_tensor_options), intent(in) :: options
    type(*) :: out_map(*)
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_stream_create(device, priority, out_stream, error) &
      bind(c, name='ptxrt_stream_create')
    import
    type(c_ptr), value :: device
    integer(c_int32_t), value :: priority
    type(c_ptr), intent(out) :: out_stream
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_stream_wrap(device, native, out_stream, error) &
      bind(c, name='ptxrt_stream_wrap')
    import
    type(c_ptr), value :: device
    integer(c_int64_t), value :: native
    type(c_ptr), intent(out) :: out_stream
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_stream_wait(stream, timeout_ms, error) &
      bind(c, name='ptxrt_stream_wait')
    import
    type(c_ptr), value :: stream
    integer(c_int64_t), value :: timeout_ms
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_stream_wait_event(stream, event, error) &
      bind(c, name='ptxrt_stream_wait_event')
    import
    type(c_ptr), value :: stream, event
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_event_create(device, out_event, error) &
      bind(c, name='ptxrt_event_create')
    import
    type(c_ptr), value :: device
    type(c_ptr), intent(out) :: out_event
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_event_record(event, stream, error) &
      bind(c, name='ptxrt_event_record')
    import
    type(c_ptr), value :: event, stream
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_event_wait(event, timeout_ms, error) &
      bind(c, name='ptxrt_event_wait')
    import
    type(c_ptr), value :: event
    integer(c_int64_t), value :: timeout_ms
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_event_elapsed(start, end, out_ms, error) &
      bind(c, name='ptxrt_event_elapsed')
    import
    type(c_ptr), value :: start, end
    real(c_double), intent(out) :: out_ms
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_launch(kernel, options, args, count, error) &
      bind(c, name='ptxrt_launch')
    import
    type(c_ptr), value :: kernel
    type(c_launch_options), intent(in) :: options
    type(c_ptr), value :: args
    integer(c_int32_t), value :: count
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_graph_begin(stream, error) bind(c, name='ptxrt_graph_begin')
    import
    type(c_ptr), value :: stream
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_graph_end(stream, out_graph, error) bind(c, name='ptxrt_graph_end')
    import
    type(c_ptr), value :: stream
    type(c_ptr), intent(out) :: out_graph
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_graph_launch(graph, stream, error) &
      bind(c, name='ptxrt_graph_launch')
    import
    type(c_ptr), value :: graph, stream
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_graph_set_args(graph, launch, args, count, error) &
      bind(c, name='ptxrt_graph_set_args')
    import
    type(c_ptr), value :: graph
    integer(c_int32_t), value :: launch, count
    type(c_ptr), value :: args
    type(c_ptr), intent(inout) :: error
  end function
end interface
