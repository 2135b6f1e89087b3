! Launches and graphs.

! Takes one number or up to three. C would read a zero as "not given", so it is refused here.
pure subroutine set_extent(extent, triple, bad)
  integer, intent(in) :: extent(..)
  integer(c_int32_t), intent(inout) :: triple(3)
  logical, intent(inout) :: bad
  integer :: i
  select rank (extent)
  rank (0)
    triple(1) = extent
    if (extent < 1) bad = .true.
  rank (1)
    if (size(extent) < 1 .or. size(extent) > 3) bad = .true.
    do i = 1, min(size(extent), 3)
      triple(i) = extent(i)
      if (extent(i) < 1) bad = .true.
    end do
  rank default
    bad = .true.
  end select
end subroutine

! Takes an integer or a real. Anything else is negative, which C refuses.
pure function milliseconds(value)
  class(*), intent(in) :: value
  real(c_double) :: milliseconds
  select type (value)
  type is (real(c_float))
    milliseconds = value
  type is (real(c_double))
    milliseconds = value
  class default
    milliseconds = real(whole(value), c_double)
  end select
end function

pure subroutine set_options(options, block, shared, stream, cluster, flags, split_ms)
  type(ptxrt_launch_options), intent(inout) :: options
  integer, intent(in), optional :: block(..), shared, cluster(..), flags
  class(*), intent(in), optional :: split_ms
  type(ptxrt_stream), intent(in), optional :: stream
  options%c%struct_size = storage_size(options%c) / 8
  options%c%shared = or_default(shared, 0)
  options%c%flags = or_default(flags, 0)
  if (present(split_ms)) options%c%split_ms = milliseconds(split_ms)
  if (present(block)) call set_extent(block, options%c%block, options%bad_shape)
  if (present(cluster)) call set_extent(cluster, options%c%cluster, options%bad_shape)
  if (present(stream)) then
    options%c%stream = stream%pointer
    options%bad_stream = .not. c_associated(stream%pointer)
  end if
end subroutine

!> A launch of at least `threads` threads along x. The kernel must check its index. `shared` is
!> dynamic shared memory in bytes, and `flags` a sum of ptxrt_launch_ constants. With `split_ms`,
!> the grid runs as launches of up to that many milliseconds each, and the call waits for them.
pure function ptxrt_threads(threads, block, shared, stream, cluster, flags, split_ms) result(options)
  class(*), intent(in) :: threads
  integer, intent(in), optional :: block(..), shared, cluster(..), flags
  class(*), intent(in), optional :: split_ms
  type(ptxrt_stream), intent(in), optional :: stream
  type(ptxrt_launch_options) :: options
  options%c%threads = whole(threads)
  options%bad_shape = options%c%threads < 1
  call set_options(options, block, shared, stream, cluster, flags, split_ms)
end function

!> The same with a thread for each cell of an image or a volume, as `ptxrt_threads([w, h])`.
pure function threads_over(threads, block, shared, stream, cluster, flags, split_ms) result(options)
  integer, intent(in) :: threads(:)
  integer, intent(in), optional :: block(..), shared, cluster(..), flags
  class(*), intent(in), optional :: split_ms
  type(ptxrt_stream), intent(in), optional :: stream
  type(ptxrt_launch_options) :: options
  integer(c_int32_t) :: extent(3)
  extent = 0
  options%bad_shape = .false.
  call set_extent(threads, extent, options%bad_shape)
  options%c%threads = extent(1)
  options%c%threads_y = extent(2)
  options%c%threads_z = extent(3)
  call set_options(options, block, shared, stream, cluster, flags, split_ms)
end function

!> A launch of `grid` blocks of `block` threads. Each is one number, or an array of up to three.
pure function ptxrt_blocks(grid, block, shared, stream, cluster, flags, split_ms) result(options)
  integer, intent(in) :: grid(..)
  integer, intent(in), optional :: block(..), shared, cluster(..), flags
  class(*), intent(in), optional :: split_ms
  type(ptxrt_stream), intent(in), optional :: stream
  type(ptxrt_launch_options) :: options
  options%bad_shape = .false.
  call set_extent(grid, options%c%grid, options%bad_shape)
  call set_options(options, block, shared, stream, cluster, flags, split_ms)
end function

subroutine launch_records(self, options, records, stat, errmsg)
  class(ptxrt_kernel), intent(in) :: self
  type(ptxrt_launch_options), intent(in) :: options
  type(c_arg), intent(in), contiguous, target :: records(:)
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  if (options%bad_shape) then
    call fail('a launch needs a positive integer number of threads, or a grid; an array of ' // &
              'threads, a grid, block or cluster has 1 to 3 positive extents', stat, errmsg)
  else if (options%bad_stream) then
    call fail('the stream has not been made, or has been released', stat, errmsg)
  else if (.not. bad_args(records, stat, errmsg)) then
    status = c_launch(self%pointer, options%c, list_of(records), size(records), error)
    call check(status, error, stat, errmsg)
  end if
end subroutine

!> Checks the shape and any number of arguments against the kernel, then queues it.
subroutine kernel_launch_list(self, options, args, stat, errmsg)
  class(ptxrt_kernel), intent(in) :: self
  type(ptxrt_launch_options), intent(in) :: options
  type(ptxrt_arg), intent(in), target :: args(:)
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_arg) :: records(size(args))
  call unwrap_all(records, args)
  call launch_records(self, options, records, stat, errmsg)
end subroutine

!> The same with up to 16 arguments as they are: buffers, numbers, textures and derived types.
subroutine kernel_launch(self, options, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, &
                         a14, a15, a16, stat, errmsg)
  class(ptxrt_kernel), intent(in) :: self
  type(ptxrt_launch_options), intent(in) :: options
  class(*), intent(in), optional, target :: a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, &
    a13, a14, a15, a16
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_arg) :: records(16)
  integer :: count
  count = 0
  if (present(a1)) call append(a1)
  if (present(a2)) call append(a2)
  if (present(a3)) call append(a3)
  if (present(a4)) call append(a4)
  if (present(a5)) call append(a5)
  if (present(a6)) call append(a6)
  if (present(a7)) call append(a7)
  if (present(a8)) call append(a8)
  if (present(a9)) call append(a9)
  if (present(a10)) call append(a10)
  if (present(a11)) call append(a11)
  if (present(a12)) call append(a12)
  if (present(a13)) call append(a13)
  if (present(a14)) call append(a14)
  if (present(a15)) call append(a15)
  if (present(a16)) call append(a16)
  call launch_records(self, options, records(:count), stat, errmsg)
contains
  subroutine append(value)
    class(*), intent(in), target :: value
    count = count + 1
    call record_any(records(count), value)
  end subroutine
end subroutine

!> Queues the recorded work, in order.
subroutine graph_launch(self, stream, stat, errmsg)
  class(ptxrt_graph), intent(in) :: self
  type(ptxrt_stream), intent(in), optional :: stream
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: queue, error
  integer(c_int32_t) :: status
  if (closed_stream(stream, queue, stat, errmsg)) return
  status = c_graph_launch(self%pointer, queue, error)
  call check(status, error, stat, errmsg)
end subroutine

!> Replaces the arguments of a recorded launch, for later replays. Launches count from 1.
subroutine graph_set_args(self, launch, args, stat, errmsg)
  class(ptxrt_graph), intent(in) :: self
  integer, intent(in) :: launch
  type(ptxrt_arg), intent(in), target :: args(:)
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_arg), target :: records(size(args))
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  if (launch < 1) then
    call fail('a graph''s launches count from 1', stat, errmsg)
    return
  end if
  call unwrap_all(records, args)
  if (bad_args(records, stat, errmsg)) return
  status = c_graph_set_args(self%pointer, launch - 1, list_of(records), size(records), error)
  call check(status, error, stat, errmsg)
end subroutine
