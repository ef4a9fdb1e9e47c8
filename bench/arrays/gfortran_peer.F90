! RESHAPE with ORDER for the benchmark's ranks and sizes of element. It writes straight into the caller's array,
! since dummy arguments are known not to overlap.
#define ONE_RANK(n, colons) rank (n); b colons = reshape(a, extents(1:n), order=order(1:n))
#define ONE_SIZE(name, element) \
    subroutine name(a, b); element, intent(in) :: a(:); element, intent(out), contiguous :: b(..); \
    select rank (b); ONE_RANK(2, (:,:)); ONE_RANK(3, (:,:,:)); ONE_RANK(4, (:,:,:,:)); \
    ONE_RANK(5, (:,:,:,:,:)); ONE_RANK(6, (:,:,:,:,:,:)); end select; end subroutine
#define WITH_RANK(name, element, n, colons) \
    case (n); block; element, pointer, contiguous :: a(:), b colons; \
    call c_f_pointer(source, a, [product(extents(1:n))]); call c_f_pointer(result, b, extents(1:n)); \
    call name(a, b); end block
#define WITH_SIZE(bytes, name, element) \
    case (bytes); select case (axes); WITH_RANK(name, element, 2, (:,:)); WITH_RANK(name, element, 3, (:,:,:)); \
    WITH_RANK(name, element, 4, (:,:,:,:)); WITH_RANK(name, element, 5, (:,:,:,:,:)); \
    WITH_RANK(name, element, 6, (:,:,:,:,:,:)); end select

subroutine reshape_in_fortran(element_bytes, axes, extents, order, source, result) bind(c)
    use iso_c_binding
    implicit none
    integer(c_int), value :: element_bytes, axes
    integer(c_int64_t), intent(in) :: extents(15)
    integer(c_int32_t), intent(in) :: order(15)
    type(c_ptr), value :: source, result

    select case (element_bytes)
    WITH_SIZE(1, fill_1, integer(1))
    WITH_SIZE(4, fill_4, integer(4))
    WITH_SIZE(8, fill_8, integer(8))
    WITH_SIZE(16, fill_16, complex(8))
    end select
contains
    ONE_SIZE(fill_1, integer(1))
    ONE_SIZE(fill_4, integer(4))
    ONE_SIZE(fill_8, integer(8))
    ONE_SIZE(fill_16, complex(8))
end subroutine
