! The constants of ptxrt.h, which says what each one means.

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
integer(c_int32_t), parameter, public :: ptxrt_kernel_private = 15

integer(c_int32_t), parameter, public :: ptxrt_kind_integer = 1
integer(c_int32_t), parameter, public :: ptxrt_kind_float = 2
integer(c_int32_t), parameter, public :: ptxrt_kind_pointer = 4
integer(c_int32_t), parameter, public :: ptxrt_kind_struct = 8

integer(c_int32_t), parameter :: ptxrt_param_size = 1
integer(c_int32_t), parameter :: ptxrt_param_alignment = 2
integer(c_int32_t), parameter :: ptxrt_param_kinds = 3
integer(c_int32_t), parameter :: ptxrt_param_type = 4
integer(c_int32_t), parameter :: ptxrt_param_const = 5
integer(c_int32_t), parameter :: ptxrt_param_element = 6

integer(c_int32_t), parameter, public :: ptxrt_space_global = 1
integer(c_int32_t), parameter, public :: ptxrt_space_const = 2
integer(c_int32_t), parameter, public :: ptxrt_space_texture = 3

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

integer(c_int32_t), parameter, public :: ptxrt_forever = -1

integer(c_int32_t), parameter, public :: ptxrt_load_strict = 1
integer(c_int32_t), parameter, public :: ptxrt_load_whole = 2
integer(c_int32_t), parameter, public :: ptxrt_load_eager = 4
integer(c_int32_t), parameter, public :: ptxrt_load_no_cache = 8
integer(c_int32_t), parameter, public :: ptxrt_load_line_info = 16
integer(c_int32_t), parameter, public :: ptxrt_load_check = 32
integer(c_int32_t), parameter, public :: ptxrt_load_verbose = 64

integer(c_int32_t), parameter :: ptxrt_optimize_none = -1

integer(c_int32_t), parameter, public :: ptxrt_output_cubin = 1
integer(c_int32_t), parameter, public :: ptxrt_output_fatbin = 2
integer(c_int32_t), parameter, public :: ptxrt_output_ptx = 3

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

integer(c_int32_t), parameter :: ptxrt_tensor_map_size = 128

integer(c_int32_t), parameter :: ptxrt_arg_scalar = 1
integer(c_int32_t), parameter :: ptxrt_arg_int = 2
integer(c_int32_t), parameter :: ptxrt_arg_uint = 3
integer(c_int32_t), parameter :: ptxrt_arg_real = 4
integer(c_int32_t), parameter :: ptxrt_arg_buffer = 5
integer(c_int32_t), parameter :: ptxrt_arg_address = 6
integer(c_int32_t), parameter :: ptxrt_arg_struct = 7
integer(c_int32_t), parameter :: ptxrt_arg_texture = 8
integer(c_int32_t), parameter :: ptxrt_arg_surface = 9
integer(c_int32_t), parameter, public :: ptxrt_arg_array = 10
integer(c_int32_t), parameter, public :: ptxrt_arg_output = 11
integer(c_int32_t), parameter, public :: ptxrt_arg_read_only = 12

integer(c_int32_t), parameter, public :: ptxrt_launch_cooperative = 1
integer(c_int32_t), parameter, public :: ptxrt_launch_dependent = 2
