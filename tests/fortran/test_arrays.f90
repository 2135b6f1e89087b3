! Host arrays as arguments. It is compiled with full optimisation.
program test_arrays
  use, intrinsic :: iso_c_binding
  use checks
  implicit none
  type, bind(c) :: pair
    real(c_float) :: left, right
  end type
  type(ptxrt_kernel) :: scale

  call set_up()
  scale = kernel('scale<float>')
  call any_rank_comes_back()
  call every_kind_has_its_type_and_size()
  call kinds_choose_the_copies()
  call sections_are_right_or_refused()
  call extents_of_one_have_no_stride()
  call variables_keep_their_type()

contains

  subroutine double(array)
    type(ptxrt_buffer), intent(in) :: array
    call scale%launch(ptxrt_threads(2), array, 2.0, 2, stat=stat, errmsg=errmsg)
  end subroutine

  subroutine any_rank_comes_back()
    real, target :: one, cube(2, 3, 4), none(0)
    real, allocatable, target :: grown(:, :)
    type(pair), target :: pairs(1)
    one = 1
    cube = 1
    call scale%launch(ptxrt_threads(1), ptxrt_array(one), 3.0, 1)
    call scale%launch_list(ptxrt_threads(24), [ptxrt_arg(ptxrt_array(cube)), ptxrt_arg(2.0), ptxrt_arg(23)])
    call scale%launch(ptxrt_threads(1), ptxrt_array(none), 3.0, 0)
    call expect('ranks 0 and 3', one == 3 .and. sum(cube) == 47 .and. cube(2, 3, 4) == 1)
    call double(ptxrt_array(grown))
    call expect_failure(ptxrt_error_invalid, 'argument 0: the array is not allocated')
    allocate (grown(-1:0, 5:5), source=4.0)
    call double(ptxrt_array(grown))
    call expect('an allocatable', all(grown == 8))
    pairs = pair(1, 2)
    call double(ptxrt_array(c_loc(pairs), pairs))
    call expect('a derived type', pairs(1)%left == 2 .and. pairs(1)%right == 4)
  end subroutine

  subroutine every_kind_has_its_type_and_size()
    integer(c_int8_t), target :: i8(8)
    integer(c_int16_t), target :: i16(4)
    integer(c_int32_t), target :: i32(2)
    integer(c_int64_t), target :: i64(1)
    real(c_double), target :: f64(1)
    complex(c_float_complex), target :: c64(1)
    complex(c_double_complex), target :: c128(1)
    logical(c_bool), target :: bool(8)
    i8 = transfer([1.0, 2.0], i8)
    c64 = (1, 2)
    call double(ptxrt_array(i8))
    call double(ptxrt_array(c64))
    call expect('bytes and complex', all(transfer(i8, [0.0]) == [2, 4]) .and. c64(1) == (2, 4))
    call double(ptxrt_array(i16))
    call expect_failure(ptxrt_error_invalid, 'an array of i16')
    call double(ptxrt_array(i32))
    call expect_failure(ptxrt_error_invalid, 'an array of i32')
    call double(ptxrt_array(i64))
    call expect_failure(ptxrt_error_invalid, 'an array of i64')
    call double(ptxrt_array(f64))
    call expect_failure(ptxrt_error_invalid, 'an array of f64')
    call double(ptxrt_array(c128))
    call expect_failure(ptxrt_error_invalid, 'an array of c128')
    call double(ptxrt_array(bool))
    call expect_failure(ptxrt_error_invalid, 'an array of bool')
  end subroutine

  subroutine kinds_choose_the_copies()
    integer, target :: written(1)
    real, target :: fixed(2)
    type(ptxrt_kernel) :: plain
    written = 0
    fixed = 1
    plain = kernel('plain')
    call plain%launch(ptxrt_threads(1), ptxrt_array(written, ptxrt_arg_output), 7)
    call expect('an output', written(1) == 7)
    call double(ptxrt_array(fixed, ptxrt_arg_read_only))
    call expect_failure(ptxrt_error_invalid, 'read-only')
    call double(ptxrt_array(fixed, 5))
    call expect_failure(ptxrt_error_invalid, 'as its kind')
    call expect('a read-only array', all(fixed == 1))
  end subroutine

  subroutine double_dummy(values)
    real, target :: values(:)
    call double(ptxrt_array(values))
  end subroutine

  subroutine sections_are_right_or_refused()
    real, target :: m(2, 2)
    type(pair), target :: pairs(2)
    complex, target :: z(2)
    real, pointer :: part(:)
    m = 1
    pairs = pair(1, 1)
    z = (1, 1)
    call double(ptxrt_array(m(:, 2)))
    call double_dummy(m(:, 2))
    call double(ptxrt_array(m(1, :)))
    call expect_failure(ptxrt_error_invalid, 'contiguous')
    call double(ptxrt_array(m(2:1:-1, 1)))
    call expect_failure(ptxrt_error_invalid, 'contiguous')
    call double_dummy(m(1, :))
    call expect_failure(ptxrt_error_invalid, 'contiguous')
    associate (row => m(2, :))
      call double(ptxrt_array(row))
    end associate
    call expect_failure(ptxrt_error_invalid, 'contiguous')
    call expect('a column', all(m(:, 1) == 1) .and. all(m(:, 2) == 4))
    part => pairs%right
    call double(ptxrt_array(part))
    call expect_failure(ptxrt_error_invalid, 'contiguous')
    call double(ptxrt_array(pairs%right))
    call expect_failure(ptxrt_error_invalid, 'contiguous')
    call double(ptxrt_array(pairs(2:2)%right))
    call expect_failure(ptxrt_error_invalid, 'contiguous')
    call double(ptxrt_array(z%re))
    call expect_failure(ptxrt_error_invalid, 'contiguous')
  end subroutine

  subroutine double_assumed_size(values)
    real, target :: values(*)
    call double(ptxrt_array(values(1:2)))
  end subroutine

  subroutine extents_of_one_have_no_stride()
    real, target :: m(4, 3), expected(4, 3)
    type(pair), target :: pairs(2, 2)
    m = 1
    expected = 1
    expected(1:2, 2:3) = 2
    expected(4, 1) = 3
    call double(ptxrt_array(m(1:2, 2:2)))
    call scale%launch(ptxrt_threads(1), ptxrt_array(m(4, 1:1)), 3.0, 1)
    call double_assumed_size(m(:, 3))
    call expect('sections of one column', all(m == expected))
    call scale%launch(ptxrt_threads(1), ptxrt_null, 2.0, ptxrt_array(m(1:2, 1:2)), stat=stat, errmsg=errmsg)
    call expect_failure(ptxrt_error_invalid, 'argument 2: the section is not contiguous')
    call double(ptxrt_array(pairs(2, 2:2)%right))
    call expect_failure(ptxrt_error_invalid, 'a component')
  end subroutine

  subroutine variables_keep_their_type()
    type(ptxrt_buffer) :: coefficients
    call coefficients%find(kernels, 'coefficients', ptxrt_i32)
    call double(coefficients)
    call expect_failure(ptxrt_error_invalid, 'a variable of i32')
  end subroutine
end program
