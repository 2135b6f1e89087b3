program test_launch
  use, intrinsic :: iso_c_binding
  use checks
  implicit none
  type, bind(c) :: padded
    logical(c_bool) :: flag
    real(c_double) :: weight
    integer(c_int16_t) :: count
  end type
  type, bind(c) :: large
    integer(c_int) :: values(20)
  end type
  type(ptxrt_kernel) :: k
  type(ptxrt_buffer) :: buffer
  type(ptxrt_launch_options) :: one

  call set_up()
  one = ptxrt_blocks(1, 1)
  call scalars_arrive()
  call structs_arrive()
  call listed_structs_are_copies()
  call shapes_arrive()
  call threads_cover_an_image_or_a_volume()
  call launch_modes_arrive()
  call wrong_launches_are_refused()
  call waits_time_out()
  call streams_are_wrapped()
  call kernels_are_cancelled()
  call launches_are_split()
  call graphs_replay()
  call handles_release_in_any_order()

contains

  subroutine scalars_arrive()
    real(c_double) :: values(8)
    real :: widened
    integer :: answers(2)
    call buffer%allocate(device, ptxrt_f64, 8)
    k = kernel('scalars')
    call k%launch(one, buffer, -1_c_int8_t, -2_c_int16_t, -3, -2_c_int64_t**40, 0.5, 0.1d0, .true., -1)
    call buffer%download(values)
    call expect('scalars', all(values == [-1d0, -2d0, -3d0, -2d0**40, 0.5d0, 0.1d0, 1d0, 2d0**32 - 1]))
    call buffer%allocate(device, ptxrt_f32, 1)
    k = kernel('widen')
    call k%launch(one, buffer, ptxrt_scalar(ptxrt_f16, int(z'3e00', c_int16_t)))
    call buffer%download(widened)
    call expect('a half', widened == 1.5)
    call buffer%allocate(device, ptxrt_i32, 2)
    k = kernel('is_null')
    call k%launch(one, buffer, ptxrt_null)
    call k%launch_list(one, [ptxrt_arg(buffer%slice(2, 2)), ptxrt_address(buffer%address())])
    call buffer%download(answers)
    call expect('null, offset and raw pointers', all(answers == [1, 0]))
  end subroutine

  subroutine structs_arrive()
    real(c_double) :: values(4)
    call buffer%allocate(device, ptxrt_f64, 4)
    k = kernel('structs')
    call k%launch(one, buffer, padded(.true., 2.5d0, -3_c_int16_t), large(42))
    call buffer%download(values)
    call expect('structs', all(values == [1d0, 2.5d0, -3d0, 42d0]))
    k = kernel('split')
    call k%launch(one, buffer, (3d0, 4d0))
    call buffer%download(values)
    call expect('a complex number', all(values(:2) == [3, 4]))
  end subroutine

  subroutine listed_structs_are_copies()
    type, bind(c) :: huge_struct
      integer(c_int) :: values(100)
    end type
    type(huge_struct), target :: too_big
    type(large) :: changed
    type(ptxrt_arg) :: args(3)
    real(c_double) :: values(4)
    integer :: total, i
    call buffer%allocate(device, ptxrt_f64, 4)
    changed = large(42)
    args = [ptxrt_arg(buffer), ptxrt_arg(padded(.true., 2.5d0, -3_c_int16_t)), ptxrt_arg(changed)]
    changed = large(0)
    k = kernel('structs')
    call k%launch_list(one, args)
    call buffer%download(values)
    call expect('structs in a list', all(values == [1d0, 2.5d0, -3d0, 42d0]))
    k = kernel('split')
    call k%launch(one, buffer, ptxrt_arg(2 * (3d0, 4d0)))
    call buffer%download(values)
    call expect('a copy given to launch', all(values(:2) == [6, 8]))

    call buffer%create(device, 0)
    too_big = huge_struct(1000)
    k = kernel('many')
    call k%launch_list(one, [ptxrt_arg(buffer), ptxrt_arg(too_big), (ptxrt_arg(1), i = 1, 15)], &
                       stat, errmsg)
    call expect_failure(ptxrt_error_invalid, 'ptxrt_reference')
    call k%launch_list(one, [ptxrt_arg(buffer), ptxrt_reference(too_big), (ptxrt_arg(1), i = 1, 15)])
    call buffer%download(total)
    call expect('a struct by reference', total == 1114)
  end subroutine

  subroutine launch_modes_arrive()
    type(ptxrt_module) :: clustered
    integer :: values(6)
    call buffer%allocate(device, ptxrt_i32, 6)
    k = kernel('shape')
    call k%launch(ptxrt_blocks(2, 32, flags=ptxrt_launch_cooperative), buffer)
    call buffer%download(values)
    call expect('a cooperative launch', all(values == [2, 1, 1, 32, 1, 1]))
    call k%launch(ptxrt_blocks(2**20, 32, flags=ptxrt_launch_cooperative), buffer, &
                  stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'cooperative')

    if (skipped('clusters: need sm_90', device%get(ptxrt_device_arch) < 90)) return
    call clustered%load_text(device, '.version 7.8' // new_line('a') // '.target sm_90' // &
      new_line('a') // '.address_size 64' // new_line('a') // '.entry count(.param .u64 to) {' // &
      '.reg .u64 %p; .reg .u32 %n; ld.param.u64 %p, [to]; mov.u32 %n, %cluster_nctarank;' // &
      'st.u32 [%p], %n; ret; }')
    call k%find(clustered, 'count')
    call k%launch(ptxrt_blocks([4, 2], 1, cluster=[2, 2]), buffer)
    call buffer%download(values)
    call expect('a cluster', values(1) == 4)
  end subroutine

  subroutine streams_are_wrapped()
    type(ptxrt_stream) :: owner, wrapped
    integer :: value
    if (skipped('wrapped streams: need a GPU', device%get(ptxrt_device_index) < 0)) return
    call owner%create(device)
    call wrapped%wrap(device, owner%native())
    call buffer%create(device, 0)
    call buffer%fill(5, wrapped)
    call buffer%download(value, owner)
    call expect('a wrapped stream', value == 5 .and. wrapped%native() == owner%native())
  end subroutine

  subroutine kernels_are_cancelled()
    integer :: value
    if (skipped('cancelling: needs the CPU device', device%get(ptxrt_device_index) >= 0)) return
    call buffer%create(device, 0)
    k = kernel('hold')
    call k%launch(one, buffer)
    k = kernel('plain')
    call k%launch(one, buffer, 7)
    call device%cancel()
    call buffer%download(value)
    call expect('cancelling drops queued work', value == 0)
  end subroutine

  subroutine launches_are_split()
    integer, target :: values(6)
    integer :: stat
    k = kernel('shape')
    call k%launch(ptxrt_blocks([300, 2], 1, split_ms=1), ptxrt_array(values))
    call expect('a split kernel sees its grid', all(values == [300, 2, 1, 1, 1, 1]))
    call expect('progress', k%get(ptxrt_kernel_progress) == 1000)
    call k%launch(ptxrt_threads([4, 4], split_ms=0.5), ptxrt_array(values))
    call k%launch(ptxrt_threads(1, split_ms='1'), ptxrt_array(values), stat=stat)
    call expect('split_ms is a number', stat == ptxrt_error_invalid)
  end subroutine

  subroutine shapes_arrive()
    integer :: values(6)
    call buffer%allocate(device, ptxrt_i32, 6)
    k = kernel('shape')
    values = [4, 0, 3, 0, 2, 0]
    call k%launch(ptxrt_blocks(values(5:1:-2), [5, 6]), buffer)
    k = kernel('reverse')
    call k%launch(ptxrt_threads(6_c_int64_t, block=6, shared=24), buffer)
    call buffer%download(values)
    call expect('shape and shared memory', all(values == [1, 6, 5, 4, 3, 2]))
    call expect('occupancy', k%occupancy(128, shared=512) > 0)
  end subroutine

  subroutine threads_cover_an_image_or_a_volume()
    integer :: values(6), image(9, 5)
    call buffer%allocate(device, ptxrt_i32, 6)
    k = kernel('shape')
    call k%launch(ptxrt_threads([70, 33, 5]), buffer)
    call buffer%download(values)
    call expect('a volume', all(values(:3) == ([70, 33, 5] - 1) / values(4:) + 1))
    call k%launch(ptxrt_threads(shape(image), block=[4, 2]), buffer)
    call buffer%download(values)
    call expect('an image', all(values == [3, 3, 1, 4, 2, 1]))
    call k%launch(ptxrt_threads([4, 0]), buffer, stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'positive extents')
    call k%launch(ptxrt_threads([4, 4, -1]), buffer, stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'positive extents')
    call k%launch(ptxrt_threads([1, 1, 1, 1]), buffer, stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'positive extents')
  end subroutine

  subroutine wrong_launches_are_refused()
    type(ptxrt_stream) :: never_made
    type(ptxrt_buffer) :: no_buffer
    real, target :: on_host
    call buffer%create(device, [1.0])
    k = kernel('scale<float>')
    call k%launch(one, buffer, 2d0, 1, stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'argument 1')
    call k%launch(one, no_buffer, 2.0, 1, stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'argument 0')
    call k%launch(one, buffer, 'four', 1, stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'a string')
    call k%launch(one, c_loc(on_host), 2.0, 1, stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'ptxrt_address')
    call k%launch(ptxrt_blocks([4, 0], 1), buffer, 2.0, 1, stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'positive extents')
    call k%launch(ptxrt_threads(1, stream=never_made), buffer, 2.0, 1, stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'stream')
    errmsg = 'untouched'
    call k%launch(one, buffer, 2.0, 1, stat=stat, errmsg=errmsg)
    call expect('success leaves errmsg alone', stat == 0 .and. errmsg == 'untouched')
  end subroutine

  subroutine waits_time_out()
    type(ptxrt_stream) :: first, second
    type(ptxrt_event) :: start, finish
    integer, pointer, volatile :: flag
    call buffer%create(device, 0, ptxrt_memory_pinned)
    call device%wait()
    call c_f_pointer(buffer%host(), flag)
    call first%create(device)
    call second%create(device, priority=1)
    call start%create(device)
    call finish%create(device)
    k = kernel('hold')
    call start%record(first)
    call k%launch(ptxrt_blocks(1, 1, stream=first), buffer)
    call finish%record(first)
    call second%wait_event(finish)
    call second%wait(timeout_ms=0, stat=stat)
    flag = 1
    call expect('a timeout', stat == ptxrt_error_timeout)
    call finish%wait()
    call expect('elapsed time', finish%ms_since(start) > 0)
  end subroutine

  subroutine graphs_replay()
    type(ptxrt_stream) :: stream
    type(ptxrt_graph) :: graph
    real :: value
    call stream%create(device)
    call buffer%create(device, 1.0)
    k = kernel('scale<float>')
    call stream%begin_graph()
    call k%launch(ptxrt_threads(1, stream=stream), buffer, 2.0, 1)
    call stream%end_graph(graph)
    call graph%launch(stream)
    call graph%set_args(1, [ptxrt_arg(buffer), ptxrt_arg(5.0), ptxrt_arg(1)])
    call graph%launch()
    call buffer%download(value, stream)
    call expect('a graph', value == 10)
  end subroutine

  subroutine handles_release_in_any_order()
    type(ptxrt_buffer) :: buffers(2), kept
    integer :: value
    k = kernel('plain')
    call buffers(1)%create(device, 0)
    kept = buffers(1)
    call kept%retain()
    call buffers%release()
    call kernels%release()
    call device%release()
    call k%launch(one, kept, 7)
    call k%release()
    call kept%download(value)
    call expect('any order', value == 7 .and. .not. any(buffers%is_open()))
  end subroutine
end program
