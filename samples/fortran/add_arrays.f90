! Adds two arrays with the kernel wa(int*, int*, int). Usage: add_arrays wa.ptx
program add_arrays
  use ptxrt
  implicit none
  type(ptxrt_device) :: device
  type(ptxrt_module) :: kernels
  type(ptxrt_kernel) :: wa
  character(4096) :: path
  integer, target :: a(8), b(8)
  integer :: i

  call get_command_argument(1, path)
  call device%open()
  call kernels%load(device, path)
  call wa%find(kernels, 'wa')
  a = [(i, i = 1, 8)]
  b = 2 * a
  call wa%launch(ptxrt_threads(8), ptxrt_array(a), ptxrt_array(b), 8)
  print '(*(i0, :, 1x))', a

  call wa%release()
  call kernels%release()
  call device%release()
end program
