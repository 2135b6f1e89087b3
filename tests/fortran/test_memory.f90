program test_memory
  use, intrinsic :: iso_c_binding
  use checks
  implicit none
  type, bind(c) :: particle
    real(c_float) :: mass
    integer(c_int) :: id
  end type
  type(ptxrt_buffer) :: buffer
  integer :: i

  call set_up()
  call every_kind_round_trips()
  call every_rank_round_trips()
  call sections_copy_correctly()
  call parts_of_elements_copy_correctly()
  call derived_types_copy_as_bytes()
  call wide_kinds_copy_as_bytes()
  call slices_are_aliases()
  call misfits_are_refused()
  call pinned_memory_is_reached_in_place()
  call boxes_are_copied()
  call textures_and_tensor_maps_work()

contains

  subroutine every_kind_round_trips()
    integer(c_int8_t) :: i8(2)
    integer(c_int16_t) :: i16(2)
    integer(c_int64_t) :: i64(2)
    real(c_double) :: f64(2)
    complex(c_float_complex) :: c64(2)
    complex(c_double_complex) :: c128(2)
    logical(c_bool) :: flags(2)
    call buffer%create(device, [-1_c_int8_t, 2_c_int8_t])
    call buffer%download(i8)
    call buffer%create(device, [-1_c_int16_t, 300_c_int16_t])
    call buffer%download(i16)
    call buffer%create(device, [-1_c_int64_t, huge(i64)])
    call buffer%download(i64)
    call expect('integers', all(i8 == [-1, 2]) .and. all(i16 == [-1, 300]) .and. i64(2) == huge(i64))
    call buffer%create(device, [0.1d0, 0.2d0])
    call buffer%download(f64)
    call buffer%create(device, [(1.0, 2.0), (3.0, 4.0)])
    call buffer%download(c64)
    call buffer%allocate(device, ptxrt_c128, 2)
    call buffer%fill((0.1d0, -1d0))
    call buffer%download(c128)
    call expect('reals', f64(2) == 0.2d0 .and. c64(2) == (3.0, 4.0) .and. all(c128 == (0.1d0, -1d0)))
    call buffer%create(device, logical([.true., .false.], c_bool))
    call buffer%download(flags)
    call expect('logicals', logical(flags(1) .and. .not. flags(2)))
  end subroutine

  subroutine every_rank_round_trips()
    integer :: scalar, deep(2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 3), empty(0, 4)
    call buffer%create(device, 7)
    call buffer%download(scalar)
    call expect('rank 0', scalar == 7)
    call buffer%create(device, reshape([(i, i = 1, 6)], [3, 2]))
    call buffer%download(deep)
    call expect('rank 15', all([deep] == [(i, i = 1, 6)]))
    call buffer%create(device, -deep(:, :, :, :, :, :, :, :, :, :, :, :, :, :, 1:2))
    call buffer%download(deep(2:1:-1, :, :, :, :, :, :, :, :, :, :, :, :, :, 1:3:2))
    call expect('a section of rank 15', all([deep] == [-2, -1, 3, 4, -4, -3]))
    call buffer%create(device, empty)
    call buffer%download(empty)
    call expect('no elements', buffer%size() == 0)
  end subroutine

  subroutine sections_copy_correctly()
    integer, target :: m(3, 4)
    integer :: flat(4)
    integer, pointer :: row(:)
    m = reshape([(i, i = 1, 12)], shape(m))
    call buffer%create(device, m(3:1:-2, 2:3))
    call buffer%download(flat)
    call expect('a reversed, strided section', all(flat == [6, 4, 9, 7]))
    call buffer%download(m(2, :))
    call expect('into a row', all([m] == [1, 6, 3, 4, 4, 6, 7, 9, 9, 10, 7, 12]))
    row => m(1, :)
    call buffer%upload(row)
    call download_assumed_shape(m(3, :))
    call expect('through a pointer and a dummy', all([m] == [1, 6, 1, 4, 4, 4, 7, 9, 7, 10, 7, 10]))
    call buffer%upload(transpose(m(1:2, 1:2)))
    call buffer%download(flat)
    call expect('a transpose', all(flat == [1, 4, 6, 4]))
    call buffer%upload(m([2, 1], [1, 3]))
    call buffer%download(flat)
    call expect('vector subscripts', all(flat == [6, 1, 9, 7]))
    associate (middle => m(2, :))
      call buffer%upload(middle)
      call buffer%download(middle)
    end associate
    call buffer%download(flat)
    call expect('an associate name', all(flat == [6, 4, 9, 7]))
    call double_assumed_rank(m(2:3, 1:3:2))
    call expect('an assumed-rank dummy', all([m] == [1, 12, 2, 4, 4, 4, 7, 18, 14, 10, 7, 10]))
  end subroutine

  subroutine download_assumed_shape(array)
    integer, intent(out) :: array(:)
    call buffer%download(array)
  end subroutine

  subroutine double_assumed_rank(array)
    integer, intent(inout) :: array(..)
    type(ptxrt_module) :: adder
    type(ptxrt_kernel) :: add
    call adder%load(device, 'ptx/add.ptx')
    call add%find(adder, 'add')
    call buffer%upload(array)
    call add%launch(ptxrt_threads(size(array)), buffer, buffer, buffer, size(array))
    call buffer%download(array)
  end subroutine

  subroutine parts_of_elements_copy_correctly()
    type(particle), target :: particles(3)
    real, pointer :: masses(:)
    real :: flat(3)
    particles = [(particle(i, -i), i = 1, 3)]
    call buffer%create(device, particles%mass)
    call buffer%download(flat)
    call expect('from a component', all(flat == [1, 2, 3]))
    call buffer%fill(5.0)
    call buffer%download(particles%mass)
    call expect('into a component', all(particles%mass == 5) .and. all(particles%id == [-1, -2, -3]))
    masses => particles%mass
    call buffer%upload([7.0, 8.0, 9.0])
    call buffer%download(masses)
    call expect('into a pointer to a component', &
                all(particles%mass == [7, 8, 9]) .and. all(particles%id == [-1, -2, -3]))
  end subroutine

  subroutine derived_types_copy_as_bytes()
    type, bind(c) :: cell
      integer(c_int) :: tag
      type(particle) :: inside
    end type
    type(particle) :: particles(4), back(2, 1), one
    type(cell), target :: cells(2)
    type(particle), pointer :: insides(:)
    type(ptxrt_buffer) :: part
    particles = [(particle(i, -i), i = 1, 4)]
    call buffer%create_bytes(device, particles(1:4:2))
    call buffer%download_bytes(back)
    call expect('derived types', all(back(:, 1)%id == [-1, -3]) .and. buffer%size() == 2)
    part = buffer%slice(2, 2)
    call part%download_bytes(one)
    call expect('one of them', one%id == -3)
    cells = cell(7, particle(0, 0))
    call buffer%download_bytes(cells%inside)
    call expect('into a component', all(cells%inside%id == [-1, -3]) .and. all(cells%tag == 7))
    call buffer%upload_bytes(particles(4:1:-2))
    insides => cells%inside
    call buffer%download_bytes(insides)
    call expect('through a pointer', all(cells%inside%id == [-4, -2]) .and. all(cells%tag == 7))
    call buffer%download_bytes(one, stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, '1 elements of 8 bytes, but the buffer has 2 elements')
    associate (odd => particles(1:4:2))
      call buffer%download_bytes(odd, stat=stat)
    end associate
    call expect('an associate name is copied rightly, or refused', &
                all(particles%id == merge([-4, -2, -2, -4], [-1, -2, -3, -4], stat == 0)))
  end subroutine

  subroutine wide_kinds_copy_as_bytes()
    real(c_long_double) :: wide(3), back(2)
    wide = [1, 2, 3] / 7.0_c_long_double
    call buffer%create_bytes(device, wide(3:1:-2))
    call buffer%download_bytes(back)
    call expect('a wide kind', all(back == wide(3:1:-2)))
  end subroutine

  subroutine slices_are_aliases()
    type(ptxrt_buffer) :: part
    integer :: values(5)
    call buffer%create(device, [1, 2, 3, 4, 5])
    part = buffer%slice(4, 5_c_int64_t)
    call part%copy(buffer%slice(1, 2))
    part = part%slice(2, 2)
    call part%fill(-9)
    call part%release()
    call buffer%download(values)
    call expect('slices', all(values == [1, 2, 3, 1, -9]))
    part = buffer%slice(2, 6, stat, errmsg)
    call expect_failure(ptxrt_error_invalid, '2 to 6 are not inside a buffer of 5')
  end subroutine

  subroutine misfits_are_refused()
    real :: reals(2)
    call buffer%create(device, [1, 2])
    call buffer%download(reals, stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'the array has 2 f32, but the buffer has 2 i32')
    call buffer%upload([1, 2, 3], stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'the array has 3 i32')
    call buffer%fill(1.0, stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'not f32')
    call buffer%release()
    call buffer%release()
    call buffer%upload([1, 2], stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'released')
    call buffer%allocate(device, ptxrt_f64, huge(0_c_int64_t), stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'huge')
  end subroutine

  subroutine pinned_memory_is_reached_in_place()
    type(ptxrt_buffer) :: pinned, view
    integer, pointer :: host(:)
    call buffer%create(device, [1, 2, 3])
    call view%wrap(device, ptxrt_i32, buffer%address(), 2)
    call pinned%allocate(device, ptxrt_i32, 2, ptxrt_memory_pinned)
    call pinned%copy(view)
    call device%wait()
    call c_f_pointer(pinned%host(), host, [2])
    call expect('pinned memory', all(host == [1, 2]))
    call expect('device memory has no host address', .not. c_associated(buffer%host()))
  end subroutine

  subroutine boxes_are_copied()
    integer, target :: m(3, 3)
    integer :: tile(4)
    m = reshape([(i, i = 1, 9)], shape(m))
    call buffer%allocate(device, ptxrt_i32, 4)
    call ptxrt_copy_box(ptxrt_region(buffer), ptxrt_region(c_loc(m), [2, 2], shape(m)), [2, 2], 4)
    call buffer%download(tile)
    call expect('a box', all(tile == [5, 6, 8, 9]))
    call ptxrt_copy_box(ptxrt_region(c_loc(m), [1, 3], shape(m)), ptxrt_region(buffer), [2, 2], 4, &
                        stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'outside the shape')
    call ptxrt_copy_box(ptxrt_region(c_loc(m), [0, 1]), ptxrt_region(buffer), [2], 4, &
                        stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'positive')
    call ptxrt_copy_box(ptxrt_region(buffer%slice(1, 2)), ptxrt_region(c_loc(m)), [4], 4, &
                        stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'not a slice')
  end subroutine

  subroutine textures_and_tensor_maps_work()
    type(ptxrt_texture) :: texture
    type(ptxrt_kernel) :: stamp, fetch
    type(ptxrt_tensor) :: map
    real, target :: texels(4)
    real :: row(3)
    texels = [1, 2, 3, 4]
    call texture%create(device, ptxrt_f32, [2, 2], flags=ptxrt_texture_surface, &
                        address=[ptxrt_address_border, ptxrt_address_clamp])
    call ptxrt_copy_box(ptxrt_region(texture), ptxrt_region(c_loc(texels)), [2, 2, 1], 4)
    stamp = kernel('stamp')
    fetch = kernel('fetch')
    call buffer%allocate(device, ptxrt_f32, 3)
    call stamp%launch(ptxrt_blocks(1, 1), texture%surface())
    call fetch%launch(ptxrt_blocks(1, 3), buffer, texture)
    call buffer%download(row)
    call expect('a texture', all(row == [-1, 4, 0]))

    if (skipped('tensor maps: need sm_90', device%get(ptxrt_device_arch) < 90)) return
    call buffer%allocate(device, ptxrt_f32, 64 * 64)
    call buffer%tensor_map([64, 64], [16, 16], map)
    call expect('a tensor map', map%words(1) == transfer(buffer%address(), 0_c_int64_t))
  end subroutine
end program
