! Generated from ptxrt.h, which says what each name means. Do not edit.

integer(c_int32_t), parameter, public :: ptxrt_ok = 0
integer(c_int32_t), parameter, public :: ptxrt_error_invalid = 1
integer(c_int32_t), parameter, public :: ptxrt_error_no_memory = 2
integer(c_int32_t), parameter, public :: ptxrt_error_io = 3
integer(c_int32_t), parameter, public :: ptxrt_error_bad_code = 4
integer(c_int32_t), parameter, public :: ptxrt_error_not_found = 5
integer(c_int32_t), parameter, public :: ptxrt_error_ambiguous = 6
integer(c_int32_t), parameter, public :: ptxrt_error_unavailable = 7
integer(c_int32_t), parameter, public :: ptxrt_error_unsupported = 8
integer(c_int32_t), parameter, public :: ptxrt_error_compile = 9
integer(c_int32_t), parameter, public :: ptxrt_error_fault = 10
integer(c_int32_t), parameter, public :: ptxrt_error_timeout = 11
integer(c_int32_t), parameter, public :: ptxrt_error_driver = 12
integer(c_int32_t), parameter, public :: ptxrt_component_driver = 1
integer(c_int32_t), parameter, public :: ptxrt_component_ptx = 2
integer(c_int32_t), parameter, public :: ptxrt_component_nvrtc = 3
integer(c_int32_t), parameter, public :: ptxrt_component_nvjitlink = 4
integer(c_int32_t), parameter, public :: ptxrt_bytes = 0
integer(c_int32_t), parameter, public :: ptxrt_i8 = 1
integer(c_int32_t), parameter, public :: ptxrt_u8 = 2
integer(c_int32_t), parameter, public :: ptxrt_i16 = 3
integer(c_int32_t), parameter, public :: ptxrt_u16 = 4
integer(c_int32_t), parameter, public :: ptxrt_i32 = 5
integer(c_int32_t), parameter, public :: ptxrt_u32 = 6
integer(c_int32_t), parameter, public :: ptxrt_i64 = 7
integer(c_int32_t), parameter, public :: ptxrt_u64 = 8
integer(c_int32_t), parameter, public :: ptxrt_f16 = 9
integer(c_int32_t), parameter, public :: ptxrt_bf16 = 10
integer(c_int32_t), parameter, public :: ptxrt_f32 = 11
integer(c_int32_t), parameter, public :: ptxrt_f64 = 12
integer(c_int32_t), parameter, public :: ptxrt_c64 = 13
integer(c_int32_t), parameter, public :: ptxrt_c128 = 14
integer(c_int32_t), parameter, public :: ptxrt_bool = 15
integer(c_int32_t), parameter, public :: ptxrt_image_ptx = 1
integer(c_int32_t), parameter, public :: ptxrt_image_cubin = 2
integer(c_int32_t), parameter, public :: ptxrt_image_ltoir = 3
integer(c_int32_t), parameter, public :: ptxrt_image_source = 4
integer(c_int32_t), parameter, public :: ptxrt_image_tileir = 5
integer(c_int32_t), parameter, public :: ptxrt_kernel_param_count = 1
integer(c_int32_t), parameter, public :: ptxrt_kernel_registers = 2
integer(c_int32_t), parameter, public :: ptxrt_kernel_static_shared = 3
integer(c_int32_t), parameter, public :: ptxrt_kernel_local = 4
integer(c_int32_t), parameter, public :: ptxrt_kernel_max_threads = 5
integer(c_int32_t), parameter, public :: ptxrt_kernel_block_x = 6
integer(c_int32_t), parameter, public :: ptxrt_kernel_block_y = 7
integer(c_int32_t), parameter, public :: ptxrt_kernel_block_z = 8
integer(c_int32_t), parameter, public :: ptxrt_kernel_cluster_x = 9
integer(c_int32_t), parameter, public :: ptxrt_kernel_cluster_y = 10
integer(c_int32_t), parameter, public :: ptxrt_kernel_cluster_z = 11
integer(c_int32_t), parameter, public :: ptxrt_kernel_max_dynamic_shared = 12
integer(c_int32_t), parameter, public :: ptxrt_kernel_carveout = 13
integer(c_int32_t), parameter, public :: ptxrt_kernel_unit = 14
integer(c_int32_t), parameter, public :: ptxrt_kernel_guarded = 15
integer(c_int32_t), parameter, public :: ptxrt_kernel_progress = 16
integer(c_int32_t), parameter, public :: ptxrt_kind_integer = 1
integer(c_int32_t), parameter, public :: ptxrt_kind_float = 2
integer(c_int32_t), parameter, public :: ptxrt_kind_pointer = 4
integer(c_int32_t), parameter, public :: ptxrt_kind_struct = 8
integer(c_int32_t), parameter, private :: ptxrt_param_size = 1
integer(c_int32_t), parameter, private :: ptxrt_param_alignment = 2
integer(c_int32_t), parameter, private :: ptxrt_param_kinds = 3
integer(c_int32_t), parameter, private :: ptxrt_param_type = 4
integer(c_int32_t), parameter, private :: ptxrt_param_const = 5
integer(c_int32_t), parameter, private :: ptxrt_param_element = 6
integer(c_int32_t), parameter, public :: ptxrt_space_global = 1
integer(c_int32_t), parameter, public :: ptxrt_space_const = 2
integer(c_int32_t), parameter, public :: ptxrt_space_texture = 3
integer(c_int32_t), parameter, private :: ptxrt_layout_unknown = 1
integer(c_int32_t), parameter, private :: ptxrt_layout_number = 2
integer(c_int32_t), parameter, private :: ptxrt_layout_pointer = 3
integer(c_int32_t), parameter, private :: ptxrt_layout_array = 4
integer(c_int32_t), parameter, private :: ptxrt_layout_struct = 5
integer(c_int32_t), parameter, private :: ptxrt_layout_union = 6
integer(c_int32_t), parameter, private :: ptxrt_layout_enum = 7
integer(c_int32_t), parameter, private :: ptxrt_layout_list = 8
integer(c_int32_t), parameter, private :: ptxrt_layout_kind = 1
integer(c_int32_t), parameter, private :: ptxrt_layout_size = 2
integer(c_int32_t), parameter, private :: ptxrt_layout_count = 3
integer(c_int32_t), parameter, private :: ptxrt_layout_type = 4
integer(c_int32_t), parameter, private :: ptxrt_layout_const = 5
integer(c_int32_t), parameter, private :: ptxrt_layout_vector = 6
integer(c_int32_t), parameter, private :: ptxrt_member_offset = 1
integer(c_int32_t), parameter, private :: ptxrt_member_first_bit = 2
integer(c_int32_t), parameter, private :: ptxrt_member_bits = 3
integer(c_int32_t), parameter, private :: ptxrt_member_value = 4
integer(c_int32_t), parameter, public :: ptxrt_device_index = 1
integer(c_int32_t), parameter, public :: ptxrt_device_arch = 2
integer(c_int32_t), parameter, public :: ptxrt_device_processors = 3
integer(c_int32_t), parameter, public :: ptxrt_device_total_memory = 4
integer(c_int32_t), parameter, public :: ptxrt_device_free_memory = 5
integer(c_int32_t), parameter, public :: ptxrt_device_max_threads = 6
integer(c_int32_t), parameter, public :: ptxrt_device_max_block_x = 7
integer(c_int32_t), parameter, public :: ptxrt_device_max_block_y = 8
integer(c_int32_t), parameter, public :: ptxrt_device_max_block_z = 9
integer(c_int32_t), parameter, public :: ptxrt_device_max_grid_x = 10
integer(c_int32_t), parameter, public :: ptxrt_device_max_grid_y = 11
integer(c_int32_t), parameter, public :: ptxrt_device_max_grid_z = 12
integer(c_int32_t), parameter, public :: ptxrt_device_max_shared = 13
integer(c_int32_t), parameter, public :: ptxrt_device_watchdog = 14
integer(c_int32_t), parameter, public :: ptxrt_device_pool_size = 15
integer(c_int32_t), parameter, public :: ptxrt_device_pool_limit = 16
integer(c_int32_t), parameter, public :: ptxrt_device_concurrent_managed = 17
integer(c_int32_t), parameter, public :: ptxrt_device_stack_size = 18
integer(c_int32_t), parameter, public :: ptxrt_forever = -1
integer(c_int32_t), parameter, public :: ptxrt_load_strict = 1
integer(c_int32_t), parameter, public :: ptxrt_load_whole = 2
integer(c_int32_t), parameter, public :: ptxrt_load_eager = 4
integer(c_int32_t), parameter, public :: ptxrt_load_no_cache = 8
integer(c_int32_t), parameter, public :: ptxrt_load_line_info = 16
integer(c_int32_t), parameter, public :: ptxrt_load_check = 32
integer(c_int32_t), parameter, public :: ptxrt_load_verbose = 64
integer(c_int32_t), parameter, public :: ptxrt_load_guard = 128
integer(c_int32_t), parameter, private :: ptxrt_optimize_none = -1
integer(c_int32_t), parameter, public :: ptxrt_output_cubin = 1
integer(c_int32_t), parameter, public :: ptxrt_output_fatbin = 2
integer(c_int32_t), parameter, public :: ptxrt_output_ptx = 3
integer(c_int32_t), parameter, public :: ptxrt_output_as_given = 4
integer(c_int32_t), parameter, public :: ptxrt_memory_device = 0
integer(c_int32_t), parameter, public :: ptxrt_memory_pinned = 1
integer(c_int32_t), parameter, public :: ptxrt_memory_managed = 2
integer(c_int32_t), parameter, public :: ptxrt_texture_linear_filter = 1
integer(c_int32_t), parameter, public :: ptxrt_texture_normalized_coordinates = 2
integer(c_int32_t), parameter, public :: ptxrt_texture_normalized_values = 4
integer(c_int32_t), parameter, public :: ptxrt_texture_surface = 8
integer(c_int32_t), parameter, public :: ptxrt_address_clamp = 0
integer(c_int32_t), parameter, public :: ptxrt_address_border = 1
integer(c_int32_t), parameter, public :: ptxrt_address_wrap = 2
integer(c_int32_t), parameter, public :: ptxrt_address_mirror = 3
integer(c_int32_t), parameter, private :: ptxrt_tensor_map_size = 128
integer(c_int32_t), parameter, private :: ptxrt_arg_scalar = 1
integer(c_int32_t), parameter, private :: ptxrt_arg_int = 2
integer(c_int32_t), parameter, private :: ptxrt_arg_uint = 3
integer(c_int32_t), parameter, private :: ptxrt_arg_real = 4
integer(c_int32_t), parameter, private :: ptxrt_arg_buffer = 5
integer(c_int32_t), parameter, private :: ptxrt_arg_address = 6
integer(c_int32_t), parameter, private :: ptxrt_arg_struct = 7
integer(c_int32_t), parameter, private :: ptxrt_arg_texture = 8
integer(c_int32_t), parameter, private :: ptxrt_arg_surface = 9
integer(c_int32_t), parameter, private :: ptxrt_arg_array = 10
integer(c_int32_t), parameter, public :: ptxrt_arg_output = 11
integer(c_int32_t), parameter, public :: ptxrt_arg_read_only = 12
integer(c_int32_t), parameter, public :: ptxrt_launch_cooperative = 1
integer(c_int32_t), parameter, public :: ptxrt_launch_dependent = 2
integer(c_int32_t), parameter, private :: last_kernel_key = 16

type, bind(c) :: c_load_options
  integer(c_int32_t) :: struct_size = 0
  integer(c_int32_t) :: flags = 0
  integer(c_int32_t) :: optimization = 0
  integer(c_int32_t) :: max_registers = 0
  type(c_ptr) :: name = c_null_ptr
  type(c_ptr) :: compiler_options = c_null_ptr
  type(c_ptr) :: instances = c_null_ptr
  type(c_ptr) :: types_from = c_null_ptr
end type

type, bind(c) :: c_region
  integer(c_int32_t) :: struct_size = 0
  integer(c_int32_t) :: flags = 0
  type(c_ptr) :: buffer = c_null_ptr
  type(c_ptr) :: texture = c_null_ptr
  type(c_ptr) :: host = c_null_ptr
  integer(c_int64_t) :: x = 0
  integer(c_int64_t) :: y = 0
  integer(c_int64_t) :: z = 0
  integer(c_int64_t) :: pitch = 0
  integer(c_int64_t) :: rows = 0
end type

type, bind(c) :: c_texture_options
  integer(c_int32_t) :: struct_size = 0
  integer(c_int32_t) :: flags = 0
  integer(c_int32_t) :: type = 0
  integer(c_int32_t) :: channels = 0
  integer(c_int32_t) :: width = 0
  integer(c_int32_t) :: height = 0
  integer(c_int32_t) :: depth = 0
  integer(c_int32_t) :: address(3) = 0
  type(c_ptr) :: buffer = c_null_ptr
  integer(c_int64_t) :: pitch = 0
end type

type, bind(c) :: c_tensor_options
  integer(c_int32_t) :: struct_size = 0
  integer(c_int32_t) :: rank = 0
  integer(c_int64_t) :: offset = 0
  integer(c_int64_t) :: shape(5) = 0
  integer(c_int64_t) :: strides(4) = 0
  integer(c_int32_t) :: box(5) = 0
  integer(c_int32_t) :: swizzle = 0
end type

type, bind(c) :: c_arg
  integer(c_int32_t) :: kind
  integer(c_int32_t) :: type
  integer(c_int64_t) :: value
  type(c_ptr) :: pointer
end type

type, bind(c) :: c_launch_options
  integer(c_int32_t) :: struct_size = 0
  integer(c_int32_t) :: flags = 0
  integer(c_int32_t) :: grid(3) = 0
  integer(c_int32_t) :: block(3) = 0
  integer(c_int32_t) :: cluster(3) = 0
  integer(c_int32_t) :: shared = 0
  integer(c_int64_t) :: threads = 0
  type(c_ptr) :: stream = c_null_ptr
  integer(c_int32_t) :: threads_y = 0
  integer(c_int32_t) :: threads_z = 0
  real(c_double) :: split_ms = 0
end type

interface
  type(c_ptr) function c_retain(handle) bind(c, name='ptxrt_retain')
    import
    type(c_ptr), value :: handle
  end function
  subroutine c_release(handle) bind(c, name='ptxrt_release')
    import
    type(c_ptr), value :: handle
  end subroutine
  integer(c_int32_t) function c_error_status(error) bind(c, name='ptxrt_error_status')
    import
    type(c_ptr), value :: error
  end function
  type(c_ptr) function c_error_message(error) bind(c, name='ptxrt_error_message')
    import
    type(c_ptr), value :: error
  end function
  type(c_ptr) function c_error_log(error) bind(c, name='ptxrt_error_log')
    import
    type(c_ptr), value :: error
  end function
  integer(c_int32_t) function c_error_driver_code(error) bind(c, &
      name='ptxrt_error_driver_code')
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
  integer(c_int32_t) function c_probe(component, out_path, out_version, error) bind(c, &
      name='ptxrt_probe')
    import
    integer(c_int32_t), value :: component
    type(c_ptr), intent(out), optional :: out_path
    integer(c_int32_t), intent(out), optional :: out_version
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_cache_info(out_path, out_entries, out_size, out_limit, &
      error) bind(c, name='ptxrt_cache_info')
    import
    type(c_ptr), intent(out), optional :: out_path
    integer(c_int64_t), intent(out), optional :: out_entries
    integer(c_int64_t), intent(out), optional :: out_size
    integer(c_int64_t), intent(out), optional :: out_limit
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
  integer(c_int32_t) function c_type_define(layout, out_type, error) bind(c, &
      name='ptxrt_type_define')
    import
    character(kind=c_char), intent(in) :: layout(*)
    integer(c_int32_t), intent(out), optional :: out_type
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_code_open(path, out_code, error) bind(c, &
      name='ptxrt_code_open')
    import
    character(kind=c_char), intent(in) :: path(*)
    type(c_ptr), intent(out), optional :: out_code
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_code_open_memory(data, size, name, out_code, error) bind(c, &
      name='ptxrt_code_open_memory')
    import
    type(c_ptr), value :: data
    integer(c_int64_t), value :: size
    character(kind=c_char), intent(in) :: name(*)
    type(c_ptr), intent(out), optional :: out_code
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_code_image_count(code) bind(c, &
      name='ptxrt_code_image_count')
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
  integer(c_int32_t) function c_image_kernels(image, out_kernels, out_count, error) bind(c, &
      name='ptxrt_image_kernels')
    import
    type(c_ptr), value :: image
    type(c_ptr), intent(out), optional :: out_kernels
    integer(c_int32_t), intent(out), optional :: out_count
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_image_variables(image, out_variables, out_count, error) &
      bind(c, name='ptxrt_image_variables')
    import
    type(c_ptr), value :: image
    type(c_ptr), intent(out), optional :: out_variables
    integer(c_int32_t), intent(out), optional :: out_count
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
  type(c_ptr) function c_signature_declaration(signature) bind(c, &
      name='ptxrt_signature_declaration')
    import
    type(c_ptr), value :: signature
  end function
  integer(c_int64_t) function c_signature_get(signature, key) bind(c, &
      name='ptxrt_signature_get')
    import
    type(c_ptr), value :: signature
    integer(c_int32_t), value :: key
  end function
  integer(c_int64_t) function c_signature_param_get(signature, index, key) bind(c, &
      name='ptxrt_signature_param_get')
    import
    type(c_ptr), value :: signature
    integer(c_int32_t), value :: index
    integer(c_int32_t), value :: key
  end function
  type(c_ptr) function c_signature_param_type_name(signature, index) bind(c, &
      name='ptxrt_signature_param_type_name')
    import
    type(c_ptr), value :: signature
    integer(c_int32_t), value :: index
  end function
  type(c_ptr) function c_signature_param_name(signature, index) bind(c, &
      name='ptxrt_signature_param_name')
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
  integer(c_int32_t) function c_variable_space(variable) bind(c, &
      name='ptxrt_variable_space')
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
  type(c_ptr) function c_variable_type_name(variable) bind(c, &
      name='ptxrt_variable_type_name')
    import
    type(c_ptr), value :: variable
  end function
  type(c_ptr) function c_signature_layout(signature) bind(c, name='ptxrt_signature_layout')
    import
    type(c_ptr), value :: signature
  end function
  type(c_ptr) function c_variable_layout(variable) bind(c, name='ptxrt_variable_layout')
    import
    type(c_ptr), value :: variable
  end function
  type(c_ptr) function c_type_layout(type) bind(c, name='ptxrt_type_layout')
    import
    integer(c_int32_t), value :: type
  end function
  integer(c_int64_t) function c_layout_get(layout, key) bind(c, name='ptxrt_layout_get')
    import
    type(c_ptr), value :: layout
    integer(c_int32_t), value :: key
  end function
  type(c_ptr) function c_layout_name(layout) bind(c, name='ptxrt_layout_name')
    import
    type(c_ptr), value :: layout
  end function
  type(c_ptr) function c_layout_element(layout) bind(c, name='ptxrt_layout_element')
    import
    type(c_ptr), value :: layout
  end function
  integer(c_int32_t) function c_layout_text(layout, out_text, error) bind(c, &
      name='ptxrt_layout_text')
    import
    type(c_ptr), value :: layout
    type(c_ptr), intent(out), optional :: out_text
    type(c_ptr), intent(inout) :: error
  end function
  type(c_ptr) function c_layout_member(layout, index) bind(c, name='ptxrt_layout_member')
    import
    type(c_ptr), value :: layout
    integer(c_int32_t), value :: index
  end function
  type(c_ptr) function c_layout_member_name(layout, index) bind(c, &
      name='ptxrt_layout_member_name')
    import
    type(c_ptr), value :: layout
    integer(c_int32_t), value :: index
  end function
  type(c_ptr) function c_layout_member_type_name(layout, index) bind(c, &
      name='ptxrt_layout_member_type_name')
    import
    type(c_ptr), value :: layout
    integer(c_int32_t), value :: index
  end function
  integer(c_int64_t) function c_layout_member_get(layout, index, key) bind(c, &
      name='ptxrt_layout_member_get')
    import
    type(c_ptr), value :: layout
    integer(c_int32_t), value :: index
    integer(c_int32_t), value :: key
  end function
  integer(c_int32_t) function c_gpu_count(out_count, error) bind(c, name='ptxrt_gpu_count')
    import
    integer(c_int32_t), intent(out), optional :: out_count
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_device_open(which, out_device, error) bind(c, &
      name='ptxrt_device_open')
    import
    character(kind=c_char), intent(in) :: which(*)
    type(c_ptr), intent(out), optional :: out_device
    type(c_ptr), intent(inout) :: error
  end function
  type(c_ptr) function c_device_name(device) bind(c, name='ptxrt_device_name')
    import
    type(c_ptr), value :: device
  end function
  integer(c_int32_t) function c_device_get(device, key, out_value, error) bind(c, &
      name='ptxrt_device_get')
    import
    type(c_ptr), value :: device
    integer(c_int32_t), value :: key
    integer(c_int64_t), intent(out), optional :: out_value
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_device_set(device, key, value, error) bind(c, &
      name='ptxrt_device_set')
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
  integer(c_int32_t) function c_device_wait(device, timeout_ms, error) bind(c, &
      name='ptxrt_device_wait')
    import
    type(c_ptr), value :: device
    integer(c_int64_t), value :: timeout_ms
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_device_cancel(device, error) bind(c, &
      name='ptxrt_device_cancel')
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
    type(c_ptr), intent(out), optional :: out_module
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_module_load_memory(device, data, size, options, out_module, &
      error) bind(c, name='ptxrt_module_load_memory')
    import
    type(c_ptr), value :: device
    type(c_ptr), value :: data
    integer(c_int64_t), value :: size
    type(c_load_options), intent(in) :: options
    type(c_ptr), intent(out), optional :: out_module
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_module_link(device, inputs, count, options, out_module, &
      error) bind(c, name='ptxrt_module_link')
    import
    type(c_ptr), value :: device
    type(c_ptr), intent(in) :: inputs(*)
    integer(c_int32_t), value :: count
    type(c_load_options), intent(in) :: options
    type(c_ptr), intent(out), optional :: out_module
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_module_reload(module, error) bind(c, &
      name='ptxrt_module_reload')
    import
    type(c_ptr), value :: module
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_code_headers(code, options, out_paths, error) bind(c, &
      name='ptxrt_code_headers')
    import
    type(c_ptr), value :: code
    type(c_load_options), intent(in) :: options
    type(c_ptr), intent(out), optional :: out_paths
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_module_kernels(module, out_kernels, out_count, error) &
      bind(c, name='ptxrt_module_kernels')
    import
    type(c_ptr), value :: module
    type(c_ptr), intent(out), optional :: out_kernels
    integer(c_int32_t), intent(out), optional :: out_count
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_module_variables(module, out_variables, out_count, error) &
      bind(c, name='ptxrt_module_variables')
    import
    type(c_ptr), value :: module
    type(c_ptr), intent(out), optional :: out_variables
    integer(c_int32_t), intent(out), optional :: out_count
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_module_log(module, out_log, error) bind(c, &
      name='ptxrt_module_log')
    import
    type(c_ptr), value :: module
    type(c_ptr), intent(out), optional :: out_log
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_module_get_kernel(module, name, out_kernel, error) bind(c, &
      name='ptxrt_module_get_kernel')
    import
    type(c_ptr), value :: module
    character(kind=c_char), intent(in) :: name(*)
    type(c_ptr), intent(out), optional :: out_kernel
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_module_get_variable(module, name, out_buffer, error) bind(c, &
      name='ptxrt_module_get_variable')
    import
    type(c_ptr), value :: module
    character(kind=c_char), intent(in) :: name(*)
    type(c_ptr), intent(out), optional :: out_buffer
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_module_set_texture(module, name, texture, error) bind(c, &
      name='ptxrt_module_set_texture')
    import
    type(c_ptr), value :: module
    character(kind=c_char), intent(in) :: name(*)
    type(c_ptr), value :: texture
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_compile(inputs, count, archs, output, options, progress, &
      out_code, error) bind(c, name='ptxrt_compile')
    import
    type(c_ptr), intent(in) :: inputs(*)
    integer(c_int32_t), value :: count
    character(kind=c_char), intent(in) :: archs(*)
    integer(c_int32_t), value :: output
    type(c_load_options), intent(in) :: options
    type(c_ptr), value :: progress
    type(c_ptr), intent(out), optional :: out_code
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
  integer(c_int32_t) function c_kernel_set(kernel, key, value, error) bind(c, &
      name='ptxrt_kernel_set')
    import
    type(c_ptr), value :: kernel
    integer(c_int32_t), value :: key
    integer(c_int64_t), value :: value
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_kernel_occupancy(kernel, block_threads, dynamic_shared, &
      out_blocks, error) bind(c, name='ptxrt_kernel_occupancy')
    import
    type(c_ptr), value :: kernel
    integer(c_int32_t), value :: block_threads
    integer(c_int32_t), value :: dynamic_shared
    integer(c_int32_t), intent(out), optional :: out_blocks
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_module_expect_kernel(module, symbol, layout, out_kernel, &
      error) bind(c, name='ptxrt_module_expect_kernel')
    import
    type(c_ptr), value :: module
    character(kind=c_char), intent(in) :: symbol(*)
    character(kind=c_char), intent(in) :: layout(*)
    type(c_ptr), intent(out), optional :: out_kernel
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_buffer_create(device, memory, type, size, out_buffer, error) &
      bind(c, name='ptxrt_buffer_create')
    import
    type(c_ptr), value :: device
    integer(c_int32_t), value :: memory
    integer(c_int32_t), value :: type
    integer(c_int64_t), value :: size
    type(c_ptr), intent(out), optional :: out_buffer
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_buffer_wrap(device, memory, type, address, size, out_buffer, &
      error) bind(c, name='ptxrt_buffer_wrap')
    import
    type(c_ptr), value :: device
    integer(c_int32_t), value :: memory
    integer(c_int32_t), value :: type
    integer(c_int64_t), value :: address
    integer(c_int64_t), value :: size
    type(c_ptr), intent(out), optional :: out_buffer
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int64_t) function c_buffer_size(buffer) bind(c, name='ptxrt_buffer_size')
    import
    type(c_ptr), value :: buffer
  end function
  integer(c_int32_t) function c_buffer_type(buffer) bind(c, name='ptxrt_buffer_type')
    import
    type(c_ptr), value :: buffer
  end function
  integer(c_int32_t) function c_buffer_expect(buffer, type, error) bind(c, &
      name='ptxrt_buffer_expect')
    import
    type(c_ptr), value :: buffer
    integer(c_int32_t), value :: type
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int64_t) function c_buffer_address(buffer) bind(c, name='ptxrt_buffer_address')
    import
    type(c_ptr), value :: buffer
  end function
  type(c_ptr) function c_buffer_host(buffer) bind(c, name='ptxrt_buffer_host')
    import
    type(c_ptr), value :: buffer
  end function
  integer(c_int32_t) function c_buffer_view(buffer, out_host, error) bind(c, &
      name='ptxrt_buffer_view')
    import
    type(c_ptr), value :: buffer
    type(c_ptr), intent(out), optional :: out_host
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_buffer_upload(buffer, offset, data, size, stream, error) &
      bind(c, name='ptxrt_buffer_upload')
    import
    type(c_ptr), value :: buffer
    integer(c_int64_t), value :: offset
    type(c_ptr), value :: data
    integer(c_int64_t), value :: size
    type(c_ptr), value :: stream
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_buffer_download(buffer, offset, data, size, stream, error) &
      bind(c, name='ptxrt_buffer_download')
    import
    type(c_ptr), value :: buffer
    integer(c_int64_t), value :: offset
    type(c_ptr), value :: data
    integer(c_int64_t), value :: size
    type(c_ptr), value :: stream
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_buffer_copy(to, to_offset, from, from_offset, size, stream, &
      error) bind(c, name='ptxrt_buffer_copy')
    import
    type(c_ptr), value :: to
    integer(c_int64_t), value :: to_offset
    type(c_ptr), value :: from
    integer(c_int64_t), value :: from_offset
    integer(c_int64_t), value :: size
    type(c_ptr), value :: stream
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_buffer_fill(buffer, offset, size, pattern, pattern_size, &
      stream, error) bind(c, name='ptxrt_buffer_fill')
    import
    type(c_ptr), value :: buffer
    integer(c_int64_t), value :: offset
    integer(c_int64_t), value :: size
    type(c_ptr), value :: pattern
    integer(c_int32_t), value :: pattern_size
    type(c_ptr), value :: stream
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_copy_box(to, from, width, height, depth, stream, error) &
      bind(c, name='ptxrt_copy_box')
    import
    type(c_region), intent(in) :: to
    type(c_region), intent(in) :: from
    integer(c_int64_t), value :: width
    integer(c_int64_t), value :: height
    integer(c_int64_t), value :: depth
    type(c_ptr), value :: stream
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_texture_create(device, options, out_texture, error) bind(c, &
      name='ptxrt_texture_create')
    import
    type(c_ptr), value :: device
    type(c_texture_options), intent(in) :: options
    type(c_ptr), intent(out), optional :: out_texture
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_tensor_map(buffer, options, out_map, error) bind(c, &
      name='ptxrt_tensor_map')
    import
    type(c_ptr), value :: buffer
    type(c_tensor_options), intent(in) :: options
    type(*) :: out_map(*)
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_stream_create(device, priority, out_stream, error) bind(c, &
      name='ptxrt_stream_create')
    import
    type(c_ptr), value :: device
    integer(c_int32_t), value :: priority
    type(c_ptr), intent(out), optional :: out_stream
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_stream_wrap(device, native, out_stream, error) bind(c, &
      name='ptxrt_stream_wrap')
    import
    type(c_ptr), value :: device
    integer(c_int64_t), value :: native
    type(c_ptr), intent(out), optional :: out_stream
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_stream_wait(stream, timeout_ms, error) bind(c, &
      name='ptxrt_stream_wait')
    import
    type(c_ptr), value :: stream
    integer(c_int64_t), value :: timeout_ms
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_stream_wait_event(stream, event, error) bind(c, &
      name='ptxrt_stream_wait_event')
    import
    type(c_ptr), value :: stream
    type(c_ptr), value :: event
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_event_create(device, out_event, error) bind(c, &
      name='ptxrt_event_create')
    import
    type(c_ptr), value :: device
    type(c_ptr), intent(out), optional :: out_event
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_event_record(event, stream, error) bind(c, &
      name='ptxrt_event_record')
    import
    type(c_ptr), value :: event
    type(c_ptr), value :: stream
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_event_wait(event, timeout_ms, error) bind(c, &
      name='ptxrt_event_wait')
    import
    type(c_ptr), value :: event
    integer(c_int64_t), value :: timeout_ms
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_event_elapsed(start, end, out_ms, error) bind(c, &
      name='ptxrt_event_elapsed')
    import
    type(c_ptr), value :: start
    type(c_ptr), value :: end
    real(c_double), intent(out), optional :: out_ms
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_launch(kernel, options, args, count, error) bind(c, &
      name='ptxrt_launch')
    import
    type(c_ptr), value :: kernel
    type(c_launch_options), intent(in) :: options
    type(c_ptr), value :: args
    integer(c_int32_t), value :: count
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_launch_start(kernel, options, args, count, out_pending, &
      error) bind(c, name='ptxrt_launch_start')
    import
    type(c_ptr), value :: kernel
    type(c_launch_options), intent(in) :: options
    type(c_ptr), value :: args
    integer(c_int32_t), value :: count
    type(c_ptr), intent(out), optional :: out_pending
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_pending_wait(pending, timeout_ms, error) bind(c, &
      name='ptxrt_pending_wait')
    import
    type(c_ptr), value :: pending
    integer(c_int64_t), value :: timeout_ms
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_graph_begin(stream, error) bind(c, name='ptxrt_graph_begin')
    import
    type(c_ptr), value :: stream
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_graph_end(stream, out_graph, error) bind(c, &
      name='ptxrt_graph_end')
    import
    type(c_ptr), value :: stream
    type(c_ptr), intent(out), optional :: out_graph
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_graph_launch(graph, stream, error) bind(c, &
      name='ptxrt_graph_launch')
    import
    type(c_ptr), value :: graph
    type(c_ptr), value :: stream
    type(c_ptr), intent(inout) :: error
  end function
  integer(c_int32_t) function c_graph_set_args(graph, launch, args, count, error) bind(c, &
      name='ptxrt_graph_set_args')
    import
    type(c_ptr), value :: graph
    integer(c_int32_t), value :: launch
    type(c_ptr), value :: args
    integer(c_int32_t), value :: count
    type(c_ptr), intent(inout) :: error
  end function
end interface
