! A program written against 1.0.0. Never edit it, its kernels or its generated wrappers: if it stops
! compiling or passing, the module has broken its promise. Give it the path of jacobi.ptx.
program client
  use, intrinsic :: iso_c_binding
  use ptxrt
  use jacobi_kernels
  use embedded_kernels
  implicit none
  type, bind(c) :: grid_t
    integer(c_int) :: nx, ny
  end type
  type, bind(c) :: probe_t
    integer(c_int) :: i, j
    real(c_double) :: value
  end type
  type(ptxrt_device) :: device
  type(ptxrt_module) :: loaded
  type(ptxrt_stream) :: stream
  character(4096) :: path
  character(500) :: errmsg
  integer :: stat

  call get_command_argument(1, path)
  call device%open(which='', stat=stat, errmsg=errmsg)
  call expect('open', stat == ptxrt_ok)
  call loaded%load(device=device, path=path, options=ptxrt_load_options(optimization=3))
  call stream%create(device=device, priority=0)
  call solve()
  call copy_memory()
  call launch()
  call describe_and_load()
  call describe_the_machine()
  if (device%get(key=ptxrt_device_index) >= 0) call use_the_driver()
  call device%release()
  call loaded%release()
  call stream%release()
  call expect('release', .not. device%is_open())
  print '(a)', 'the frozen client passed'

contains

  subroutine expect(what, condition)
    character(*), intent(in) :: what
    logical, intent(in) :: condition
    if (.not. condition) error stop 'not true: ' // what
  end subroutine

  ! Laplace's equation with i + 2j on the edges, whose solution is i + 2j everywhere.
  subroutine solve()
    type(grid_t), parameter :: grid = grid_t(12, 9)
    type(jacobi_kernels_t) :: kernels
    type(ptxrt_buffer) :: u, v, swap, weights, residual, on_device
    type(probe_t) :: probes(2)
    real(c_double) :: field(grid%nx, grid%ny), total
    integer :: i, j
    field = reshape([((i + 2 * j, i = 1, grid%nx), j = 1, grid%ny)], shape(field))
    field(2:grid%nx - 1, 2:grid%ny - 1) = 0
    call kernels%load(device=device, path=path)
    call weights%find(module=kernels%module, name='weights', type=ptxrt_f64)
    call weights%upload(array=[0.25d0, 0.25d0, 0.25d0, 0.25d0])
    call residual%find(kernels%module, 'residual')
    call u%create(device=device, array=field)
    call v%create(device, field, memory=ptxrt_memory_device)
    do i = 1, 2000
      call kernels%sweep(ptxrt_blocks(grid=[2, 1], block=[8, 8]), v, u, grid)
      swap = u
      u = v
      v = swap
      if (mod(i, 50) /= 0) cycle
      call residual%fill(value=0d0)
      call kernels%change(options=ptxrt_blocks(2, 64, shared=64 * 8), arg0=u, arg1=v, arg2=size(field))
      call residual%download(array=total)
      if (total < 1d-9) exit
    end do
    probes = [probe_t(6, 5, 0), probe_t(2, 8, 0)]
    call on_device%create_bytes(device=device, array=probes)
    call kernels%sample(ptxrt_blocks(1, 2), on_device, u, grid, stat=stat, errmsg=errmsg)
    call on_device%download_bytes(array=probes)
    call expect('the solution', stat == 0 .and. i < 2000 .and. all(abs(probes%value - [16, 18]) < 1d-6))
    call kernels%release()
    call kernels%attach(loaded=loaded)
    call kernels%release()
  end subroutine

  subroutine copy_memory()
    type(ptxrt_buffer) :: buffer, pinned, part, view
    integer(c_int32_t), target :: m(2, 3)
    integer(c_int32_t), pointer :: host(:)
    complex(c_float_complex) :: z
    m = reshape([1, 2, 3, 4, 5, 6], shape(m))
    call buffer%create(device, m(2, :))
    call pinned%allocate(device=device, type=ptxrt_i32, count=3_c_int64_t, memory=ptxrt_memory_pinned)
    part = buffer%slice(first=3, last=3)
    call part%retain()
    call part%upload_bytes(array=9_c_int32_t, stream=stream)
    call part%release()
    call pinned%copy(from=buffer, stream=stream)
    call stream%wait(timeout_ms=ptxrt_forever)
    call c_f_pointer(pinned%host(), host, [pinned%size()])
    call expect('a copy', all(host == [2, 4, 9]))
    call view%wrap(device=device, type=ptxrt_i32, address=buffer%address(), count=2)
    call ptxrt_copy_box(to=ptxrt_region(where=c_loc(m), start=[1, 2], shape=shape(m)), &
                        from=ptxrt_region(where=view), extent=[1, 2], element_bytes=4)
    call expect('a box', all(m(1, :) == [1, 2, 4]))
    call buffer%download(m, stat=stat, errmsg=errmsg)
    call expect('a misfit', stat == ptxrt_error_invalid .and. len_trim(errmsg) > 0)
    call buffer%create(device, (1.0, 2.0))
    call buffer%download(z, stream=stream)
    call expect('a complex number', nint(aimag(z)) == 2)
  end subroutine

  subroutine launch()
    type(ptxrt_kernel) :: add_to
    type(embedded_kernels_t) :: embedded
    type(ptxrt_buffer) :: buffer
    type(ptxrt_launch_options) :: one
    type(ptxrt_graph) :: graph
    type(ptxrt_event) :: start, finish
    integer :: values(2)
    one = ptxrt_threads(threads=1, block=1, shared=0, stream=stream, flags=0)
    call add_to%find(module=loaded, name='add_to')
    call embedded%load(device)
    call buffer%create(device, [0, 0])
    call add_to%launch(options=one, a1=buffer, a2=1)
    call add_to%launch(one, ptxrt_null, 1)
    call add_to%launch(one, ptxrt_address(address=buffer%address()), ptxrt_scalar(type=ptxrt_i32, bits=2))
    call add_to%launch_list(options=one, args=[ptxrt_arg(value=buffer), ptxrt_reference(value=4)])
    call embedded%add_to(one, buffer%slice(2, 2), 8)
    call add_to%launch(one, buffer, 1d0, stat=stat)
    call expect('a wrong argument', stat == ptxrt_error_invalid)

    call stream%begin_graph()
    call add_to%launch(one, buffer, 100)
    call stream%end_graph(graph=graph)
    call start%create(device=device)
    call finish%create(device)
    call start%record(stream=stream)
    call graph%launch(stream=stream)
    call graph%set_args(launch=1, args=[ptxrt_arg(buffer), ptxrt_arg(1000)])
    call graph%launch()
    call finish%record()
    call stream%wait_event(event=finish)
    call finish%wait(timeout_ms=60000)
    call device%wait(timeout_ms=60000)
    call buffer%download(values)
    call expect('launches', all(values == [1107, 8]))
    call expect('time', finish%ms_since(start=start) >= 0)
    call expect('a property', add_to%get(key=ptxrt_kernel_param_count) == 2)
    call expect('occupancy', add_to%occupancy(block=64, shared=0) > 0)
    call add_to%set(key=ptxrt_kernel_registers, value=1, stat=stat)
    call expect('a fixed property', stat == ptxrt_error_invalid)
  end subroutine

  subroutine describe_and_load()
    type(ptxrt_code) :: code, copy
    type(ptxrt_module) :: other
    type(ptxrt_kernel) :: sweep
    type(ptxrt_kernel_info) :: info
    type(ptxrt_image_info), allocatable :: images(:)
    type(ptxrt_kernel_info), allocatable :: kernels(:)
    type(ptxrt_variable_info), allocatable :: variables(:)
    type(ptxrt_load_options) :: options
    character(:), allocatable :: text, headers
    integer :: unit, length
    open (newunit=unit, file=path, access='stream', action='read')
    inquire (unit, size=length)
    allocate (character(length) :: text)
    read (unit) text
    close (unit)
    call code%open(path=path)
    call code%headers(paths=headers)
    call copy%open_memory(bytes=text, name='copy')
    call copy%images(images=images)
    call expect('images', images(1)%kind == ptxrt_image_ptx .and. images(1)%arch == 'sm_75' .and. &
                size(images(1)%kernels) == 4 .and. size(images(1)%variables) == 2 .and. headers == '')
    options = ptxrt_load_options(flags=ptxrt_load_eager + ptxrt_load_no_cache, max_registers=64)
    options%name = 'mine'
    call other%load_text(device=device, text=text, options=options)
    call other%load_memory(device=device, bytes=text)
    call other%link(device=device, inputs=[code])
    call other%kernels(kernels=kernels)
    call other%variables(variables=variables)
    call expect('lists', size(kernels) == 4 .and. sum(variables%size) == 40 .and. &
                count(variables%space == ptxrt_space_const) == 1 .and. len(variables(1)%name) > 0)
    call loaded%reload()
    call expect('the log', index(loaded%log(), 'error') == 0)
    call sweep%find(loaded, 'sweep')
    info = sweep%info()
    call expect('a kernel', info%name == 'sweep' .and. info%symbol(:8) == '_Z5sweep' .and. &
                info%declaration(:6) == 'sweep(' .and. info%get(key=ptxrt_kernel_param_count) == 3)
    associate (param => info%params(2))
      call expect('a parameter', param%size == 8 .and. param%alignment == 8 .and. param%is_const &
                  .and. param%kinds == ptxrt_kind_pointer .and. param%type == ptxrt_f64 .and. &
                  param%type_name == 'double const*')
    end associate
    call sweep%find(loaded, 'absent', stat, errmsg)
    call expect('an absent kernel', stat == ptxrt_error_not_found)
  end subroutine

  subroutine describe_the_machine()
    type(ptxrt_code) :: code
    character(:), allocatable :: text
    integer(c_int64_t) :: entries, bytes, limit
    integer :: version
    call expect('the version', index(ptxrt_version(), '1.') == 1)
    call expect('GPUs', ptxrt_gpu_count() >= 0)
    call expect('the name', len(device%name()) > 0)
    call ptxrt_cache_info(path=text, entries=entries, size=bytes, limit=limit)
    call expect('the cache', len(text) > 0 .and. min(entries, bytes, limit) >= 0)
    call device%set(key=ptxrt_device_arch, value=1, stat=stat)
    call expect('a fixed property', stat == ptxrt_error_invalid)
    call device%trim()
    call device%cancel(stat=stat)
    call expect('cancel', stat == ptxrt_ok .or. stat == ptxrt_error_unsupported)
    ! Compiled, but not run: the cache is shared with other programs.
    if (entries < 0) call ptxrt_cache_clear(stat=stat, errmsg=errmsg)
    call ptxrt_probe(component=ptxrt_component_nvjitlink, path=text, version=version, stat=stat)
    if (stat == ptxrt_error_unavailable) return
    call code%open(path)
    call ptxrt_compile(inputs=[code], archs='sm_90', output=ptxrt_output_cubin, bytes=text)
    call expect('a cubin', text(2:4) == 'ELF')
  end subroutine

  subroutine use_the_driver()
    type(ptxrt_stream) :: wrapped
    type(ptxrt_texture) :: texture
    type(ptxrt_buffer) :: buffer
    type(ptxrt_tensor) :: map
    type(ptxrt_arg) :: surface
    real(c_float), target :: texels(2), back(2)
    call wrapped%wrap(device=device, native=stream%native())
    call texture%create(device=device, type=ptxrt_f32, extent=[2, 1], channels=1, &
                        flags=ptxrt_texture_surface, address=[ptxrt_address_border, ptxrt_address_clamp])
    surface = texture%surface()
    texels = [3, 4]
    call ptxrt_copy_box(ptxrt_region(texture), ptxrt_region(c_loc(texels)), [2], 4, stream=wrapped)
    call ptxrt_copy_box(ptxrt_region(c_loc(back)), ptxrt_region(texture), [2], 4, stream=wrapped)
    call expect('a texture', all(nint(back) == [3, 4]))
    call wrapped%release()
    call buffer%allocate(device, ptxrt_f32, 64 * 64)
    call texture%create(device, ptxrt_f32, [64, 64], buffer=buffer, pitch_bytes=256)
    if (device%get(ptxrt_device_arch) < 90) return
    call buffer%tensor_map(shape=[64, 64], box=[16, 16], map=map, stride_bytes=[256_c_int64_t], swizzle=0)
    call expect('a tensor map', map%words(1) == transfer(buffer%address(), 0_c_int64_t))
  end subroutine
end program
