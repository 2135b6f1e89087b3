! The installation, devices, streams and events.

function ptxrt_version() result(version)
  character(:), allocatable :: version
  call read_text(c_version(), version)
end function

!> 0 with no usable driver.
integer function ptxrt_gpu_count() result(count)
  type(c_ptr) :: error
  if (c_gpu_count(count, error) /= ptxrt_ok) call c_release(error)
end function

!> Finds a ptxrt_component_, and gives its version as 1000 * major + 10 * minor.
subroutine ptxrt_probe(component, path, version, stat, errmsg)
  integer, intent(in) :: component
  character(:), allocatable, intent(out) :: path
  integer, intent(out) :: version
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: text, error
  integer(c_int32_t) :: status
  status = c_probe(component, text, version, error)
  call read_text(merge(text, c_null_ptr, status == ptxrt_ok), path)
  call check(status, error, stat, errmsg)
end subroutine

!> Describes the cache of compiled code. Sizes are in bytes.
subroutine ptxrt_cache_info(path, entries, size, limit, stat, errmsg)
  character(:), allocatable, intent(out) :: path
  integer(c_int64_t), intent(out) :: entries, size, limit
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: blob, error
  integer(c_int32_t) :: status
  status = c_cache_info(blob, entries, size, limit, error)
  call check(status, error, stat, errmsg)
  call take_blob(blob, path)
end subroutine

subroutine ptxrt_cache_clear(stat, errmsg)
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  status = c_cache_clear(error)
  call check(status, error, stat, errmsg)
end subroutine

!> Opens 'gpu', a GPU's number, 'cpu', 'auto' or 'local-rank'. The default is the environment
!> variable PTXRT_DEVICE, else 'gpu'.
subroutine device_open(self, which, stat, errmsg)
  class(ptxrt_device), intent(out) :: self
  character(*), intent(in), optional :: which
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  character(:, c_char), allocatable :: text
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  text = c_null_char
  if (present(which)) text = c_string(which)
  status = c_device_open(text, self%pointer, error)
  call check(status, error, stat, errmsg)
end subroutine

function device_name(self) result(name)
  class(ptxrt_device), intent(in) :: self
  character(:), allocatable :: name
  if (.not. closed(self, 'device')) call read_text(c_device_name(self%pointer), name)
end function

!> The value of a ptxrt_device_ property.
integer(c_int64_t) function device_get(self, key, stat, errmsg) result(value)
  class(ptxrt_device), intent(in) :: self
  integer, intent(in) :: key
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  status = c_device_get(self%pointer, key, value, error)
  call check(status, error, stat, errmsg)
end function

!> Sets a ptxrt_device_ property to an integer of any kind.
subroutine device_set(self, key, value, stat, errmsg)
  class(ptxrt_device), intent(in) :: self
  integer, intent(in) :: key
  class(*), intent(in) :: value
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  if (.not. is_whole(value)) then
    call fail('a device''s property must be set to an integer', stat, errmsg)
    return
  end if
  status = c_device_set(self%pointer, key, whole(value), error)
  call check(status, error, stat, errmsg)
end subroutine

! Every wait takes an optional limit, and fails with ptxrt_error_timeout when it passes.
pure integer(c_int64_t) function limit_of(timeout_ms)
  integer, intent(in), optional :: timeout_ms
  limit_of = or_default(timeout_ms, ptxrt_forever)
end function

!> Waits for the work on all streams, and reports a kernel's fault.
subroutine device_wait(self, timeout_ms, stat, errmsg)
  class(ptxrt_device), intent(in) :: self
  integer, intent(in), optional :: timeout_ms
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  status = c_device_wait(self%pointer, limit_of(timeout_ms), error)
  call check(status, error, stat, errmsg)
end subroutine

!> Stops the running kernel and drops the queued ones; on a GPU, those that are guarded or split.
subroutine device_cancel(self, stat, errmsg)
  class(ptxrt_device), intent(in) :: self
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  status = c_device_cancel(self%pointer, error)
  call check(status, error, stat, errmsg)
end subroutine

!> Gives back the memory that is kept for reuse.
subroutine device_trim(self, stat, errmsg)
  class(ptxrt_device), intent(in) :: self
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  status = c_device_trim(self%pointer, error)
  call check(status, error, stat, errmsg)
end subroutine

!> A stream of a higher priority runs sooner.
subroutine stream_create(self, device, priority, stat, errmsg)
  class(ptxrt_stream), intent(out) :: self
  type(ptxrt_device), intent(in) :: device
  integer, intent(in), optional :: priority
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  status = c_stream_create(device%pointer, or_default(priority, 0), self%pointer, error)
  call check(status, error, stat, errmsg)
end subroutine

!> Wraps another library's CUstream, which must outlive the handle.
subroutine stream_wrap(self, device, native, stat, errmsg)
  class(ptxrt_stream), intent(out) :: self
  type(ptxrt_device), intent(in) :: device
  integer(c_int64_t), intent(in) :: native
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  status = c_stream_wrap(device%pointer, native, self%pointer, error)
  call check(status, error, stat, errmsg)
end subroutine

subroutine stream_wait(self, timeout_ms, stat, errmsg)
  class(ptxrt_stream), intent(in) :: self
  integer, intent(in), optional :: timeout_ms
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  if (closed(self, 'stream', stat, errmsg)) return
  status = c_stream_wait(self%pointer, limit_of(timeout_ms), error)
  call check(status, error, stat, errmsg)
end subroutine

!> Makes the stream's later work wait for the event, without blocking the caller.
subroutine stream_wait_event(self, event, stat, errmsg)
  class(ptxrt_stream), intent(in) :: self
  type(ptxrt_event), intent(in) :: event
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  if (closed(self, 'stream', stat, errmsg)) return
  status = c_stream_wait_event(self%pointer, event%pointer, error)
  call check(status, error, stat, errmsg)
end subroutine

!> Until end_graph, the stream's launches, buffer copies and fills are recorded instead of run.
subroutine stream_begin_graph(self, stat, errmsg)
  class(ptxrt_stream), intent(in) :: self
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  status = c_graph_begin(self%pointer, error)
  call check(status, error, stat, errmsg)
end subroutine

subroutine stream_end_graph(self, graph, stat, errmsg)
  class(ptxrt_stream), intent(in) :: self
  type(ptxrt_graph), intent(out) :: graph
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  status = c_graph_end(self%pointer, graph%pointer, error)
  call check(status, error, stat, errmsg)
end subroutine

subroutine event_create(self, device, stat, errmsg)
  class(ptxrt_event), intent(out) :: self
  type(ptxrt_device), intent(in) :: device
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  status = c_event_create(device%pointer, self%pointer, error)
  call check(status, error, stat, errmsg)
end subroutine

!> Marks the point that the stream's queue has reached, replacing any earlier mark.
subroutine event_record(self, stream, stat, errmsg)
  class(ptxrt_event), intent(in) :: self
  type(ptxrt_stream), intent(in), optional :: stream
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: queue, error
  integer(c_int32_t) :: status
  if (closed_stream(stream, queue, stat, errmsg)) return
  status = c_event_record(self%pointer, queue, error)
  call check(status, error, stat, errmsg)
end subroutine

subroutine event_wait(self, timeout_ms, stat, errmsg)
  class(ptxrt_event), intent(in) :: self
  integer, intent(in), optional :: timeout_ms
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  status = c_event_wait(self%pointer, limit_of(timeout_ms), error)
  call check(status, error, stat, errmsg)
end subroutine

!> Waits for both events, and gives the device's time from `start` to this one.
real(c_double) function event_ms_since(self, start, stat, errmsg) result(ms)
  class(ptxrt_event), intent(in) :: self
  type(ptxrt_event), intent(in) :: start
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_ptr) :: error
  integer(c_int32_t) :: status
  status = c_event_elapsed(start%pointer, self%pointer, ms, error)
  call check(status, error, stat, errmsg)
end function
