#include "base/file_platform.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/thread.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIPE_FIRST_READ = 64 * 1024, HUGE_PAGE = 2 << 20, MOST_READERS = 8 };

static ptxrt_status cannot_read(const char *path, ptxrt_error **error) {
    return prt_fail(error, PTXRT_ERROR_IO, "%s: cannot read it: %s", path, strerror(errno));
}

/* Page faults cost more than the read itself. */
static void prefer_huge_pages(char *data, size_t size) {
    size_t skip = -(uintptr_t)data % HUGE_PAGE;
    if (size >= skip + HUGE_PAGE)
        madvise(data + skip, (size - skip) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

typedef struct {
    int file;
    char *data;
    size_t share;
    atomic_bool fell_short;
} shared_read;

static void read_share(void *context, size_t index) {
    shared_read *job = context;
    size_t start = index * job->share;
    if (pread(job->file, job->data + start, job->share, (off_t)start) != (ssize_t)job->share)
        job->fell_short = true;
}

/* Starts a large file on several threads, which fault its pages in side by side. Returns how far
 * it got; on any trouble that is 0, and plain reading finds out why. */
static size_t read_most(int file, char *data, size_t size) {
    size_t readers = PRT_MIN(size / (HUGE_PAGE / 2), MOST_READERS);
    if (readers < 4)
        return 0;
    shared_read job = {file, data, size / readers, false};
    prt_parallel_for(readers, read_share, &job);
    size_t done = job.share * readers;
    return !job.fell_short && lseek(file, (off_t)done, SEEK_SET) >= 0 ? done : 0;
}

/* Files are read, not mapped: a mapping faults when a rebuild truncates the file under it. */
static ptxrt_status read_all(int file, const char *path, uint64_t limit, prt_text *bytes,
                             ptxrt_error **error) {
    struct stat info;
    if (fstat(file, &info))
        return cannot_read(path, error);
    if (S_ISCHR(info.st_mode) || S_ISBLK(info.st_mode))
        return prt_fail(error, PTXRT_ERROR_IO, "%s is a device, not a file", path);
    if ((uint64_t)info.st_size > limit)
        return PTXRT_ERROR_BAD_CODE;
    size_t wanted = info.st_size ? (size_t)info.st_size + 2 : PIPE_FIRST_READ;
    for (;; wanted = bytes->length + 2) {
        if (!prt_reserve(&bytes->data, &bytes->capacity, wanted, 1))
            return prt_no_memory(error);
        if (!bytes->length) {
            prefer_huge_pages(bytes->data, bytes->capacity);
            bytes->length = read_most(file, bytes->data, (size_t)info.st_size);
        }
        ssize_t got = read(file, bytes->data + bytes->length, bytes->capacity - bytes->length - 1);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return cannot_read(path, error);
        bytes->length += got > 0 ? (size_t)got : 0;
        if (bytes->length > limit)
            return PTXRT_ERROR_BAD_CODE;
    }
    bytes->data[bytes->length] = '\0';
    return PTXRT_OK;
}

ptxrt_status prt_file_read_text(const char *path, uint64_t limit, prt_text *bytes,
                                ptxrt_error **error) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return cannot_read(path, error);
    ptxrt_status status = read_all(file, path, limit, bytes, error);
    close(file);
    return status;
}

static bool write_all(int file, const char *data, size_t size) {
    while (size) {
        ssize_t written = write(file, data, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return false;
        data += written;
        size -= (size_t)written;
    }
    return true;
}

bool prt_file_replace(const char *path, const void *data, size_t size) {
    prt_text temporary = {0};
    prt_text_printf(&temporary, "%s.tmpXXXXXX", path);
    int file = temporary.failed ? -1 : mkostemp(temporary.data, O_CLOEXEC);
    bool done = false;
    if (file >= 0) {
        done = write_all(file, data, size);
        done = close(file) == 0 && done && rename(temporary.data, path) == 0;
        if (!done)
            unlink(temporary.data);
    }
    prt_text_free(&temporary);
    return done;
}

bool prt_file_remove(const char *path) { return unlink(path) == 0; }

bool prt_file_exists(const char *path) { return access(path, F_OK) == 0; }

void prt_file_touch(const char *path) { utimensat(AT_FDCWD, path, NULL, 0); }

bool prt_folder_create_private(const char *path) {
    struct stat info;
    if (stat(path, &info)) {
        char *partial = prt_copy_string(path, strlen(path));
        if (!partial)
            return false;
        for (char *slash = partial; *slash && (slash = strchr(slash + 1, '/'));) {
            *slash = '\0';
            mkdir(partial, 0700);
            *slash = '/';
        }
        prt_free(partial);
        mkdir(path, 0700);
        if (stat(path, &info))
            return false;
    }
    return S_ISDIR(info.st_mode) && (info.st_uid == geteuid() || info.st_uid == 0) &&
           !(info.st_mode & S_IWOTH) && (!(info.st_mode & S_IWGRP) || info.st_gid == info.st_uid);
}

bool prt_folder_list(const char *path, void (*visit)(void *context, const prt_folder_entry *entry),
                     void *context) {
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    for (struct dirent *found; (found = readdir(folder));) {
        struct stat info;
        if (strcmp(found->d_name, ".") == 0 || strcmp(found->d_name, "..") == 0 ||
            fstatat(dirfd(folder), found->d_name, &info, 0))
            continue;
        prt_folder_entry entry = {
            .name = found->d_name,
            .size = (uint64_t)info.st_size,
            .modified_ns = info.st_mtim.tv_sec * INT64_C(1000000000) + info.st_mtim.tv_nsec,
            .is_folder = S_ISDIR(info.st_mode),
        };
        visit(context, &entry);
    }
    closedir(folder);
    return true;
}

bool prt_environment(const char *name, prt_text *out) {
    const char *value = secure_getenv(name);
    if (!value || !*value)
        return false;
    prt_text_append(out, value, strlen(value));
    return true;
}

bool prt_user_cache_folder(prt_text *out) {
    if (prt_environment("XDG_CACHE_HOME", out))
        return true;
    if (!prt_environment("HOME", out))
        return false;
    prt_text_printf(out, "/.cache");
    return true;
}
