! The body of `download`, for each kind in ptxrt_arrays.inc.
class(ptxrt_buffer), intent(in) :: self
type(ptxrt_stream), intent(in), optional :: stream
integer, intent(out), optional :: stat
character(*), intent(inout), optional :: errmsg
integer :: refused

if (is_contiguous(array) .or. size(array, kind=c_int64_t) < 1) then
  call download_host(self, host_of(array, element), stream, stat, errmsg)
  return
end if
allocate (packed(size(array, kind=c_int64_t)), stat=refused)
if (no_room(refused, stat, errmsg)) return
call download_host(self, host_of(packed, element), stream, stat, errmsg)
if (failed(stat)) return
select rank (array)
rank (1); array = reshape(packed, shape(array, c_int64_t))
rank (2); array = reshape(packed, shape(array, c_int64_t))
rank (3); array = reshape(packed, shape(array, c_int64_t))
rank (4); array = reshape(packed, shape(array, c_int64_t))
rank (5); array = reshape(packed, shape(array, c_int64_t))
rank (6); array = reshape(packed, shape(array, c_int64_t))
rank (7); array = reshape(packed, shape(array, c_int64_t))
rank (8); array = reshape(packed, shape(array, c_int64_t))
rank (9); array = reshape(packed, shape(array, c_int64_t))
rank (10); array = reshape(packed, shape(array, c_int64_t))
rank (11); array = reshape(packed, shape(array, c_int64_t))
rank (12); array = reshape(packed, shape(array, c_int64_t))
rank (13); array = reshape(packed, shape(array, c_int64_t))
rank (14); array = reshape(packed, shape(array, c_int64_t))
rank (15); array = reshape(packed, shape(array, c_int64_t))
end select
