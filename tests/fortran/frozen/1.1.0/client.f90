! A program that uses what 1.1.0 added. Never edit it, its kernels or its generated wrapper: if it
! stops compiling or passing, the module has broken its promise. Give it the path of cloth.ptx.
program client
  use, intrinsic :: iso_c_binding
  use ptxrt
  use cloth_kernels, body => cloth_kernels_Body_t, step => cloth_kernels_Step_t, &
    float3 => cloth_kernels_float3_t, float4 => cloth_kernels_float4_t
  implicit none
  type(ptxrt_device) :: device
  type(cloth_kernels_t) :: kernels
  type(ptxrt_kernel_info), allocatable :: listed(:)
  type(ptxrt_variable_info), allocatable :: variables(:)
  real(c_float), target :: image(4, 3), shaded(4, 3)
  character(4096) :: path
  character(1000) :: errmsg
  integer :: stat, i

  call get_command_argument(1, path)
  call device%open()
  image = reshape([(real(i), i = 1, 12)], shape(image))
  call kernels%load(device, path)
  call pass_structs()
  call pass_arrays()
  call describe()
  call compile_source()
  call bind_a_reference()
  call kernels%release()
  call split_and_guard()
  call device%release()
  print '(a)', 'the frozen client passed'

contains

  subroutine expect(what, condition)
    character(*), intent(in) :: what
    logical, intent(in) :: condition
    if (.not. condition) error stop 'not true: ' // what
  end subroutine

  subroutine pass_structs()
    type, bind(c) :: unpadded
      real(c_float) :: pos(3), vel(4)
    end type
    type(body), target :: bodies(2)
    type(unpadded), target :: wrong(2)
    type(step) :: by
    type(ptxrt_buffer) :: buffer
    integer(c_int32_t) :: moved
    call kernels%set_gain(2.0)
    by = step(dt=1.0, mode=cloth_kernels_Mode_fall)
    call cloth_kernels_Step_set_rounds(by, 3)
    call kernels%set_usual(value=by, stat=stat, errmsg=errmsg)
    by = step(dt=0.0, mode=cloth_kernels_Mode_hold)
    call kernels%get_usual(by)
    call expect('a variable', stat == ptxrt_ok .and. cloth_kernels_Step_get_rounds(by) == 3)

    bodies = body(pos=float3(1, 1, 1), vel=float4(2, 0, 0, 0))
    call kernels%drift(ptxrt_threads(2), bodies=ptxrt_array(c_loc(bodies), bodies), step=by, count=2)
    call expect('an array of structs', all(nint(bodies%pos%x) == 13 .and. nint(bodies%pos%y) == 2))
    call buffer%allocate(device, ptxrt_struct_type(mold=bodies, stat=stat, errmsg=errmsg), 2)
    call buffer%upload_bytes(bodies)
    call kernels%drift(ptxrt_threads(1), buffer, by, 1)
    call buffer%download_bytes(bodies)
    call buffer%release()
    moved = 0
    call kernels%get_moved(moved)
    call expect('a buffer of structs', all(nint(bodies%pos%x) == [25, 13]) .and. moved == 3)

    wrong = unpadded(0, 0)
    call kernels%drift(ptxrt_threads(1), ptxrt_array(address=c_loc(wrong), array=wrong, &
                       kind=ptxrt_arg_output), by, 1, stat=stat, errmsg=errmsg)
    call expect('a wrong size', stat == ptxrt_error_invalid)
  end subroutine

  subroutine pass_arrays()
    real(c_double), target :: doubles(12)
    call kernels%set_weights([1.0, 2.0, 3.0])
    call kernels%shade(ptxrt_threads(threads=[4, 3]), ptxrt_array(shaded, ptxrt_arg_output), &
                       ptxrt_array(array=image, kind=ptxrt_arg_read_only), cloth_kernels_Mode_fall, 4, 3)
    call expect('an image', all(nint(shaded(4, :)) == [4, 16, 36]))
    doubles = 0
    call kernels%shade(ptxrt_threads([4, 3, 1]), ptxrt_array(doubles), ptxrt_array(image), 0, 4, 3, &
                       stat=stat)
    call expect('a wrong element', stat == ptxrt_error_invalid)
  end subroutine

  subroutine describe()
    type(ptxrt_buffer) :: managed
    type(c_ptr) :: host
    integer :: at
    call kernels%module%kernels(listed)
    at = merge(1, 2, listed(1)%name == 'drift')
    call expect('a parameter''s name', listed(at)%params(2)%name == 'step')
    call kernels%module%variables(variables)
    at = findloc([(variables(i)%name == 'gain', i = 1, size(variables))], .true., 1)
    call expect('a variable''s type', variables(at)%type == ptxrt_f32 .and. variables(at)%type_name == 'float')
    call expect('a kind of image', ptxrt_image_tileir /= ptxrt_image_ptx)

    call device%set(ptxrt_device_stack_size, device%get(ptxrt_device_stack_size))
    call expect('a property', any(device%get(ptxrt_device_concurrent_managed) == [0, 1]))
    call managed%allocate(device, ptxrt_f32, 1, memory=ptxrt_memory_managed)
    host = managed%host(stat=stat, errmsg=errmsg)
    call expect('a view', stat == ptxrt_ok .and. c_associated(host))
    call managed%release()
  end subroutine

  subroutine compile_source()
    type(ptxrt_code) :: code
    type(ptxrt_module) :: loaded
    type(ptxrt_load_options) :: options
    character(:), allocatable :: bytes, log, built_by_nvcc
    call ptxrt_probe(ptxrt_component_nvrtc, bytes, i, stat)
    if (stat /= ptxrt_ok) then
      print '(a)', 'SKIP source: needs NVRTC'
      return
    end if
    call code%open_memory('#warning noted' // new_line('a') // '__global__ void idle() {}')
    call ptxrt_compile([code], 'sm_90', ptxrt_output_ptx, bytes, log=log)
    call expect('a log', index(log, 'noted') > 0)
    call code%release()

    built_by_nvcc = path(:len_trim(path) - len('cloth.ptx')) // '../1.0.0/jacobi'
    options%types_from = built_by_nvcc // '.cu'
    call loaded%load(device, built_by_nvcc // '.ptx', options)
    call loaded%kernels(listed)
    call expect('types from source', len(listed(1)%params(1)%name) > 0)
    call loaded%release()
  end subroutine

  subroutine bind_a_reference()
    character, parameter :: line = new_line('a')
    character(*), parameter :: text = '.version 7.8' // line // '.target sm_75' // line // &
      '.address_size 64' // line // '.global .texref line;' // line // &
      '.visible .entry fetch(.param .u64 out) {' // line // &
      '.reg .b64 at; .reg .b32 i; .reg .f32 x, y, z, w; mov.u32 i, 1;' // line // &
      'tex.1d.v4.f32.s32 {x, y, z, w}, [line, {i}];' // line // &
      'ld.param.u64 at, [out]; st.f32 [at], x; ret; }' // line
    type(ptxrt_module) :: loaded
    type(ptxrt_kernel) :: fetch
    type(ptxrt_buffer) :: texels
    type(ptxrt_texture) :: texture
    real(c_float), target :: texel
    call loaded%load_text(device, text)
    call loaded%variables(variables)
    call texels%create(device, [1.0, 2.0])
    call texture%create(device, ptxrt_f32, [2], buffer=texels)
    call loaded%set_texture(name='line', texture=texture, stat=stat, errmsg=errmsg)
    call fetch%find(loaded, 'fetch')
    texel = 0
    call fetch%launch(ptxrt_threads(1), ptxrt_array(texel))
    call expect('a texture reference', variables(1)%space == ptxrt_space_texture .and. nint(texel) == 2)
    call loaded%set_texture('line')
    call fetch%release()
    call texture%release()
    call texels%release()
    call loaded%release()
  end subroutine

  subroutine split_and_guard()
    type(ptxrt_module) :: guarded
    type(ptxrt_kernel) :: shade
    type(ptxrt_buffer) :: from, to
    call guarded%load(device, path, ptxrt_load_options(flags=ptxrt_load_guard))
    call shade%find(guarded, 'shade')
    call expect('a guard', shade%get(ptxrt_kernel_guarded) == 1)
    call from%create(device, image)
    call to%allocate(device, ptxrt_f32, size(image))
    call shade%launch(ptxrt_blocks([4, 3], 1, split_ms=50), to, from, 0, 4, 3)
    call expect('a split launch', shade%get(ptxrt_kernel_progress) == 1000)

    call shade%launch(ptxrt_threads([4, 4]), to, from, 0, 4, 4, stat=stat)
    if (stat == ptxrt_ok) call device%wait(stat=stat)
    call expect('an overrun', stat == ptxrt_error_fault)
    call to%fill(0.0)
    call shade%launch(ptxrt_threads(12, split_ms=50.0), to, from, 0, 12, 1)
    call to%download(shaded)
    call expect('the device goes on', all(nint(shaded) == nint(image)))
    call from%release()
    call to%release()
    call shade%release()
    call guarded%release()
  end subroutine
end program
