! The body of `upload`, for each kind in ptxrt_arrays.inc.
class(ptxrt_buffer), intent(in) :: self
type(ptxrt_stream), intent(in), optional :: stream
integer, intent(out), optional :: stat
character(*), intent(inout), optional :: errmsg
integer :: refused

if (is_contiguous(array) .or. size(array, kind=c_int64_t) < 1) then
  call upload_host(self, host_of(array, element), stream, stat, errmsg)
  return
end if
allocate (packed(size(array, kind=c_int64_t)), stat=refused)
if (no_room(refused, stat, errmsg)) return
select rank (array)
rank (1); packed(:) = pack(array, .true.)
rank (2); packed(:) = pack(array, .true.)
rank (3); packed(:) = pack(array, .true.)
rank (4); packed(:) = pack(array, .true.)
rank (5); packed(:) = pack(array, .true.)
rank (6); packed(:) = pack(array, .true.)
rank (7); packed(:) = pack(array, .true.)
rank (8); packed(:) = pack(array, .true.)
rank (9); packed(:) = pack(array, .true.)
rank (10); packed(:) = pack(array, .true.)
rank (11); packed(:) = pack(array, .true.)
rank (12); packed(:) = pack(array, .true.)
rank (13); packed(:) = pack(array, .true.)
rank (14); packed(:) = pack(array, .true.)
rank (15); packed(:) = pack(array, .true.)
end select
call upload_host(self, host_of(packed, element), stream, stat, errmsg)
