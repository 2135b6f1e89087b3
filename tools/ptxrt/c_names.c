#include "c_names.h"
#include "command.h"

#include <ctype.h>

/* In these lists, # stands for any digits and * for any ending. */
static const char *const WORDS =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await "
    "co_return co_yield compl concept const const_cast consteval constexpr constinit continue "
    "decltype default delete do double dynamic_cast else enum explicit export extern false float "
    "for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator "
    "or or_eq private protected public register reinterpret_cast requires restrict return short "
    "signed sizeof static static_assert static_cast struct switch template this thread_local throw "
    "true try typedef typeid typename typeof typeof_unqual union unsigned using virtual void "
    "volatile while xor xor_eq "
    "errno linux main std stderr stdin stdout unix EOF FILE NULL INT#_* UINT#_* INT_* UINT_* "
    "INTMAX_* UINTMAX_* INTPTR_* UINTPTR_* PTRDIFF_* SIG_ATOMIC_* SIZE_MAX WCHAR_* WINT_* __* "
    "ptxrt_* PTXRT_*";

/* What comes before _t in the types of C, C++ and POSIX. */
static const char *const TYPES =
    "atomic_* blkcnt blkcnt# blksize caddr cc char# clock clockid cnd cpu_set daddr dev div double "
    "errno error fenv fexcept float fpos fpos# fpregset fsblkcnt fsblkcnt# fsfilcnt fsfilcnt# fsid "
    "gid glob greg gregset id imaxdiv ino ino# int# int_fast# int_least# intmax intptr key ldiv "
    "lldiv locale loff max_align mbstate mcontext mode mtx nfds nlink nullptr off off# pid pthread "
    "pthread_* ptrdiff quad regex register regmatch regoff rlim rsize sem sig sig_atomic sigevent "
    "siginfo sigset sigval size socklen speed ssize stack suseconds thrd thrd_start time timer "
    "tss tss_dtor u_int# u_quad ucontext uid uint# uint_fast# uint_least# uintmax uintptr "
    "useconds wchar wctrans wctype wint";

/* With a kernel's name after them, these could make a keyword or a standard function or macro. */
static const char *const PREFIXES =
    "aligned and atomic co const dynamic memory not or quick reinterpret static thread typeof va "
    "xor INT INT# SIZE UINT UINT#";

static bool matches(const char *pattern, const char *name, const char *end) {
    for (; *pattern && *pattern != ' '; pattern++) {
        if (*pattern == '*')
            return true;
        if (name == end || (*pattern == '#' ? !isdigit((unsigned char)*name) : *pattern != *name))
            return false;
        name += *pattern == '#' ? strspn(name, "0123456789") : 1;
    }
    return name == end;
}

static bool is_listed(const char *list, const char *name, size_t length) {
    for (; *list; list += strspn(list, " ")) {
        if (matches(list, name, name + length))
            return true;
        list += strcspn(list, " ");
    }
    return false;
}

bool c_name_is_taken(const char *name) {
    size_t length = strlen(name);
    bool is_type = length > 2 && strcmp(name + length - 2, "_t") == 0;
    return is_listed(WORDS, name, length) || (is_type && is_listed(TYPES, name, length - 2));
}

bool c_prefix_is_taken(const char *prefix) {
    return is_listed(TYPES, prefix, strlen(prefix)) || is_listed(PREFIXES, prefix, strlen(prefix));
}
