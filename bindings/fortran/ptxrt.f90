!> Loads precompiled CUDA kernels, finds them by name and launches them. Standard Fortran 2018.
!>
!> Compile this file alone: it includes the others beside it. Link with -lptxrt.
!>
!> A procedure that can fail takes optional `stat` and `errmsg`, as `allocate` does. Without `stat`,
!> a failure is an `error stop` with the message. Trailing blanks in strings are ignored. Without a
!> `stream`, work goes to the device's default stream.
module ptxrt
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: compiler_version
  implicit none (type, external)
  private

  public :: ptxrt_threads, ptxrt_blocks, ptxrt_address, ptxrt_scalar, ptxrt_reference
  public :: ptxrt_version, ptxrt_gpu_count, ptxrt_probe, ptxrt_cache_info, ptxrt_cache_clear
  public :: ptxrt_compile, ptxrt_copy_box, ptxrt_array, ptxrt_struct_type

  include 'ptxrt_header.inc' ! generated from ptxrt.h, and installed with the others
  include 'ptxrt_interfaces.inc'

  !> Handles behave as pointers do: assignment makes an alias, and one `release` ends each `open`,
  !> `load`, `find`, `create` and the like. They may be released in any order.
  type, abstract :: ptxrt_handle
    private
    type(c_ptr) :: pointer = c_null_ptr
    logical :: borrowed = .false.
  contains
    procedure, non_overridable :: release => handle_release
    procedure, non_overridable :: retain => handle_retain
    procedure, non_overridable :: is_open => handle_is_open
    procedure, non_overridable :: native => handle_native
  end type

  !> A GPU, or the CPU device.
  type, extends(ptxrt_handle), public :: ptxrt_device
  contains
    procedure :: open => device_open
    procedure :: name => device_name
    procedure :: get => device_get
    procedure :: set => device_set
    procedure :: wait => device_wait
    procedure :: cancel => device_cancel
    procedure :: trim => device_trim
  end type

  !> Device code, read with no device.
  type, extends(ptxrt_handle), public :: ptxrt_code
  contains
    procedure :: open => code_open
    procedure :: open_memory => code_open_memory
    procedure :: images => code_images
    procedure :: headers => code_headers
  end type

  !> Kernels and variables, loaded on a device.
  type, extends(ptxrt_handle), public :: ptxrt_module
  contains
    procedure :: load => module_load
    procedure :: load_text => module_load_text
    generic :: load_memory => module_load_string, module_load_pointer
    procedure :: link => module_link
    procedure :: reload => module_reload
    procedure :: set_texture => module_set_texture
    procedure :: kernels => module_kernels
    procedure :: variables => module_variables
    procedure :: log => module_log
    procedure :: expect => module_expect
    procedure, private :: module_load_string, module_load_pointer
  end type

  type, extends(ptxrt_handle), public :: ptxrt_kernel
  contains
    procedure :: find => kernel_find
    procedure :: launch => kernel_launch
    procedure :: launch_list => kernel_launch_list
    procedure :: info => kernel_info
    procedure :: get => kernel_get
    procedure :: set => kernel_set
    procedure :: occupancy => kernel_occupancy
  end type

  !> Elements of one type that kernels can use, in array element order.
  type, extends(ptxrt_handle), public :: ptxrt_buffer
    private
    integer(c_int32_t) :: type = ptxrt_bytes
    integer(c_int64_t) :: offset = 0, bytes = 0
    integer(c_int64_t) :: width = 1 ! of an element, in bytes
    ! It may stand for another pointer argument instead: null, or a host array of `bytes`.
    integer(c_int32_t) :: kind = ptxrt_arg_buffer
    type(c_ptr) :: array = c_null_ptr
  contains
    procedure :: allocate => buffer_allocate
    procedure :: wrap => buffer_wrap
    procedure :: find => buffer_find
    procedure :: slice => buffer_slice
    procedure :: size => buffer_size
    procedure :: address => buffer_address
    procedure :: host => buffer_host
    procedure :: fill => buffer_fill
    procedure :: copy => buffer_copy
    procedure :: create_bytes => buffer_create_bytes
    procedure :: upload_bytes => buffer_upload_bytes
    procedure :: download_bytes => buffer_download_bytes
    procedure :: tensor_map => buffer_tensor_map
    !> Allocates a buffer with the type, size and values of an array of any rank.
    generic :: create => create_i8, create_i16, create_i32, create_i64, create_f32, create_f64, &
      create_c64, create_c128, create_bool
    !> Copy from and to an array of the buffer's type and size. A download waits for the stream.
    generic :: upload => upload_i8, upload_i16, upload_i32, upload_i64, upload_f32, upload_f64, &
      upload_c64, upload_c128, upload_bool
    generic :: download => download_i8, download_i16, download_i32, download_i64, download_f32, &
      download_f64, download_c64, download_c128, download_bool
    procedure, private :: create_i8, create_i16, create_i32, create_i64, create_f32, create_f64, &
      create_c64, create_c128, create_bool
    procedure, private :: upload_i8, upload_i16, upload_i32, upload_i64, upload_f32, upload_f64, &
      upload_c64, upload_c128, upload_bool
    procedure, private :: download_i8, download_i16, download_i32, download_i64, download_f32, &
      download_f64, download_c64, download_c128, download_bool
  end type

  !> The null pointer, as a kernel's argument.
  type(ptxrt_buffer), parameter, public :: ptxrt_null = ptxrt_buffer(kind=ptxrt_arg_address)

  type, extends(ptxrt_handle), public :: ptxrt_texture
  contains
    procedure :: create => texture_create
    procedure :: surface => texture_surface
  end type

  !> A queue of work that runs in order.
  type, extends(ptxrt_handle), public :: ptxrt_stream
  contains
    procedure :: create => stream_create
    procedure :: wrap => stream_wrap
    procedure :: wait => stream_wait
    procedure :: wait_event => stream_wait_event
    procedure :: begin_graph => stream_begin_graph
    procedure :: end_graph => stream_end_graph
  end type

  !> A point in a stream's queue.
  type, extends(ptxrt_handle), public :: ptxrt_event
  contains
    procedure :: create => event_create
    procedure :: record => event_record
    procedure :: wait => event_wait
    procedure :: ms_since => event_ms_since
  end type

  !> Recorded work, to be replayed.
  type, extends(ptxrt_handle), public :: ptxrt_graph
  contains
    procedure :: launch => graph_launch
    procedure :: set_args => graph_set_args
  end type

  !> The shape and stream of a launch. Make it with ptxrt_threads or ptxrt_blocks.
  type, public :: ptxrt_launch_options
    private
    type(c_launch_options) :: c
    logical :: bad_shape = .true., bad_stream = .false.
  end type

  !> How to load or compile. The strings hold one item to a line: join them with new_line('a').
  type, public :: ptxrt_load_options
    integer :: flags = 0 !< a sum of ptxrt_load_ constants
    integer :: optimization = -1 !< 0 to 4; a negative one is the compiler's default
    integer :: max_registers = 0
    character(:), allocatable :: name !< what messages call code that is loaded from memory
    character(:), allocatable :: compiler_options, instances
    character(:), allocatable :: types_from !< the CUDA source of code that nvcc built
  end type

  !> One end of ptxrt_copy_box. Make it with ptxrt_region(buffer, texture or host pointer, ...).
  type, public :: ptxrt_region
    private
    type(c_region) :: c
    integer(c_int32_t) :: shape(3) = 0
    logical :: is_bad = .true.
  end type

  !> A CUtensorMap.
  type, bind(c), public :: ptxrt_tensor
    integer(c_int64_t) :: words(ptxrt_tensor_map_size / 8)
  end type

  ! Kinds of argument that C does not know. All but the last are refused.
  integer(c_int32_t), parameter :: no_argument = 0, too_large = -1, bare_pointer = -2
  integer(c_int32_t), parameter :: absent_array = -3, strided_array = -4, component_array = -5
  integer(c_int32_t), parameter :: bad_array_kind = -6, other_array = -7, owning_struct = -8
  integer(c_int32_t), parameter :: copied_struct = -9
  integer, parameter :: max_copied = 256

  character(*), parameter :: derived_name = 'a derived type'
  character(*), parameter :: owner_refusal = 'the derived type has allocatable parts or a ' // &
    'finalizer, and a kernel cannot read host memory: use a bind(c) type, and a buffer for each array'

  !> One argument of a launch. Make it with ptxrt_arg(value).
  type, public :: ptxrt_arg
    private
    type(c_arg) :: c
    ! Not allocatable: gfortran 12 leaks that in an array constructor.
    integer(c_int8_t) :: copy(max_copied)
  end type

  !> In descriptions, what the file does not tell is -1 or an empty string.
  type, public :: ptxrt_param_info
    integer :: size, alignment
    integer :: kinds !< a sum of ptxrt_kind_ constants
    integer :: type !< of the number, or of what the pointer points to
    logical :: is_const
    character(:), allocatable :: type_name
    character(:), allocatable :: name
  end type

  type, public :: ptxrt_kernel_info
    character(:), allocatable :: symbol, name, declaration
    type(ptxrt_param_info), allocatable :: params(:)
    integer(c_int64_t), private :: property(last_kernel_key) = -1
  contains
    procedure :: get => kernel_info_get
  end type

  type, public :: ptxrt_variable_info
    character(:), allocatable :: symbol, name
    integer :: space
    integer(c_int64_t) :: size
    integer :: type = ptxrt_bytes !< of its numbers; a signed integer may show as unsigned
    character(:), allocatable :: type_name
  end type

  type, public :: ptxrt_image_info
    integer :: kind
    character(:), allocatable :: arch
    type(ptxrt_kernel_info), allocatable :: kernels(:)
    type(ptxrt_variable_info), allocatable :: variables(:)
  end type

  ! A contiguous array, with its rank and kind forgotten.
  type :: host_array
    type(c_ptr) :: address
    integer(c_int32_t) :: type
    integer(c_int64_t) :: count, width
  end type

  ! The strings that a c_load_options points to.
  type :: load_strings
    character(:, c_char), allocatable :: name, compiler_options, instances, types_from
  end type

  interface ptxrt_threads
    module procedure ptxrt_threads, threads_over
  end interface

  interface ptxrt_arg
    module procedure arg_of
  end interface

  !> A contiguous host array with the target attribute, as an argument wherever a buffer is one. The
  !> launch copies it in, and back unless the parameter points to const. An optional `kind` of
  !> ptxrt_arg_output or ptxrt_arg_read_only leaves out the one copy or the other.
  interface ptxrt_array
    module procedure array_i8, array_i16, array_i32, array_i64, array_f32, array_f64, array_c64, &
      array_c128, array_bool, array_at
  end interface

  interface ptxrt_region
    module procedure region_of, host_region_of
  end interface

contains

  include 'ptxrt_support.inc'
  include 'ptxrt_devices.inc'
  include 'ptxrt_modules.inc'
  include 'ptxrt_derived.inc'
  include 'ptxrt_memory.inc'
  include 'ptxrt_shapes.inc'
  include 'ptxrt_arrays.inc'
  include 'ptxrt_host_arrays.inc'
  include 'ptxrt_arguments.inc'
  include 'ptxrt_launch.inc'

end module
