! The body of ptxrt_array, for each kind in ptxrt_host_arrays.inc.
integer, intent(in), optional :: kind
logical, parameter :: is_gfortran = index(compiler_version(), 'GCC') == 1
type(c_descriptor_start) :: descriptor
type(host_array) :: host

arg%kind = bad_array
if (.not. associated(array)) return
host = host_of(array, element)
if (host%count > 0 .and. rank(array) > 0) then
  if (.not. is_contiguous(array)) return
  ! gfortran 12 calls `a%part` contiguous, and may misplace it. Only this stride gives it away.
  if (is_gfortran) then
    call c_read_descriptor(descriptor, array, c_sizeof(descriptor))
    if (descriptor%first_stride /= host%width) return
  end if
end if
arg = array_at(host%address, host%count * host%width, kind)
arg%type = element
